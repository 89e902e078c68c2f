// mbarrier: barriers that lie in shared memory.
#include "sim/machine/wave.hpp"
#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

/// The fields of an mbarrier are the hardware's secret; these have the ranges that the manual gives.
struct Mbarrier {
  u64 pending : 20;
  u64 expected : 20;
  i64 transactions : 21;
  u64 valid : 2;
  u64 phase : 1;
};

constexpr u64 kValid = 2;
constexpr u64 kLargestCount = (1 << 20) - 1;

/// An mbarrier Op's variant: one action, and for an arrival any of the flags.
enum MbarrierAction : u8 {
  kInitialize,
  kInvalidate,
  kExpect,
  kComplete,
  kTestState,
  kTestParity,
  kTouch,
  kArrive,
  kActionBits = 7,
  kDrops = 8,
  kExpectsFirst = 16,
  kMustNotComplete = 32,
};

void update(Mbarrier& barrier, unsigned variant, u64 operand) {
  const unsigned action = variant & kActionBits;
  if (operand > kLargestCount)
    throw fault("gives an mbarrier the count {}, and the limit is {}", operand, kLargestCount);
  if (action == kExpect || (variant & kExpectsFirst) != 0) barrier.transactions += static_cast<i64>(operand);
  if (action == kComplete) barrier.transactions -= static_cast<i64>(operand);
  if (action == kArrive) {
    const u64 count = (variant & kExpectsFirst) != 0 ? 1 : operand;
    if (count > barrier.pending)
      throw fault("arrives {} times at an mbarrier that waits for {}", count, u64{barrier.pending});
    barrier.pending -= count;
    if ((variant & kDrops) != 0) barrier.expected -= count;
  }
  if (barrier.pending != 0 || barrier.transactions != 0) return;
  if ((variant & kMustNotComplete) != 0)
    throw fault("completes an mbarrier's phase with .noComplete, which is undefined");
  barrier.phase ^= 1;
  barrier.pending = barrier.expected;
}

void use_mbarrier(const Op& op, WaveContext& context) {
  const unsigned action = op.control.variant & kActionBits;
  const u64 lanes = context.lanes_of(op);
  u64 complete = 0;
  WaveContext::for_lanes(lanes, [&](unsigned lane) {
    const memory::Place place = context.place_of(op, lane);
    if (place.space != memory::Space::Shared) throw fault("uses an mbarrier that is not in shared memory");
    context.memory.check_strictly(place, sizeof(Mbarrier), true);
    Mbarrier barrier{};
    context.load(place, bytes_of(barrier), false);
    const u64 operand = context.read(op.sources[2], lane);
    if (action != kInitialize && barrier.valid != kValid) throw fault("uses an mbarrier that is not initialised");
    if (action == kTestState || action == kTestParity) {
      const u64 awaited = action == kTestState ? std::bit_cast<Mbarrier>(operand).phase : operand & 1;
      complete |= u64{barrier.phase != awaited} << lane;
      return;
    }
    context.write(op.result, std::bit_cast<u64>(barrier), lane);
    if (action == kInitialize) {
      if (operand == 0 || operand > kLargestCount)
        throw fault("gives an mbarrier the count {}, not one from 1 to {}", operand, kLargestCount);
      barrier = {.pending = operand, .expected = operand, .valid = kValid};
    } else if (action == kInvalidate) {
      barrier.valid = 0;
    } else if (action != kTouch) {
      update(barrier, op.control.variant, operand);
    }
    context.store_known(place, bytes_of(barrier));
  });
  if (action != kTestState && action != kTestParity) return;
  context.write(op.result, complete);
  if (complete != lanes) context.note_poll(Poll::OwnWorkgroup);
}

/// The Op that does `variant` to the mbarrier. The operand after the address is its count, state or parity.
Op mbarrier_op(Lowering& lowering, unsigned variant) {
  const bool has_result = !lowering.operands(0)[0].is_address;
  const unsigned position = has_result ? 1 : 0;
  Op op = access_to(lowering, lowering.operands(position)[0], space_of(lowering.form()));
  op.kind = Op::Kind::Call;
  op.routine = use_mbarrier;
  op.control.variant = static_cast<u8>(variant);
  op.sources[2] = lowering.operands(position + 1).empty() ? word(1) : lowering.in(position + 1);
  if (has_result) op.result = lowering.temporary(lowering.form().operands[0].type->type);
  return op;
}

}  // namespace

void lower_mbarrier_init(Lowering& lowering) { lowering.add(mbarrier_op(lowering, kInitialize)); }

void lower_mbarrier_inval(Lowering& lowering) { lowering.add(mbarrier_op(lowering, kInvalidate)); }

void lower_mbarrier_transactions(Lowering& lowering) {
  lowering.add(mbarrier_op(lowering, lowering.meaning<unsigned>({{"expect_tx", kExpect}, {"complete_tx", kComplete}})));
}

void lower_mbarrier_arrive(Lowering& lowering) {
  const Op op = mbarrier_op(lowering, kArrive | (lowering.has("arrive_drop") ? kDrops : 0) |
                                          (lowering.has("expect_tx") ? kExpectsFirst : 0) |
                                          (lowering.has("noComplete") ? kMustNotComplete : 0));
  lowering.event(Effect::Arrive, op.mask);
  lowering.add(op);
  lowering.finish(op.result);
}

void lower_mbarrier_wait(Lowering& lowering) {
  const Op op = mbarrier_op(lowering, lowering.has("parity") ? kTestParity : kTestState);
  lowering.add(op);
  lowering.event(Effect::MbarrierPassed, op.result);
  lowering.finish(op.result);
}

void lower_mbarrier_pending_count(Lowering& lowering) {
  lowering.finish(lowering.apply(Operation::And, {lowering.in(1).as(Type::U32), word(kLargestCount)}));
}

/// A copy is done at once, so its arrival is too. Without .noinc it only undoes its own increment.
void lower_copy_arrival(Lowering& lowering) {
  const Op op = mbarrier_op(lowering, lowering.has("noinc") ? kArrive : kTouch);
  lowering.event(Effect::TrackCopies, op.mask);
  lowering.add(op);
}

}  // namespace lanewise::sim::nv
