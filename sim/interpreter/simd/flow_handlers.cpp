// Moves between lanes, and between blocks.
#include <bit>

#include "memory/lane_access.hpp"
#include "sim/interpreter/simd/operands.hpp"

namespace lanewise::sim::LANEWISE_SIMD {
namespace {

using memory::Row;

/// sources[0] is the data of the wave's first row, and `immediate` the distance to the second. A gather within
/// a row of 32 gets that row's data and its part of the mask.
template <int Lanes>
[[gnu::flatten]] void gather(const Step* step, u8* registers, Machine& machine) {
  const Row from = read_lanes<u32, kRowLanes>(step, registers, 1, 0);
  const u8* const data = registers + step->sources[0];
  const u8* const readable = source_address(step, registers, 2);
  const auto pick = [&](const u8* row) { return alu::lookup_in<32>(row, from & 31); };
  Row values = pick(data);
  Row bits = read_scalar<u32>(readable);
  if constexpr (Lanes == 64) {
    values = select(from < 32, values, pick(data + step->immediate));
    bits = select(from < 32, bits, Row(read_scalar<u32>(readable + 4)));
  }
  const auto valid = (from < Lanes) & (((bits >> (from & 31)) & 1) != 0);
  const u32 mask = read_scalar<u32>(registers + step->mask);
  const Row otherwise = read_scalar<u32>(reinterpret_cast<const u8*>(step) + step->sources[3]);
  write_words(registers + step->result, select(valid, values, otherwise), mask, 0);
  write_scalar(registers + step->flag, alu::to_bits(valid) & mask);
  LANEWISE_NEXT_STEP();
}

template <class Lanes>
void count(const Step* step, const u8* registers, Machine& machine) {
  machine.lane_instructions +=
      u64{step->flag} * static_cast<u64>(std::popcount(read_scalar<Lanes>(registers + step->mask)));
}

template <class Lanes>
void count_lanes(const Step* step, u8* registers, Machine& machine) {
  count<Lanes>(step, registers, machine);
  LANEWISE_NEXT_STEP();
}

/// sources[1] and sources[2] are the fields, and sources[3] is all ones or zeros.
template <int Rows>
[[gnu::flatten]] void watch(const Step* step, u8* registers, Machine& machine) {
  u32 found = 0;
  for (int row = 0; row < Rows; ++row) {
    const Row words = Row::load(registers + step->sources[0] + (row * step->immediate)) ^ step->sources[3];
    found |= alu::to_bits(((words & step->sources[1]) == 0) | ((words & step->sources[2]) == 0)) &
             read_scalar<u32>(registers + step->mask + (4 * row));
  }
  if (found == 0) [[likely]] {
    [[clang::musttail]] return step[2].handler(step + 2, registers, machine);
  }
  LANEWISE_NEXT_STEP();
}

/// When a block may go straight on to the next, without the scheduler.
enum class Chaining : u8 {
  Never,
  Always,
  Undivided,  ///< all its lanes go the same way, and pass no parked path
  Alone,      ///< no path is parked
};

/// `Condition` is the type of the value that picks the edge, or void.
template <class Lanes, class Condition, Chaining Chains, bool TracksTiming = false>
void leave_block(const Step* step, u8* registers, Machine& machine) {
  BoundBlock& block = *step->block;
  if constexpr (TracksTiming) {
    if (machine.scoreboard != block.scoreboard_before) [[unlikely]] {
      [[clang::musttail]] return follow_scoreboard_slowly(step, registers, machine);
    }
    machine.scoreboard = block.scoreboard_after;
  }
  ++block.executions;
  count<Lanes>(step, registers, machine);
  machine.instructions += static_cast<u32>(step->immediate);
  Edge* edge = block.edges.data();
  bool chains = Chains == Chaining::Alone ? machine.rejoin_at == Paths::kAlone : Chains != Chaining::Never;
  if constexpr (!std::is_void_v<Condition>) {
    const Condition lanes =
        Chains == Chaining::Undivided ? read_scalar<Condition>(registers + step->mask) : ~Condition{0};
    const Condition taken = read_scalar<Condition>(source_address(step, registers, 0)) & lanes;
    // As a real branch, it lets the host predict the jump that follows without waiting for the condition.
    if (taken != 0) {
      ++edge;
      asm volatile("");
    }
    if constexpr (Chains == Chaining::Undivided)
      chains = (taken == 0 || taken == lanes) && edge->location.address < machine.rejoin_at;
  }
  if (chains && edge->steps != nullptr && machine.instructions < machine.yield_at) [[likely]] {
    [[clang::musttail]] return edge->steps->handler(edge->steps, registers, machine);
  }
  machine.left_block = &block;
  machine.left_by = edge;
}

template <class Lanes, bool Tracks>
Handler exit_for(Exit::Kind kind, bool wide_operand) {
  using enum Chaining;
  switch (kind) {
    case Exit::Kind::Jump: return leave_block<Lanes, void, Always, Tracks>;
    case Exit::Kind::Branch:
      return wide_operand ? leave_block<Lanes, u64, Always, Tracks> : leave_block<Lanes, u32, Always, Tracks>;
    case Exit::Kind::Split: return leave_block<Lanes, u32, Undivided>;
    case Exit::Kind::Converge: return leave_block<Lanes, void, Alone>;
    default: return leave_block<Lanes, void, Never, Tracks>;
  }
}

}  // namespace

void add_flow_handlers(HandlerSet& set) {
  set.watch = {watch<1>, watch<2>};
  set.copy_lines = [](const Line* lines, const u32* offsets, size_t count, u8* registers) {
    for (size_t index = 0; index < count; ++index)
      Vector<u32, 16>::load(lines + index).store(registers + offsets[index]);
  };
  set.gather_within_row = gather<32>;
  set.gather_across_rows = gather<64>;
  set.exit_handler = [](Exit::Kind kind, bool wide_operand, unsigned wave_size, bool tracks_scoreboard) {
    if (tracks_scoreboard)
      return wave_size == 64 ? exit_for<u64, true>(kind, wide_operand) : exit_for<u32, true>(kind, wide_operand);
    return wave_size == 64 ? exit_for<u64, false>(kind, wide_operand) : exit_for<u32, false>(kind, wide_operand);
  };
  set.count_handler = [](unsigned wave_size) -> Handler {
    return wave_size == 64 ? count_lanes<u64> : count_lanes<u32>;
  };
}

}  // namespace lanewise::sim::LANEWISE_SIMD
