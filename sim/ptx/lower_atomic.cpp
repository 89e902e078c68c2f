// atom and red.
#include "sim/machine/wave.hpp"
#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

using enum Operation;
using Words = std::array<u32, 4>;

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

/// `first` is the position of the address.
void atomic_access(Lowering& lowering, unsigned first) {
  const DataType& type = lowering.type();
  const auto is_wanted = [&](const Operand& result) {
    return result.is_result && lowering.function->homes[result.index].is_read;
  };
  const bool returns = std::ranges::any_of(lowering.operands(0), is_wanted);
  Op op = access_to(lowering, lowering.operands(first)[0], space_of(lowering.form()));
  op.kind = Op::Kind::Atomic;
  op.operation = lowering.meaning<Operation>({{"add", Add},
                                              {"min", Min},
                                              {"max", Max},
                                              {"and", And},
                                              {"or", Or},
                                              {"xor", Xor},
                                              {"exch", Exchange},
                                              {"inc", Increment},
                                              {"dec", Decrement},
                                              {"cas", CompareSwap}});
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

}  // namespace

void lower_atom(Lowering& lowering) { atomic_access(lowering, 1); }

void lower_red(Lowering& lowering) { atomic_access(lowering, 0); }

}  // namespace lanewise::sim::nv
