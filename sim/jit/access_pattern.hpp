// How an access's lanes lie in memory, as learned from the interpreter. Compiled code checks that it still holds.
#pragma once

#include "sim/interpreter/step.hpp"

namespace lanewise::sim::jit {

struct AccessPattern {
  enum class State : u8 { Unseen, Regular, Irregular };
  /// Private is a lane's own view of scratch, and Scratch the wave's, at global addresses.
  enum class Home : u8 { Global, Shared, Private, Scratch };

  State state = State::Unseen;
  Home home = Home::Global;
  bool is_always_full = true;
  u64 lanes = 0;  ///< that have been seen active
  /// Each of those lanes' distance from the lowest address among them.
  std::array<u32, kMaxLanes> offsets{};
  memory::Window allocation;
  /// Boyer and Moore's vote for the commonest distance from one execution's address to the next's.
  u64 last_start = 0;
  i64 stride = 0;
  unsigned votes = 0;

  /// Takes in the access that is about to be made.
  void learn(const Op& op, const WaveContext& context);
};

/// Shows the next few executions of an access's step to an AccessPattern.
class Sampler {
 public:
  void arm(Step& step);

  [[nodiscard]] bool is_waiting() const { return step_ != nullptr && !has_run_; }

  AccessPattern pattern;

 private:
  static void sample(const Step* step, u8* registers, Machine& machine);

  Step* step_ = nullptr;
  Handler handler_ = nullptr;
  unsigned samples_left_ = 0;
  bool has_run_ = false;
};

/// Whether compiled code can do this Op, given a regular AccessPattern.
bool may_have_pattern(const Op& op);

}  // namespace lanewise::sim::jit
