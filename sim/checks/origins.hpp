// Which shuffle an undefined value came from, so that a report can name it. A register or a word of memory keeps one
// origin for all its lanes and bits. Values that were never written have none.
#pragma once

#include <map>

#include "sim/checks/register_shadow.hpp"

namespace lanewise::sim {

class Origins {
 public:
  struct Origin {
    u64 address;  ///< of the shuffle
    unsigned wave;
  };

  void clear() { known_.clear(); }
  [[nodiscard]] bool empty() const { return known_.empty(); }

  /// The first origin among an Op's sources that are still in doubt.
  [[nodiscard]] std::optional<Origin> of_sources(const Op& op, unsigned wave, const RegisterShadow& shadow) const;
  /// Of the memory that the lanes load.
  [[nodiscard]] std::optional<Origin> of_memory(const LaneAccesses& lanes, unsigned wave) const;
  /// With no `origin`, forgets those of the Op's results, unless it `keeps_lanes` that are in doubt.
  void set_results(const Op& op, unsigned wave, const std::optional<Origin>& origin, bool keeps_lanes);
  void set_memory(const LaneAccesses& lanes, unsigned wave, const std::optional<Origin>& origin);

 private:
  enum class Home : u8 { Scalar, Vector, Shared, Scratch };
  struct Key {
    Home home;
    unsigned wave;
    u64 index;

    friend auto operator<=>(const Key&, const Key&) = default;
  };

  static std::vector<Key> keys_of(const Slot& slot, unsigned wave);
  static std::vector<Key> keys_of(const LaneAccesses& lanes, unsigned wave);
  [[nodiscard]] std::optional<Origin> find(const std::vector<Key>& keys) const;
  void set(const std::vector<Key>& keys, const std::optional<Origin>& origin);

  std::map<Key, Origin> known_;
};

}  // namespace lanewise::sim
