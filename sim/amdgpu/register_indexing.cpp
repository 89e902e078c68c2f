#include "sim/amdgpu/register_indexing.hpp"

#include <algorithm>
#include "sim/machine/wave.hpp"

namespace lanewise::sim::amd {
namespace {

/// `immediate` is the number of registers. The index is added in 32 bits.
std::optional<Slot> indexed(const Op& op, const WaveContext& context, const Slot& base) {
  const auto index = static_cast<u32>(context.read(op.sources[1]));
  if (u64{base.index + index} + dwords_of(base.type) > static_cast<u64>(op.immediate)) return std::nullopt;
  return base.word(index, base.type);
}

void copy(const Op& op, const WaveContext& context, const Slot& to, const Slot& from) {
  WaveContext::for_lanes(to.varies_by_lane() ? context.lanes_of(op) : 1, [&](unsigned lane) {
    for (unsigned word = 0; word < dwords_of(to.type); ++word)
      *context.word(to, word, lane) = *context.word(from, word, lane);
  });
}

void read_routine(const Op& op, WaveContext& context) {
  const Slot& base = op.sources[0];
  copy(op, context, op.result, indexed(op, context, base).value_or(Slot{.kind = base.kind}));
}

void write_routine(const Op& op, WaveContext& context) {
  if (const std::optional<Slot> to = indexed(op, context, op.result)) copy(op, context, *to, op.sources[0]);
}

/// Indexing never reaches the temporaries, nor any special scalar but a VCC that follows the last SGPR.
i64 registers_like(const Lowering& lowering, const Slot& base) {
  if (base.varies_by_lane()) return lowering.vgprs();
  const unsigned reach = lowering.rules().state.indexed_scalars;
  return std::min(lowering.setup.allocated_sgprs.value_or(reach), reach);
}

}  // namespace

Slot read_indexed(Lowering& lowering, const Slot& base, const Slot& index) {
  const Slot copy = base.varies_by_lane() ? lowering.vector_temporary(base.type) : lowering.scalar_temporary(base.type);
  lowering.call(read_routine, copy, {base, index}, registers_like(lowering, base));
  lowering.mark(Effect::ReadsIndexed);
  return copy.in(base.part);
}

void write_indexed(Lowering& lowering, const Slot& base, const Slot& index, const Slot& value, const Slot& mask) {
  Slot held = value;
  if (value.kind != base.kind) {
    held = base.varies_by_lane() ? lowering.vector_temporary(value.type) : lowering.scalar_temporary(value.type);
    lowering.move(held, value);
  }
  lowering.call(write_routine, base, {held, index}, registers_like(lowering, base), mask);
  lowering.mark(Effect::WritesIndexed);
}

Slot relative_index(Lowering& lowering, const Opcode& row, isa::RelativeOperands which) {
  constexpr unsigned kIndexBits = 10;
  if ((row.variant & isa::kSeparateIndices) != 0)
    return lowering.extract(m0(), which == isa::kRelativeSource ? 0 : 16, kIndexBits);
  // The manuals' pseudo-code wraps the sum, which LLVM's GlobalISel counts on. Their chapters make the index unsigned,
  // so that a negative one is out of range, and an odd seed takes that side.
  const Slot index = bit(lowering.setup.perturbation, 0)
                         ? lowering.value(Operation::Min, {m0(), Slot::constant(u64{1} << kIndexBits)})
                         : m0();
  return bits_of(row.result()) == 64 ? lowering.value(Operation::And, {index, Slot::constant(~1U)}) : index;
}

}  // namespace lanewise::sim::amd
