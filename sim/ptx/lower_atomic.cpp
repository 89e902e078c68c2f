// atom, red and mbarrier.
#include "sim/machine/wave.hpp"
#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

using enum Operation;
using Words = std::array<u32, 4>;

std::span<u8> bytes_of(auto& value) { return {reinterpret_cast<u8*>(&value), sizeof value}; }

/// Exchanges 128 bits with sources[2]; if there is a sources[3], only where they equal it.
void exchange_wide(const Op& op, WaveContext& context) {
  WaveContext::for_lanes(context.lanes_of(op), [&](unsigned lane) {
    const auto words = [&](const Slot& slot) {
      return Words{*context.word(slot, 0, lane), *context.word(slot, 1, lane), *context.word(slot, 2, lane),
                   *context.word(slot, 3, lane)};
    };
    const memory::Place place = context.place_of(op, lane);
    context.memory.check_strictly(place, sizeof(Words), true);
    Words old{};
    context.load(place, bytes_of(old), true);
    Words data = words(op.sources[2]);
    if (data != old && (!op.sources[3].present() || words(op.sources[3]) == old))
      context.store_known(place, bytes_of(data), true);
    for (unsigned index = 0; index < old.size(); ++index) *context.word(op.result, index, lane) = old[index];
  });
  context.finish_access(op.address);
}

Slot in_vectors(Lowering& lowering, const Slot& value) {
  if (bits_of(value.type) <= 64 || value.varies_by_lane()) return lowering.in_vector(value);
  const Slot copy = lowering.vector_temporary(value.type);
  for (const unsigned half : {0U, 2U}) lowering.move(copy.word(half, Type::U64), value.word(half, Type::U64));
  return copy;
}

/// Vectors and pairs are atomic only element by element.
Slot atomic_by_elements(Lowering& lowering, Op op, std::span<const Operand> data) {
  const DataType& type = lowering.type();
  const Type element = element_of(type.type);
  const unsigned bytes = bits_of(element) / 8;
  const auto total = static_cast<unsigned>(type.bytes() * data.size());
  require_alignment(lowering, op, total);
  const Slot packed = lowering.in_vector(pack(lowering, data, type));
  const Slot old = lowering.vector_temporary(Type::B128);
  op.access.bytes = static_cast<u8>(bytes);
  for (unsigned offset = 0; offset < total; offset += bytes, op.immediate += bytes) {
    const Lowering::Scope scope(lowering);
    const Slot::Part part = offset % 4 != 0 ? Slot::Part::High : Slot::Part::Whole;
    op.sources[2] = lowering.apply(Move, {packed.word(offset / 4, bits_type(element)).in(part)}).as(element);
    op.result = lowering.vector_temporary(element);
    lowering.add(op);
    lowering.move(old.word(offset / 4, element).in(part), op.result);
  }
  return old;
}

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

unsigned mbarrier_variant(const ptx::Form& form) {
  // A copy is done at once, so its arrival is too. Without .noinc it only undoes its own increment.
  if (form.name == "cp") return form.has("noinc") ? kArrive : kTouch;
  if (form.has("arrive") || form.has("arrive_drop"))
    return kArrive | (form.has("arrive_drop") ? kDrops : 0) | (form.has("expect_tx") ? kExpectsFirst : 0) |
           (form.has("noComplete") ? kMustNotComplete : 0);
  return form.has("parity") ? kTestParity : form.pick({"init", "inval", "expect_tx", "complete_tx"});
}

}  // namespace

void lower_atomic(Lowering& lowering) {
  constexpr std::array kOperations{Add, Min, Max, And, Or, Xor, Exchange, Increment, Decrement, CompareSwap};
  const DataType& type = lowering.type();
  const unsigned first = lowering.is("atom") ? 1 : 0;
  const auto is_wanted = [&](const Operand& result) {
    return result.is_result && lowering.function->homes[result.index].is_read;
  };
  const bool returns = std::ranges::any_of(lowering.operands(0), is_wanted);
  Op op = access_to(lowering, lowering.operands(first)[0], space_of(lowering.form()));
  op.kind = Op::Kind::Atomic;
  op.operation = kOperations[lowering.form().pick({"add", "min", "max", "and", "or", "xor", "exch", "inc", "dec"})];
  op.control.floats = float_policy(lowering.form(), type.type);
  op.control.floats.flush_inputs = op.control.floats.flush_outputs = type.type == Type::F32;
  op.sources[0] = lowering.in_vector(op.sources[0]);
  const std::span<const Operand> data = lowering.operands(first + 1);
  if (data.size() > 1 || is_packed(type.type)) {
    const Slot old = atomic_by_elements(lowering, op, data);
    lowering.keep_last_op();
    if (returns) unpack(lowering, lowering.operands(0), type, old);
    return;
  }
  const bool swaps = op.operation == CompareSwap;
  op.access.bytes = static_cast<u8>(type.bytes());
  op.sources[2] = in_vectors(lowering, lowering.in(first + (swaps ? 2 : 1)));
  if (op.operation == Add && !type.is_float()) op.sources[2].type = bits_type(type.type);
  if (swaps) op.sources[3] = in_vectors(lowering, lowering.in(2));
  if (returns || type.bits == 128) op.result = lowering.vector_temporary(bits_type(type.type));
  if (type.bits == 128) {
    op.kind = Op::Kind::Call;
    op.routine = exchange_wide;
  }
  lowering.add(op);
  if (returns) lowering.finish(op.result);
}

void lower_mbarrier(Lowering& lowering) {
  if (lowering.has("pending_count"))
    return lowering.finish(lowering.apply(And, {lowering.in(1).as(Type::U32), word(kLargestCount)}));
  const bool gives = !lowering.operands(0)[0].is_address;
  const unsigned position = gives ? 1 : 0;
  Op op = access_to(lowering, lowering.operands(position)[0], space_of(lowering.form()));
  op.kind = Op::Kind::Call;
  op.routine = use_mbarrier;
  op.control.variant = static_cast<u8>(mbarrier_variant(lowering.form()));
  op.sources[2] = lowering.operands(position + 1).empty() ? word(1) : lowering.in(position + 1);
  if (gives) op.result = lowering.temporary(lowering.form().operands[0].type->type);
  const unsigned action = op.control.variant & kActionBits;
  if (action == kArrive || action == kTouch)
    lowering.event(lowering.is("cp") ? Effect::TrackCopies : Effect::Arrive, op.mask);
  lowering.add(op);
  if (action == kTestState || action == kTestParity) lowering.event(Effect::MbarrierPassed, op.result);
  if (gives) lowering.finish(op.result);
}

}  // namespace lanewise::sim::nv
