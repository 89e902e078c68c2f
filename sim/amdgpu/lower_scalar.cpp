// Scalar arithmetic and moves.
#include "sim/amdgpu/register_indexing.hpp"

namespace lanewise::sim::amd {
namespace {

/// SOPK's constant is sign-extended, except by the unsigned compares.
Slot short_constant(const Instruction& instruction, Type type) {
  const auto bits = static_cast<u64>(instruction.immediate);
  const bool zero_extends = instruction.opcode->shape == Shape::Compare && !is_signed(type);
  return Slot::constant(zero_extends ? bits : static_cast<u32>(sign_extend(bits, 16)), type);
}

std::array<Slot, 4> scalar_sources(Lowering& lowering, const Instruction& instruction) {
  const Opcode& row = *instruction.opcode;
  std::array<Slot, 4> sources;
  for (size_t i = 0; i < 3; ++i) sources[i] = lowering.source(instruction.sources[i], instruction.literal);
  if (instruction.table == isa::Table::Sopk)
    sources[sources[0].present() ? 1 : 0] = short_constant(instruction, row.source(0));
  if (row.has(isa::kHighHalf)) sources[0] = sources[0].in(Slot::Part::High);
  if (row.shape == Shape::SaveExec || row.shape == Shape::WriteExec) sources[1] = exec().as(row.result());
  if (row.has(isa::kReversed)) std::swap(sources[0], sources[1]);
  return sources;
}

void move_relative(Lowering& lowering, const Opcode& row, const Slot& result, Slot source) {
  if ((row.variant & isa::kRelativeSource) != 0 && source.kind == Slot::Kind::Scalar) {
    source = read_indexed(lowering, source, relative_index(lowering, row, isa::kRelativeSource));
  }
  if ((row.variant & isa::kRelativeDestination) == 0) return lowering.move(result, source);
  write_indexed(lowering, result, relative_index(lowering, row, isa::kRelativeDestination), source, {});
}

void write_exec(Lowering& lowering, Op op, bool saves_old) {
  const Slot mask = exec().as(op.result.type);
  const Slot copy = op.result;
  op.result = mask;
  op.flag = scc();
  // The old mask can go straight to its place, unless the operation still needs what is there.
  const bool direct = saves_old && !lowering.overlaps(copy, op.sources[0]) && !lowering.overlaps(copy, op.sources[1]);
  const Slot old = direct ? copy : lowering.scalar_temporary(mask.type);
  if (saves_old) lowering.move(old, mask);
  lowering.add(op);
  if (!direct) lowering.move(copy, saves_old ? old : mask);
}

}  // namespace

void lower_scalar(Lowering& lowering, const Instruction& instruction) {
  const Opcode& row = *instruction.opcode;
  // A write that is dropped leaves SCC alone too, but EXEC is still set.
  if (instruction.result.is_trap_temporary() && row.shape != Shape::SaveExec && row.shape != Shape::WriteExec) return;
  Op op{.kind = Op::Kind::ComputeOnce,
        .operation = row.operation,
        .control = lowering.control(row, row.result(), row.source(0)),
        .result = row.result() == Type::Bool ? scc() : lowering.destination(instruction.result),
        .flag = row.has(isa::kSccNonZero) ? scc() : Slot{},
        .sources = scalar_sources(lowering, instruction)};
  auto& sources = op.sources;
  switch (row.shape) {
    case Shape::Accumulate: sources[sources[1].present() ? 2 : 1] = op.result; break;
    case Shape::CarryInOut: sources[2] = scc(); [[fallthrough]];
    case Shape::CarryOut: op.flag = scc(); break;
    case Shape::Select: sources[2] = scc(); break;
    case Shape::ConditionalMove: return lowering.assign(op.result, Operation::Select, {op.result, sources[0], scc()});
    case Shape::SelectsFirst: {
      const u8 greatest = lowering.rules().alu.s_max_sets_scc_on_tie ? kGreater | kEqual : kGreater;
      const Slot first = lowering.value(Type::Bool, Operation::Compare, {sources[0], sources[1]},
                                        {.variant = row.operation == Operation::Min ? u8{kLess} : greatest});
      lowering.add(op);
      return lowering.move(scc().as(Type::U32), first);
    }
    case Shape::PackPair: {
      const auto half = [&](const Slot& source) {
        return lowering.value(Type::F16, row.operation, {source}, op.control).as(Type::U32);
      };
      return lowering.assign(op.result.as(Type::U32), Operation::PackHalves, {half(sources[0]), half(sources[1])});
    }
    case Shape::MoveRelative: return move_relative(lowering, row, op.result, sources[0]);
    case Shape::SaveExec:
    case Shape::WriteExec: return write_exec(lowering, op, row.shape == Shape::SaveExec);
    case Shape::Plain:
    case Shape::Compare:
    case Shape::LiteralFactor:
    case Shape::LiteralAddend: break;
    default: reject_shape(instruction);
  }
  lowering.add(op);
}

}  // namespace lanewise::sim::amd
