#include "sim/checks/bit_dependence.hpp"

#include "sim/interpreter/bind.hpp"
#include "sim/ir/operands.hpp"

namespace lanewise::sim {
namespace {

/// Extremes as integers and as floats of each width. Later trials give each register bits of its own.
constexpr std::array<u32, 5> kPatterns{0, ~0U, 0x7b7f'7b7f, 0xfb7f'fb7f, 0x8000'8000};
constexpr unsigned kTrials = 10;

u32 pattern(unsigned trial, unsigned index, unsigned lane) {
  if (trial < kPatterns.size()) return kPatterns[trial];
  const u64 hash = ((u64{index} << 12) | (lane << 4) | trial) * 0x9e37'79b9'7f4a'7c15;
  return static_cast<u32>(((hash ^ (hash >> 29)) * 0xbf58'476d'1ce4'e5b9) >> 32);
}

/// Each bit of these results is one source bit or a constant, so all zeros and all ones settle it.
bool only_moves_bits(const Op& op, const RegisterShadow& shadow, unsigned wave_size) {
  if (op.operation == Operation::Move || op.operation == Operation::PackHalves) return true;
  return op.kind == Op::Kind::Gather && shadow.undefined_lanes(op.sources[1], 1) == 0 &&
         shadow.undefined_lanes(op.sources[2], wave_size / 32) == 0;
}

/// Trials would hardly ever hit the one value that makes two sources equal.
u64 may_be_equal(const Op& op, u64 lanes, const RegisterShadow& shadow, const WaveContext& context) {
  const Slot& a = op.sources[0];
  const Slot& b = op.sources[1];
  const unsigned outcomes = op.control.variant & (kLess | kEqual | kGreater);
  if (op.operation != Operation::Compare || (outcomes != kEqual && outcomes != (kLess | kGreater))) return 0;
  if (a.kind == Slot::Kind::LaneTable || b.kind == Slot::Kind::LaneTable ||
      (a.kind == b.kind && a.index == b.index && a.part == b.part))
    return 0;
  u64 found = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    const auto placed = [](const Slot& slot, u64 bits) {
      return (bits >> (slot.part == Slot::Part::High ? 16 : 0)) & low_bits(bits_of(slot.type));
    };
    const auto unknown = [&](const Slot& slot) {
      return placed(slot, shadow.unknown(slot, 0, lane) |
                              (bits_of(slot.type) == 64 ? u64{shadow.unknown(slot, 1, lane)} << 32 : 0));
    };
    const u64 open = unknown(a) | unknown(b);
    if (open != 0 && ((placed(a, context.read(a, lane)) ^ placed(b, context.read(b, lane))) & ~open) == 0)
      found |= u64{1} << lane;
  });
  return found;
}

}  // namespace

BitDependence::BitDependence(const Program& program, HostSimd simd)
    : layout_(program.layout), handlers_(handlers_for(simd)) {}

const Step* BitDependence::steps_for(const Op& op, const Block& block) {
  BoundBlock& bound = bound_[&op];
  if (bound.steps.empty()) {
    bound.block = {.ops = {op}, .exit = {.kind = Exit::Kind::End}, .lane_tables = block.lane_tables};
    bind(bound, layout_, handlers_);
  }
  return bound.steps.data();
}

void BitDependence::run(const Op& op, unsigned trial, WaveContext& context, Machine& machine) {
  if (op.mask.kind == Slot::Kind::Scalar) machine.write(op.mask, context.read(op.mask));
  for (const Word& word : sources_) {
    for (unsigned row = 0; row * kRowLanes < std::bit_width(word.lanes); ++row) {
      const unsigned first = row * kRowLanes;
      const u32* const actual = context.word(word.slot, word.offset, first);
      u32* const tried = machine.word(word.slot, word.offset, first);
      for (unsigned lane = 0; lane < (word.lanes == 1 ? 1 : kRowLanes); ++lane) {
        const u32 open = word.bits[first + lane];
        tried[lane] =
            open == 0 ? actual[lane]
                      : (actual[lane] & ~open) | (pattern(trial, word.slot.index + word.offset, first + lane) & open);
      }
    }
  }
  const Step* const steps = steps_for(op, *context.observed_block);
  steps->handler(steps, wave_.registers.data(), machine);
  for (Word& word : results_) {
    const LaneValues values(machine, word.slot.word(word.offset));
    for_each_lane(word.lanes, [&](unsigned lane) {
      if (trial == 0) word.first[lane] = static_cast<u32>(values[lane]);
      word.bits[lane] |= word.first[lane] ^ static_cast<u32>(values[lane]);
    });
  }
}

void BitDependence::propagate(const Op& op, u64 lanes, RegisterShadow& shadow, WaveContext& context) {
  if (wave_.registers.data() == nullptr) {
    wave_.registers = memory::HostBytes(layout_.bytes());
    prepare_registers(wave_.registers.data(), layout_);
  }
  const bool once = op.kind == Op::Kind::ComputeOnce;
  const auto add = [](std::vector<Word>& words, const Slot& slot, unsigned count, u64 vector_lanes) {
    if (!slot.is_register()) return;
    for (unsigned offset = 0; offset < count; ++offset)
      words.push_back({slot, offset, slot.varies_by_lane() ? vector_lanes : 1});
  };
  const OperandSizes sizes(op, layout_.wave_size);
  sources_.clear();
  results_.clear();
  for (size_t index = 0; index < op.sources.size(); ++index)
    add(sources_, op.sources[index], sizes.sources[index], low_bits(layout_.wave_size));
  add(results_, op.result, sizes.result, lanes);
  add(results_, op.flag, sizes.flag, 1);
  for (Word& word : sources_) {
    // A scalar that is taken as a condition is 0 or 1.
    const u32 possible = once && word.slot.type == Type::Bool ? 1 : ~0U;
    for_each_lane(word.lanes,
                  [&](unsigned lane) { word.bits[lane] = shadow.unknown(word.slot, word.offset, lane) & possible; });
  }
  const u64 equal = may_be_equal(op, once ? 1 : lanes, shadow, context);
  Machine machine(*context.launch, *context.memory.global, *this);
  machine.wave = &wave_;
  const unsigned trials = only_moves_bits(op, shadow, layout_.wave_size) ? 2 : kTrials;
  for (unsigned trial = 0; trial < trials; ++trial) run(op, trial, context, machine);
  for (const Word& word : results_) {
    const u32 more = word.slot.type == Type::Bool ? static_cast<u32>(equal >> (32 * word.offset)) : 0;
    const u32 written = word.slot.varies_by_lane() ? RegisterShadow::bits_written(word.slot) : ~0U;
    for_each_lane(word.lanes,
                  [&](unsigned lane) { shadow.set(word.slot, word.offset, lane, word.bits[lane] | more, written); });
  }
}

}  // namespace lanewise::sim
