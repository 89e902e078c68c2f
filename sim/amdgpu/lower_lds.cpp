// LDS loads, stores and atomics.
#include "sim/amdgpu/memory_ops.hpp"

namespace lanewise::sim::amd {
namespace {

Op lds_op(const Slot& address, i64 offset, const Slot& mask = exec()) {
  return access_op(memory::Space::Shared, address, {}, offset, mask);
}

/// Two accesses, whose offsets count elements.
void lower_pair(Lowering& lowering, const Instruction& instruction, const Slot& address) {
  const Opcode& row = *instruction.opcode;
  const unsigned dwords = row.variant / 4U;
  const Slot result = lowering.destination(instruction.result);
  const std::array data{lowering.source(instruction.memory.data[0]), lowering.source(instruction.memory.data[1])};
  const auto offsets = static_cast<u32>(instruction.immediate);
  const std::array elements{field(offsets, 7, 0), field(offsets, 15, 8)};
  const auto access = [&](unsigned i) {
    return lds_op(address, i64{elements[i]} * row.variant * (row.has(isa::kStride64) ? 64 : 1));
  };
  const Slot first = result.word(0, dwords == 1 ? Type::U32 : Type::U64);
  if (elements[0] == elements[1] && row.shape != Shape::LoadPair) {
    // There is one access, and both results are what it found.
    const Slot& stored = data[lowering.setup.isa.target->rules.data_at_equal_offsets];
    if (row.shape == Shape::StorePair) return emit_store(lowering, row, access(0), stored);
    emit_atomic(lowering, row, access(0), first, stored, {});
    return lowering.move(first.word(dwords, first.type), first, exec());
  }
  // The first result must not land on what the second access still needs.
  const bool holds_first = lowering.overlaps(first, address) || lowering.overlaps(first, data[1]);
  const std::array results{holds_first ? lowering.vector_temporary(first.type) : first, result.word(dwords)};
  for (unsigned i = 0; i < 2; ++i) {
    const Op op = access(i);
    if (row.shape == Shape::LoadPair) emit_load(lowering, row, op, results[i]);
    if (row.shape == Shape::StorePair) emit_store(lowering, row, op, data[i]);
    if (row.shape == Shape::ExchangePair) emit_atomic(lowering, row, op, results[i], data[i], {});
  }
  if (holds_first) lowering.move(first, results[0], exec());
}

/// GFX9's src2 forms take their data from a second LDS address.
void lower_atomic_in_memory(Lowering& lowering, const Instruction& instruction, const Slot& address) {
  const Opcode& row = *instruction.opcode;
  const auto offset = static_cast<u64>(instruction.immediate);
  const Slot base = bit(offset, 15) ? lowering.extract(address, 0, 17) : address;
  const Slot words = bit(offset, 15) ? lowering.extract(address.as(Type::I32), 17, 15).as(Type::U32)
                                     : Slot::constant(static_cast<u32>(sign_extend(offset, 15)));
  const Slot data = lowering.vector_temporary(row.result());
  emit_load(lowering, row, lds_op(lowering.value(Operation::ShiftAdd, {words, Slot::constant(2), base}), 0), data);
  emit_atomic(lowering, row, lds_op(base, 0), {}, data, {});
}

/// One atomic by the number of active lanes, all of which get the old value.
void lower_append(Lowering& lowering, const Instruction& instruction) {
  const Slot count = lowering.value(Type::U32, Operation::CountOnes, {lowering.mask_bits(exec())});
  const Slot old = lowering.scalar_temporary(Type::U32);
  Op op = lds_op({}, instruction.immediate, {});
  op.kind = Op::Kind::Atomic;
  op.operation = instruction.opcode->operation;
  op.result = old;
  op.sources[1] = lowering.extract(m0(), 0, 16);
  op.sources[2] = count;
  lowering.add(op);
  lowering.move(lowering.destination(instruction.result), old, exec());
}

}  // namespace

void lower_lds(Lowering& lowering, const Instruction& instruction) {
  const Opcode& row = *instruction.opcode;
  const Slot address = lowering.source(instruction.memory.address);
  Slot data = lowering.source(instruction.memory.data[0]);
  Slot second = lowering.source(instruction.memory.data[1]);
  Op op =
      row.has(isa::kAddLane) ? lds_by_lane(lowering, instruction.immediate) : lds_op(address, instruction.immediate);
  switch (row.shape) {
    case Shape::Load: return emit_load(lowering, row, op, lowering.destination(instruction.result));
    case Shape::Store: return emit_store(lowering, row, op, data);
    case Shape::Atomic:
      if (row.has(isa::kReversed)) std::swap(data, second);
      if (row.operation == Operation::ConditionalExchange) {
        const Slot sum =
            lowering.value(Operation::Add, {address, Slot::constant(static_cast<u64>(instruction.immediate))});
        op = lds_op(lowering.value(Operation::And, {sum, Slot::constant(0xfff8)}), 0);
      }
      return emit_atomic(lowering, row, op, lowering.destination(instruction.result), data, second);
    case Shape::AtomicInMemory: return lower_atomic_in_memory(lowering, instruction, address);
    case Shape::Append: return lower_append(lowering, instruction);
    default: return lower_pair(lowering, instruction, address);
  }
}

}  // namespace lanewise::sim::amd
