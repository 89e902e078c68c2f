// Compiled code as one thread's interpreter runs it.
#pragma once

#include <deque>

#include "sim/interpreter/interpreter.hpp"
#include "sim/jit/region.hpp"

namespace lanewise::sim::jit {

class InstalledCode;

/// The step that takes the place of a block's first.
struct Entrance {
  Step step;
  InstalledCode* code = nullptr;
  u32 block = 0;
  /// The last scoreboard that a wave came in, and its row.
  const Scoreboard* state = nullptr;
  const TransitionCell* row = nullptr;
};

class InstalledCode {
 public:
  /// `allocations` has one for each of CompiledRegion::windows. Waves may hold on to its steps, so it must outlive
  /// them.
  InstalledCode(std::shared_ptr<const CompiledRegion> code, std::span<const memory::Window> allocations,
                Interpreter& interpreter);
  InstalledCode(const InstalledCode&) = delete;
  InstalledCode& operator=(const InstalledCode&) = delete;
  ~InstalledCode() = default;

  [[nodiscard]] const CompiledRegion& code() const { return *code_; }
  [[nodiscard]] const std::shared_ptr<const CompiledRegion>& shared_code() const { return code_; }

  /// Moves its counts of executions to the interpreter's blocks. Gives the instructions that it has run.
  u64 collect();
  /// How often each of CompiledRegion::side_exits was taken.
  [[nodiscard]] u64 side_exits(size_t index) const { return exits_[index].count; }

 private:
  struct ExitTarget {
    const Step* step = nullptr;
    u64 count = 0;
    bool learns_scoreboard = false;
  };

  static void enter(const Step* step, u8* registers, Machine& machine);
  static bool run_call_out(Frame& frame, u32 index, u8* registers, Machine& machine);

  [[nodiscard]] Frame& frame() { return *reinterpret_cast<Frame*>(frame_.data()); }
  /// Null if there are too many.
  const TransitionCell* row_for(const Scoreboard* state);
  void learn_scoreboard(u32 side_exit, Machine& machine);
  void hand_over_paths(Machine& machine);
  [[noreturn]] void fail() const;

  std::shared_ptr<const CompiledRegion> code_;
  memory::HostBytes frame_;
  std::vector<BoundBlock*> blocks_;
  std::deque<Entrance> entrances_;
  std::vector<ExitTarget> exits_;
  std::vector<BoundBlock> call_outs_;
  std::unordered_map<std::shared_ptr<const Scoreboard>, std::vector<TransitionCell>> rows_;
  std::exception_ptr failure_;
  u64 instructions_ = 0;
};

}  // namespace lanewise::sim::jit
