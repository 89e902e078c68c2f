// Branches, barriers and fences.
#include "sim/machine/barriers.hpp"
#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

/// Looks each lane's index up in the list of labels that `immediate` names.
void find_branch_targets(const Op& op, WaveContext& context) {
  const PlacedFunction* const function = setup_of(context).plan.place_of(op.address).function;
  const std::vector<u32>& labels = function->code().label_lists[static_cast<size_t>(op.immediate)];
  WaveContext::for_lanes(context.lanes_of(op), [&](unsigned lane) {
    const u64 choice = context.read(op.sources[0], lane);
    if (choice >= labels.size()) throw fault("branches to entry {} of a list of {}", choice, labels.size());
    context.write(op.result, function->address_of(labels[choice], kStart), lane);
  });
}

/// The sources are the barrier, its thread count and the votes. `immediate` says whether the warp waits.
void announce_arrival(const Op& op, WaveContext& context) {
  const u64 lanes = context.lanes_of(op);
  const auto lane = static_cast<unsigned>(std::countr_zero(lanes));
  const u64 barrier = context.read(op.sources[0], lane);
  const u64 threads = context.read(op.sources[1], lane);
  if (barrier >= Barriers::kCount) throw fault("uses barrier {}, but there are only {}", barrier, Barriers::kCount);
  if (threads % kRowLanes != 0 || threads > round_up(volume(context.launch->shape.block), kRowLanes))
    throw fault("waits at a barrier for {} threads, which is not whole warps of this workgroup", threads);
  Arrival& arrival = context.wave->arrival;
  arrival = {.barrier = static_cast<u8>(barrier),
             .waves = static_cast<u8>(threads / kRowLanes),
             .waits = op.immediate != 0,
             .votes = {arrival.votes.yes + std::popcount(context.read(op.sources[2]) & lanes),
                       arrival.votes.all + std::popcount(lanes)}};
}

enum class Tally : u8 { Count, All, Any };

/// `immediate` is the Tally.
void read_tally(const Op& op, WaveContext& context) {
  const auto [yes, all] = context.wave->tally;
  const auto wanted = static_cast<Tally>(op.immediate);
  const bool truth = wanted == Tally::All ? yes == all : yes != 0;
  context.write(op.result, wanted == Tally::Count ? yes : -u32{truth});
}

}  // namespace

void lower_barrier(Lowering& lowering) {
  const bool reduces = lowering.has("red");
  if (lowering.phase == kResumed) {
    const Slot tally = lowering.scalar_temporary(lowering.type().type);
    const auto wanted = lowering.meaning<Tally>({{"popc", Tally::Count}, {"and", Tally::All}, {"or", Tally::Any}});
    lowering.call(read_tally, tally, {}, static_cast<i64>(wanted));
    return lowering.finish(tally);
  }
  const unsigned first = reduces ? 1 : 0;
  const Slot barrier = lowering.in(first);
  const bool counted = !lowering.operands(reduces ? 3 : 1).empty();
  if (reduces || counted || !barrier.is_constant() || barrier.value != 0) {
    const Slot threads = counted ? lowering.source(lowering.operands(first + 1)[0], Type::U32) : word(0);
    const Slot votes = reduces ? lowering.source(lowering.instruction().operands.back(), Type::Bool) : no_lanes();
    lowering.call(announce_arrival, {}, {barrier, threads, votes}, lowering.has("arrive") ? 0 : 1, lowering.active());
  }
  if (!counted && (lowering.form().is("bar") || lowering.has("aligned")))
    lowering.event(Effect::AlignedBarrier, lowering.active());
  lowering.end(Exit::Kind::Barrier, reduces ? lowering.at(kResumed) : lowering.start_of(lowering.index + 1));
}

void lower_bra(Lowering& lowering) { lowering.jump(lowering.start_of(lowering.operands(0)[0].index)); }

void lower_brx(Lowering& lowering) {
  const Slot targets = lowering.vector_temporary(Type::U32);
  lowering.call(find_branch_targets, targets, {lowering.in(0)}, lowering.operands(1)[0].index, lowering.active());
  lowering.mark(Effect::Steers);
  lowering.end(Exit::Kind::Scatter, {}, targets);
}

void lower_exit(Lowering& lowering) { lowering.end(Exit::Kind::End); }

void lower_ret(Lowering& lowering) {
  if (lowering.function->function->is_kernel) return lower_exit(lowering);
  leave_function(lowering);
}

void lower_trap(Lowering& /*lowering*/) { throw fault("traps"); }

void lower_nanosleep(Lowering& lowering) { lowering.end(Exit::Kind::Yield, lowering.start_of(lowering.index + 1)); }

/// Accesses complete in order, so only the checks see a fence.
void lower_fence(Lowering& lowering) {
  lowering.event(Effect::Fence, lowering.running(), ordering_of(lowering.form()));
}

/// For what only a cache, a profiler, another proxy or an overlapping launch would see.
void lower_nothing(Lowering& /*lowering*/) {}

}  // namespace lanewise::sim::nv
