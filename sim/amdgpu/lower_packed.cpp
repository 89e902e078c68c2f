// The VOP3P encoding: packed pairs, mixed precision, dot products and WMMA.
#include "sim/amdgpu/vector_operands.hpp"

namespace lanewise::sim::amd {
namespace {

u64 sign_bits(const Instruction& instruction, unsigned position) {
  return (bit(instruction.neg_lo, position) ? 0x8000U : 0) | (bit(instruction.neg_hi, position) ? 0x8000'0000U : 0);
}

/// A source with the halves that op_sel and op_sel_hi choose, negated as asked.
Slot packed_source(Lowering& lowering, VectorOperands& operands, const Instruction& instruction, unsigned position) {
  const Operand& operand = instruction.sources[position];
  Slot source = operands.source(position);
  if (!source.present()) return source;
  auto halves =
      static_cast<u8>((bit(instruction.op_sel, position) ? 1 : 0) | (bit(instruction.op_sel_hi, position) ? 2 : 0));
  constexpr u8 kInPlace = 2;
  // An inline bf16 fills both halves, and dots of bytes or nibbles take all 32 bits of an inline constant.
  if (operand.kind == Operand::Kind::Inline && operand.type == Type::BF16x2) halves = 0;
  if (operand.kind == Operand::Kind::Inline && !is_packed(operand.type)) halves = kInPlace;
  if (halves != kInPlace) {
    source = lowering.value(Type::U32, Operation::PackHalves, {source.word(0), source.word(0)}, {.variant = halves})
                 .as(operand.type);
  }
  return is_float(operand.type) ? apply_signs(lowering, source, 0, sign_bits(instruction, position)) : source;
}

/// neg_hi means abs here.
Slot dot_addend(Lowering& lowering, const Instruction& instruction, const Slot& addend) {
  if (!is_float(addend.type)) return addend;
  const u64 sign = u64{1} << (bits_of(addend.type) - 1);
  return apply_signs(lowering, addend, bit(instruction.neg_hi, 2) ? sign : 0, bit(instruction.neg_lo, 2) ? sign : 0);
}

alu::Control dot_control(const Lowering& lowering, const Instruction& instruction) {
  const Opcode& row = *instruction.opcode;
  alu::Control control = lowering.control(row, row.result(), row.result());
  if (row.has(isa::kSignsInNeg)) control.variant |= static_cast<u8>((instruction.neg_lo & 3) * kFirstSigned);
  control.saturate = instruction.clamp && row.has(isa::kSaturates);
  return control;
}

void lower_dot(Lowering& lowering, const Instruction& instruction) {
  VectorOperands operands(lowering, instruction);
  Op op{.operation = instruction.opcode->operation, .control = dot_control(lowering, instruction)};
  for (unsigned i = 0; i < 2; ++i) op.sources[i] = packed_source(lowering, operands, instruction, i);
  op.sources[2] = dot_addend(lowering, instruction, operands.source(2));
  choose_dot(lowering, op);
  operands.write(op);
}

/// Each source is an f32, or a half that op_sel picks.
///
/// The manual rounds an f16 result to f32 first. A capture under directed rounding rules out doing so by the f32 mode,
/// and AMD's emulator rounds once. Two roundings by the f16 mode fit that capture too, so an odd seed takes those.
void lower_mix(Lowering& lowering, const Instruction& instruction) {
  const Opcode& row = *instruction.opcode;
  const Mode mode = lowering.mode;
  VectorOperands operands(lowering, instruction);
  Op op{.operation = row.operation, .control = lowering.control(row, Type::F32, Type::F32)};
  alu::Control narrowing{.floats = lowering.policy(Type::F16, Type::F32)};
  narrowing.floats.flush_outputs = narrowing.floats.flush_outputs || row.has(isa::kAlwaysFlushes);
  const bool is_fused = row.operation == Operation::Fma;
  const bool narrows = row.result() == Type::F16;
  const bool rounds_once = narrows && is_fused && !bit(lowering.setup.perturbation, 0);
  if (narrows && is_fused) op.control.floats.rounding = narrowing.floats.rounding;
  // The usual form, with two f16 factors, has an operation of its own.
  const bool takes_halves =
      (instruction.op_sel_hi & 3) == 3 && is_fused && mode.keeps_input_denormals(Type::F16) && !rounds_once;
  for (unsigned i = 0; i < 3; ++i) {
    Operand operand = instruction.sources[i];
    const bool half = bit(instruction.op_sel_hi, i);
    operand.type = half ? Type::F16 : Type::F32;
    operand.high = half && bit(instruction.op_sel, i);
    op.sources[i] = operands.source(i, operand);
    if (!half || (takes_halves && i < 2)) continue;
    op.sources[i] = lowering.value(Type::F32, Operation::Convert, {op.sources[i]},
                                   {.floats = lowering.policy(Type::F32, Type::F16)});
  }
  if (narrows && !rounds_once) {
    op = {.operation = Operation::Convert,
          .sources = {
              lowering.value(Type::F32, op.operation, {op.sources[0], op.sources[1], op.sources[2]}, op.control)}};
  }
  if (narrows) op.control = narrowing;
  operands.write(op, row.result(), row.has(isa::kHighHalf));
}

/// Lane i of each group of 16 holds row i of A and column i of B. Row r of the result is in register r / G of
/// lane group r % G, where G is the number of groups. Each element is a chain of dot steps, whatever EXEC is.
void lower_wmma(Lowering& lowering, const Instruction& instruction) {
  const Opcode& row = *instruction.opcode;
  const auto& [a, b, c] = instruction.sources;
  const Type type = row.result();
  const alu::Control control = dot_control(lowering, instruction);
  if (control.saturate) lowering.note_inexact(instruction, Grade::Approximate);
  const Slot::Part half = bit(instruction.op_sel, 2) ? Slot::Part::High : Slot::Part::Low;
  const Slot::Part part = bits_of(type) == 16 ? half : Slot::Part::Whole;
  const unsigned groups = lowering.wave_size() / 16;

  std::array<std::array<Slot, 8>, 2> factors;
  for (unsigned side = 0; side < 2; ++side) {
    for (unsigned k = 0; k < a.dwords; ++k) {
      const Slot word = lowering.source(side == 0 ? a : b).word(k, a.type);
      factors[side][k] = is_float(a.type) ? apply_signs(lowering, word, 0, sign_bits(instruction, side)) : word;
    }
  }
  const Slot element = lowering.vector_temporary(a.type);
  const Slot sums = lowering.vector_temporary(type, instruction.result.dwords);
  const Slot addends = lowering.source(c);
  const bool signed_addend = is_float(type) && bit(instruction.neg_lo | instruction.neg_hi, 2);
  for (unsigned r = 0; r < instruction.result.dwords; ++r) {
    const Slot rows = lowering.lane_table(
        make_lane_table([&](u32 lane) { return (lane & 16) + (r * groups) + (lane / 16 % groups); }));
    Slot sum = c.is_vector() ? addends.word(r, type).in(part == Slot::Part::High ? part : Slot::Part::Whole) : addends;
    if (signed_addend) {
      const unsigned kept = lowering.vector_temporaries_in_use();
      lowering.move(sums.word(r, type), dot_addend(lowering, instruction, sum));
      lowering.free_vector_temporaries_from(kept);
      sum = sums.word(r, type);
    }
    for (unsigned k = 0; k < a.dwords; ++k) {
      lowering.add(gather_op(element, factors[0][k], rows, lowering.all_lanes(), 32));
      lowering.assign(sums.word(r, type), row.operation, {element, factors[1][k], sum}, control);
      sum = sums.word(r, type);
    }
  }
  const Slot result = lowering.destination(instruction.result);
  for (unsigned r = 0; r < instruction.result.dwords; ++r) lowering.move(result.word(r, type).in(part), sums.word(r));
}

}  // namespace

void lower_packed(Lowering& lowering, const Instruction& instruction) {
  const Opcode& row = *instruction.opcode;
  if (row.shape == Shape::Dot) return lower_dot(lowering, instruction);
  if (row.shape == Shape::Mix) return lower_mix(lowering, instruction);
  if (row.shape == Shape::Wmma) return lower_wmma(lowering, instruction);
  if (row.shape != Shape::Plain) reject_shape(instruction);
  VectorOperands operands(lowering, instruction);
  Op op{.operation = row.operation, .control = lowering.control(row, row.result(), row.result())};
  for (unsigned i = 0; i < 3; ++i) op.sources[i] = packed_source(lowering, operands, instruction, i);
  if (row.has(isa::kReversed)) std::swap(op.sources[0], op.sources[1]);
  operands.write(op);
}

}  // namespace lanewise::sim::amd
