// A workgroup's barriers. AMD code uses only the first, for the whole workgroup.
#pragma once

#include "sim/machine/observer.hpp"

namespace lanewise::sim {

class Barriers {
 public:
  static constexpr unsigned kCount = 16;

  void reset(const Observers& observers) {
    barriers_ = {};
    observers_ = &observers;
  }

  /// For a wave that has just stopped at a barrier. It and others may be ready afterwards.
  void arrive(Wave& wave, std::span<Wave> waves);

  /// Releases the barriers that wait only for waves that have ended. False if there are none.
  bool release_without_ended(std::span<Wave> waves);

  [[nodiscard]] size_t hash() const;

 private:
  struct Barrier {
    size_t arrived = 0;
    size_t expected = 0;
    Tally tally;
  };

  void release(unsigned id, std::span<Wave> waves);

  std::array<Barrier, kCount> barriers_;
  const Observers* observers_ = nullptr;
};

}  // namespace lanewise::sim
