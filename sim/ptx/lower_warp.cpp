// Instructions that exchange values between a warp's threads.
#include "sim/machine/wave.hpp"
#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

using enum Operation;

/// What a shuffle gets from a lane that takes no part. With 0, a sum that counts on it would come out right. This is
/// large as an integer, and a NaN as an f32, as the upper word of an f64, and as each half.
constexpr u32 kFromAbsentLane = 0x7ff5'7ff5;

void check_membership(const Op& op, WaveContext& context) {
  const u64 lanes = context.lanes_of(op);
  if (!op.sources[0].varies_by_lane() && (lanes & ~context.read(op.sources[0])) == 0) return;
  WaveContext::for_lanes(lanes, [&](unsigned lane) {
    const u64 members = context.read(op.sources[0], lane);
    if (!bit(members, lane)) throw fault("is not in its own member mask {:#010x}, which is undefined", members);
  });
}

/// Calls `function(values, members, lane)` for each running lane. The sources are the values and each lane's members.
template <class Function>
void for_each_group(const Op& op, WaveContext& context, Function function) {
  std::array<u64, kRowLanes> values;
  for (unsigned lane = 0; lane < kRowLanes; ++lane)
    values[lane] = context.read(op.sources[0], lane) & low_bits(bits_of(op.sources[0].type));
  WaveContext::for_lanes(context.lanes_of(op), [&](unsigned lane) {
    context.write(op.result, function(values, context.read(op.sources[1], lane), lane), lane);
  });
}

void match(const Op& op, WaveContext& context) {
  for_each_group(op, context, [](const auto& values, u64 members, unsigned lane) {
    u64 equal = 0;
    for (unsigned other = 0; other < kRowLanes; ++other) equal |= u64{values[other] == values[lane]} << other;
    return equal & members;
  });
}

void reduce(const Op& op, WaveContext& context) {
  u64 reduced_members = 0;
  u32 total = 0;
  for_each_group(op, context, [&](const auto& values, u64 members, unsigned /*lane*/) {
    if (std::exchange(reduced_members, members) == members) return total;
    std::array<memory::AtomicLane, kRowLanes> parts{};
    size_t count = 0;
    WaveContext::for_lanes(members,
                           [&](unsigned member) { parts[count++] = {reinterpret_cast<u8*>(&total), values[member]}; });
    total = static_cast<u32>(parts[0].data);
    memory::apply_atomics({static_cast<Operation>(op.immediate), op.sources[0].type},
                          std::span(parts).subspan(1, count - 1));
    return total;
  });
}

/// The threads that take part, and what they brought.
struct Meeting {
  Slot value;
  Slot present;  ///< a lane mask
  Slot mask;     ///< each lane's member mask
};

Slot members_of(Lowering& lowering, const Meeting& meeting) {
  return lowering.apply(And, {meeting.mask, meeting.present.as(Type::U32)});
}

bool is_whole_warp(const Slot& mask) { return mask.is_constant() && mask.value == ~0U; }

void lower_shuffle(Lowering& lowering, const Meeting& meeting) {
  const std::span<const Operand> results = lowering.operands(0);
  const Op pick{.operation = ShuffleSource,
                .control = {.variant = static_cast<u8>(lowering.form().pick({"up", "down", "bfly"}))},
                .result = lowering.vector_temporary(Type::U32),
                .flag = lowering.scalar_temporary(Type::Bool),
                .sources = {lowering.lane_numbers(), lowering.in(2), lowering.in(3)}};
  lowering.add(pick);
  Slot from = pick.result;
  Slot readable = meeting.present;
  if (meeting.mask.varies_by_lane()) {
    const Slot is_member = lowering.apply(And, {lowering.apply(ShiftRight, {meeting.mask, from}), word(1)});
    from = lowering.choose(lowering.test(is_member, kEqual, word(0)), word(kRowLanes), from);
  } else if (!is_whole_warp(meeting.mask)) {
    readable = lowering.combine(And, readable, meeting.mask.as(Type::Bool));
  }
  const Op gather{.kind = Op::Kind::Gather,
                  .result = lowering.vector_temporary(Type::U32),
                  .sources = {lowering.in_vector(meeting.value), from, readable, word(kFromAbsentLane)},
                  .immediate = kRowLanes};
  lowering.add(gather);
  lowering.set(results[0], gather.result);
  if (results.size() == 2) lowering.set(results[1], pick.flag);
}

Slot voted(Lowering& lowering, const Meeting& meeting) {
  const Slot members = members_of(lowering, meeting);
  const Slot ballot = lowering.apply(And, {members, meeting.value.as(Type::U32)});
  if (lowering.has("ballot")) return ballot;
  if (lowering.has("any")) return lowering.test(ballot, kGreater, word(0));
  const Slot all = lowering.test(ballot, kEqual, members);
  return lowering.has("all") ? all : lowering.combine(Or, all, lowering.test(ballot, kEqual, word(0)));
}

void lower_group(Lowering& lowering, const Meeting& meeting) {
  constexpr std::array kReductions{Add, Min, Max, And, Or, Xor};
  const Slot members = members_of(lowering, meeting);
  Slot result = lowering.vector_temporary(Type::U32);
  Slot truth;
  if (lowering.is("elect")) {
    result = lowering.apply(FindOne, {members});
    truth = lowering.test(result, kEqual, lowering.lane_numbers());
  } else {
    const Operation reduction = kReductions[lowering.form().pick({"add", "min", "max", "and", "or"})];
    lowering.call(lowering.is("match") ? match : reduce, result, {lowering.in_vector(meeting.value), members},
                  static_cast<i64>(reduction), lowering.active());
    lowering.mark(Effect::Pure);
  }
  if (lowering.has("all")) {
    truth = lowering.test(result, kEqual, members);
    result = lowering.choose(truth, members, word(0));
  }
  lowering.finish(result);
  if (lowering.operands(0).size() == 2) lowering.set(lowering.operands(0)[1], truth);
}

/// Threads wait for each other at any instructions that have the same qualifiers.
u64 key_of(const ptx::Form& form) {
  u64 key = std::hash<std::string_view>{}(form.name);
  for (const std::string_view qualifier : form.qualifiers) key += std::hash<std::string_view>{}(qualifier);
  return key;
}

}  // namespace

void lower_warp(Lowering& lowering) {
  if (lowering.is("activemask")) return lowering.finish(lowering.active().as(Type::U32));
  const bool brings_value = !lowering.is("bar") && !lowering.is("elect");
  Meeting meeting{.value = brings_value ? lowering.in(1) : Slot{}, .present = lowering.active(), .mask = word(~0U)};
  if (lowering.has("sync")) {
    meeting.mask = lowering.source(lowering.instruction().operands.back(), Type::U32);
    if (lowering.phase != kResumed && !is_whole_warp(meeting.mask))
      lowering.call(check_membership, {}, {meeting.mask}, 0, lowering.active());
    const Slot staged =
        lowering.is("vote") ? Slot::scalar(kStagedVote, Type::Bool) : Slot::vector(kStaged, meeting.value.type);
    const auto stage = [&] {
      if (brings_value)
        lowering.is("vote") ? lowering.merge(staged, meeting.value)
                            : lowering.move(staged, meeting.value, lowering.active());
    };
    if (!lowering.converge(meeting.mask, key_of(lowering.form()), stage)) return;
    lowering.event(Effect::WarpSync);
    if (lowering.phase == kResumed) meeting = {staged, lowering.setup.plan.layout.released_lanes, meeting.mask};
  }
  if (lowering.is("shfl")) return lower_shuffle(lowering, meeting);
  if (lowering.is("vote")) return lowering.finish(voted(lowering, meeting));
  if (!lowering.is("bar")) lower_group(lowering, meeting);
}

}  // namespace lanewise::sim::nv
