// The interpreter's form of an Op: a handler and byte offsets. Each handler ends by calling the next.
// A step works on one row of 32 lanes, so an Op of a 64-lane wave becomes two.
#pragma once

#include "sim/machine/wave.hpp"

namespace lanewise::sim {

struct Step;
struct Machine;

using Handler = void (*)(const Step* step, u8* registers, Machine& machine);

#define LANEWISE_NEXT_STEP() [[clang::musttail]] return step[1].handler(step + 1, registers, machine)

/// How to read a source. With none of these it is a row of registers.
enum SourceForm : u8 {
  kUniform = 1,   ///< one value for all lanes
  kConstant = 2,  ///< its offset counts from the step, not from the registers
  kHighHalf = 4,
  kAbsent = 8,
};

/// Where a block goes next. It is linked when first taken.
struct Edge {
  const Step* steps = nullptr;
  Location location;
};

struct BoundBlock;

/// What a step that may fault or call out needs.
struct Site {
  const Op* op = nullptr;
  const Block* block = nullptr;
  unsigned row = 0;
  Handler fast = nullptr;       ///< for an access, the handler that works within `last`
  memory::Window last;          ///< the allocation that it used last
  uintptr_t previous = 0;       ///< the host address that it loaded from last
  void* interceptor = nullptr;  ///< for whatever has put its own handler in the step
};

struct alignas(64) Step {
  Handler handler = nullptr;
  std::array<u32, 4> sources{};
  std::array<u8, 4> forms{};
  u32 result = 0;
  u32 flag = 0;
  u32 mask = 0;
  alu::Control control;
  Slot::Part result_part = Slot::Part::Whole;
  u8 alignment_bits = 0;  ///< of an address, which must be clear
  i32 immediate = 0;
  union {
    Site* site = nullptr;
    BoundBlock* block;  ///< for a block's last step
  };
};

struct BoundBlock {
  /// The last state that a wave came in, and the one that it left in.
  const Scoreboard* scoreboard_before = nullptr;
  const Scoreboard* scoreboard_after = nullptr;
  std::array<Edge, 2> edges;  ///< next, taken
  u64 executions = 0;
  Location location;
  Block block;
  std::vector<Step> steps;  ///< followed by the constants that they read
  std::vector<Site> sites;
  std::vector<u32> first_steps;  ///< of each Op, and then of the exit
  /// What runs in place of the steps, if anything does.
  const Step* redirection = nullptr;
};

struct Machine : WaveContext {
  using WaveContext::WaveContext;

  /// Set when the steps return.
  BoundBlock* left_block = nullptr;
  Edge* left_by = nullptr;
  /// The last Op that could throw.
  const Op* risky_op = nullptr;
  ScoreboardCache scoreboard_cache;
};

/// For an exit step whose block has not just seen the wave's scoreboard. The next step is the same exit without it.
void follow_scoreboard_slowly(const Step* step, u8* registers, Machine& machine);

/// Does the step's Op one lane at a time, for the cases that its own handler leaves.
void access_slowly(const Step* step, u8* registers, Machine& machine);

}  // namespace lanewise::sim
