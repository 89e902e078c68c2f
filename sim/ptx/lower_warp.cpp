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

/// Threads wait for each other at any instructions that have the same qualifiers.
u64 key_of(const ptx::Form& form) {
  u64 key = std::hash<std::string_view>{}(form.name);
  for (const std::string_view qualifier : form.qualifiers) key += std::hash<std::string_view>{}(qualifier);
  return key;
}

/// Waits for the threads of the member mask, each of which may bring a value. Nothing if that ends the block.
std::optional<Meeting> meet(Lowering& lowering, const Slot& value = {}) {
  if (!lowering.has("sync")) return Meeting{.value = value, .present = lowering.active(), .mask = word(~0U)};
  const Slot mask = lowering.source(lowering.instruction().operands.back(), Type::U32);
  if (lowering.phase != kResumed && !is_whole_warp(mask))
    lowering.call(check_membership, {}, {mask}, 0, lowering.active());
  const bool is_vote = value.type == Type::Bool;
  const Slot staged = is_vote ? Slot::scalar(kStagedVote, Type::Bool) : Slot::vector(kStaged, value.type);
  const auto stage = [&] {
    if (is_vote) {
      lowering.merge(staged, value);
    } else if (value.present()) {
      lowering.move(staged, value, lowering.active());
    }
  };
  if (!lowering.converge(mask, key_of(lowering.form()), stage)) return std::nullopt;
  lowering.event(Effect::WarpSync);
  if (lowering.phase == kResumed) return Meeting{staged, lowering.setup.plan.layout.released_lanes, mask};
  return Meeting{value, lowering.active(), mask};
}

Slot over_members(Lowering& lowering, Routine routine, const Meeting& meeting, const Slot& members, i64 immediate = 0) {
  const Slot result = lowering.vector_temporary(Type::U32);
  lowering.call(routine, result, {lowering.in_vector(meeting.value), members}, immediate, lowering.active());
  lowering.mark(Effect::Pure);
  return result;
}

void finish_with_predicate(Lowering& lowering, const Slot& result, const Slot& truth) {
  lowering.finish(result);
  if (lowering.operands(0).size() == 2) lowering.set(lowering.operands(0)[1], truth);
}

}  // namespace

void lower_activemask(Lowering& lowering) { lowering.finish(lowering.active().as(Type::U32)); }

void lower_warp_barrier(Lowering& lowering) { meet(lowering); }

void lower_shfl(Lowering& lowering) {
  const std::optional<Meeting> met = meet(lowering, lowering.in(1));
  if (!met) return;
  const Meeting& meeting = *met;
  const auto mode = lowering.meaning<ShuffleMode>(
      {{"up", kShuffleUp}, {"down", kShuffleDown}, {"bfly", kShuffleButterfly}, {"idx", kShuffleIndex}});
  const std::span<const Operand> results = lowering.operands(0);
  const Op pick{.operation = ShuffleSource,
                .control = {.variant = mode},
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

void lower_vote(Lowering& lowering) {
  const std::optional<Meeting> meeting = meet(lowering, lowering.in(1));
  if (!meeting) return;
  const Slot members = members_of(lowering, *meeting);
  const Slot ballot = lowering.apply(And, {members, meeting->value.as(Type::U32)});
  if (lowering.has("ballot")) return lowering.finish(ballot);
  if (lowering.has("any")) return lowering.finish(lowering.test(ballot, kGreater, word(0)));
  const Slot all = lowering.test(ballot, kEqual, members);
  const bool or_none = lowering.meaning<bool>({{"all", false}, {"uni", true}});
  lowering.finish(or_none ? lowering.combine(Or, all, lowering.test(ballot, kEqual, word(0))) : all);
}

void lower_match(Lowering& lowering) {
  const std::optional<Meeting> meeting = meet(lowering, lowering.in(1));
  if (!meeting) return;
  const Slot members = members_of(lowering, *meeting);
  const Slot equal = over_members(lowering, match, *meeting, members);
  if (lowering.has("any")) return lowering.finish(equal);
  const Slot all = lowering.test(equal, kEqual, members);
  finish_with_predicate(lowering, lowering.choose(all, members, word(0)), all);
}

void lower_redux(Lowering& lowering) {
  const std::optional<Meeting> meeting = meet(lowering, lowering.in(1));
  if (!meeting) return;
  const auto reduction =
      lowering.meaning<Operation>({{"add", Add}, {"min", Min}, {"max", Max}, {"and", And}, {"or", Or}, {"xor", Xor}});
  lowering.finish(
      over_members(lowering, reduce, *meeting, members_of(lowering, *meeting), static_cast<i64>(reduction)));
}

void lower_elect(Lowering& lowering) {
  const std::optional<Meeting> meeting = meet(lowering);
  if (!meeting) return;
  const Slot leader = lowering.apply(FindOne, {members_of(lowering, *meeting)});
  finish_with_predicate(lowering, leader, lowering.test(leader, kEqual, lowering.lane_numbers()));
}

}  // namespace lanewise::sim::nv
