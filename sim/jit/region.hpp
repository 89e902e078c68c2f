// What is compiled, and what comes of it.
//
// Compiled code speculates: that no NaN appears, and that each access lies as it did when it was sampled. It runs a
// block as transactions. Within one, registers are SSA values, stores are held back, and each assumption has a guard.
// Invariant: until all of a transaction's guards have passed, the wave's registers and memory are as they were at its
// start. So a guard that fails takes a side exit to the transaction's first Op, and the interpreter does it all again,
// and reports any fault.
#pragma once

#include <map>

#include "sim/interpreter/handlers.hpp"
#include "sim/jit/access_pattern.hpp"

namespace lanewise::sim::jit {

constexpr u32 kNoBlock = ~0U;

inline bool goes_two_ways(const Exit& exit) {
  return (exit.kind == Exit::Kind::Branch || exit.kind == Exit::Kind::Split) && exit.next != exit.taken;
}

struct RegionBlock {
  Location location;
  Block block;

  /// NaNs and the like are common here, so the code deals with them itself.
  bool avoids_speculation = false;
  std::map<u32, AccessPattern> patterns;              ///< by Op
  std::array<u32, 2> successors{kNoBlock, kNoBlock};  ///< next, taken
};

/// What the code depends on besides its blocks.
struct RegionContext {
  RegisterLayout layout;
  Location entry;
  HostSimd simd = HostSimd::Portable;
  bool tracks_scoreboard = false;
  bool has_lockstep_lanes = false;
  bool passes_registers = false;
};

struct Region {
  RegionContext context;
  /// The hot ones come first. The others are here to show which registers are still needed.
  std::vector<RegionBlock> blocks;
  u32 hot_blocks = 0;
};

/// The block's exit counts as an Op after its last.
struct OpPlace {
  u32 block = 0;
  u32 op = 0;
};

/// Where the interpreter goes on.
struct SideExit : OpPlace {
  enum class Cause : u8 { Flow, Scoreboard, Arithmetic, Access };
  Cause cause = Cause::Flow;

  /// It leaves from within a block, whose Ops the interpreter must finish.
  [[nodiscard]] bool follows_failed_guard() const { return cause == Cause::Arithmetic || cause == Cause::Access; }
};

/// Ops that the interpreter's handlers do, up to `end`.
struct CallOut : OpPlace {
  u32 end = 0;
};

/// The scoreboard's transitions, as a table that compiled code can walk. A row is the cell for one state, and then a
/// cell for each hot block with the row for the state after it. That is null until the interpreter has seen the block
/// break no rule from this state.
union TransitionCell {
  const Scoreboard* state;
  const TransitionCell* row;
};

/// One thread's data for the code. An execution count for each hot block follows it, and then each of
/// CompiledRegion::windows.
struct Frame {
  const TransitionCell* scoreboard_row = nullptr;  ///< for the running wave's state
  const memory::Window* scratch = nullptr;
  /// False if it failed.
  bool (*run_call_out)(Frame& frame, u32 index, u8* registers, Machine& machine) = nullptr;
  void* owner = nullptr;
  /// The paths that the code has set aside, by their places in CompiledRegion::join_points: a bit for each, and its
  /// lanes.
  u64 parked = 0;
  std::array<u32, 64> parked_lanes{};
  u64 divided_at = 0;
};

struct CompiledRegion {
  /// In place of a side exit's index.
  static constexpr u32 kFailed = ~0U;

  Region region;
  /// Starts at one of `entrances`, and gives the index of a side exit.
  u32 (*run)(u8* registers, Machine* machine, Frame* frame, u32 block) = nullptr;
  std::vector<u32> entrances;
  std::vector<u32> join_points;  ///< the blocks at which lanes can wait, by address
  std::vector<SideExit> side_exits;
  std::vector<CallOut> call_outs;
  std::vector<OpPlace> windows;  ///< the accesses whose allocations the frame holds
  /// For Interpreter::start_only_with. Empty if it is not known.
  std::vector<u32> needed_lines;
  std::shared_ptr<void> memory;

  [[nodiscard]] static u64 count_offset(u32 block) { return sizeof(Frame) + (sizeof(u64) * block); }
  [[nodiscard]] u64 window_offset(size_t index) const {
    return count_offset(region.hot_blocks) + (sizeof(memory::Window) * index);
  }
};

/// Adds the blocks that the hot ones lead to, up to a limit, and links them all.
void complete(Region& region, const Program& program);

/// Null if that cannot be done.
std::shared_ptr<const CompiledRegion> compile(Region region);

}  // namespace lanewise::sim::jit
