// One workgroup's waves and shared memory, and the order in which those waves run.
#pragma once

#include <random>

#include "sim/interpreter/interpreter.hpp"
#include "sim/machine/barriers.hpp"

namespace lanewise::sim {

/// Brent's cycle detection, on hashes of a state.
class CycleDetector {
 public:
  /// `epoch` changes whenever something outside the state does, which starts the search again.
  void observe(u64 hash, u64 epoch);
  [[nodiscard]] bool repeats(u64 epoch) const { return found_ && epoch == epoch_; }

 private:
  std::optional<u64> anchor_;
  u64 epoch_ = 0;
  u64 distance_ = 0;
  u64 patience_ = 1;
  bool found_ = false;
};

class Workgroup {
 public:
  enum class Round : u8 {
    Finished,
    Busy,
    Waiting,  ///< it only read, again, what another workgroup may change
  };

  /// A `schedule_seed` that is not 0 shuffles the waves and shortens their slices.
  Workgroup(Launch& launch, Observers observers, u64 schedule_seed);

  /// Host memory for one workgroup's registers and shared memory.
  static u64 footprint(const Launch& launch);

  void start(u64 index, Interpreter& interpreter);

  /// Gives each wave that can run one time slice, in order. Adds the instructions that it ran to `instructions`.
  Round run_round(Interpreter& interpreter, u64& instructions);

  /// Lets another thread's interpreter take over.
  void forget_code();

  [[nodiscard]] u64 index() const { return index_; }
  [[nodiscard]] u64 state_hash() const;
  /// A line for each place where it has waves.
  [[nodiscard]] std::string whereabouts() const;

  CycleDetector cycles;

 private:
  void shuffle_waves();
  /// True if it used its whole slice.
  bool run_wave(Wave& wave, Interpreter& interpreter, u64& instructions);
  [[nodiscard]] std::string name() const;

  Launch* launch_;
  u64 index_ = 0;
  std::vector<Wave> waves_;
  std::vector<u8> order_;  ///< of the waves in a round
  u64 schedule_seed_;
  std::minstd_rand random_;
  Observers observers_;
  Barriers barriers_;
  memory::HostBytes shared_;
};

}  // namespace lanewise::sim
