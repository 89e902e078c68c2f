// Vector accesses through a buffer descriptor. Ops turn the descriptor into addresses and a mask of the lanes in range,
// and the access itself is then a global one.
#include "alu/buffer_addressing.hpp"
#include "sim/amdgpu/memory_ops.hpp"

namespace lanewise::sim::amd {
namespace {

void refuse_spanning(const Op& /*op*/, WaveContext& /*context*/) {
  throw unsupported("is misaligned and spans two elements of a swizzled buffer, which the manual leaves undefined");
}

/// The Ops that all the words of one access share, and those that find each word.
class BufferAddressing {
 public:
  /// `bytes` is how much is checked against the buffer's end at a time.
  BufferAddressing(Lowering& lowering, const Instruction& instruction, const Slot& bytes)
      : lowering_(lowering), instruction_(instruction) {
    const isa::MemoryFields& fields = instruction.memory;
    const Slot descriptor = lowering.source(fields.base);
    const Slot second = descriptor.word(1);
    const Slot upper = descriptor.word(2, Type::U64);
    const Slot scalar_offset = lowering.source(fields.scalar_offset).as(Type::U32);
    const alu::Control use{.variant = buffer_use()};
    layout_ = lowering.value(Type::U32, Operation::BufferLayout, {second, upper}, use);
    index_limit_ = lowering.value(Type::U64, Operation::BufferIndexLimit, {second, upper}, use);
    offset_limit_ = lowering.value(Type::U64, Operation::BufferOffsetLimit, {second, upper, scalar_offset, bytes}, use);
    start_ = lowering.value(Operation::And, {descriptor.as(Type::U64), Slot::constant(low_bits(48), Type::U64)});
    if (scalar_offset != Slot::constant(0))
      start_ = lowering.value(Type::U64, Operation::MadWide, {scalar_offset, Slot::constant(1), start_});

    const Slot address = lowering.source(fields.address);
    const Slot adds_lane = lowering.extract(descriptor.word(3), alu::kAddsLaneBit, 1);
    index_ = lowering.value(Operation::Mad24,
                            {lowering.lane_numbers(), adds_lane, fields.idxen ? address.word(0) : Slot::constant(0)});
    offset_ = plus(fields.offen ? address.word(fields.idxen ? 1 : 0) : Slot::constant(0),
                   static_cast<u32>(instruction.immediate));
  }

  /// A global access, `extra` bytes on, for the lanes that are in range.
  Op locate(unsigned extra) {
    const Slot offset = plus(offset_, extra);
    const Slot address = lowering_.vector_temporary(Type::U64);
    steer(address, Operation::BufferAddress, {index_, offset, layout_, start_});
    const Slot in_range = lowering_.scalar_temporary(Type::Bool);
    steer(in_range, Operation::InBuffer, {index_, limited_offset(offset, address), index_limit_, offset_limit_});
    Op op = access_op(memory::Space::Global, address, {}, 0, in_range);
    op.access.ordered = communicates(instruction_);
    return op;
  }

  /// A wide access is checked, and may be swizzled, word by word.
  std::vector<Op> locate_words(u8 bytes) {
    std::vector<Op> words;
    for (unsigned done = 0; done < bytes; done += 4) {
      words.push_back(locate(done));
      words.back().access.bytes = std::min<u8>(bytes, 4);
    }
    if (bytes == 1) return words;
    const Slot spanning = lowering_.scalar_temporary(Type::Bool);
    lowering_.add({.operation = Operation::SpansElements,
                   .control = {.variant = bytes},
                   .result = spanning,
                   .sources = {offset_, layout_},
                   .mask = words[0].mask});
    lowering_.trap_if({lowering_.mask_bits(spanning)}, refuse_spanning);
    return words;
  }

 private:
  [[nodiscard]] u8 buffer_use() const {
    const Shape shape = instruction_.opcode->shape;
    return static_cast<u8>(lowering_.rules().memory.descriptor) | (instruction_.memory.idxen ? kByIndex : 0) |
           (shape == Shape::LoadFormatted || shape == Shape::StoreFormatted ? kFormatted : 0) |
           (instruction_.table == isa::Table::Mtbuf ? kFormatInInstruction : 0);
  }

  Slot plus(const Slot& offset, u32 added) {
    if (offset.is_constant()) return Slot::constant(offset.value + added);
    return added == 0 ? offset : lowering_.value(Operation::Add, {offset, Slot::constant(added)});
  }

  /// What the offset limit applies to.
  Slot limited_offset(const Slot& offset, const Slot& address) {
    const alu::DescriptorRules rules = alu::rules_of(lowering_.rules().memory.descriptor);
    if (rules.range_check != alu::DescriptorRules::RangeCheck::InBytes) return offset;
    const Slot limits_distance = lowering_.extract(layout_.as(Type::I32), alu::buffer_layout::kLimitsDistance, 1);
    const Slot distance = lowering_.value(Operation::Sub, {address.word(0), start_.word(0)});
    return lowering_.value(Operation::BitInsert, {limits_distance.as(Type::U32), distance, offset});
  }

  /// A lane that is out of range makes no access, so the checks must see its address here.
  void steer(const Slot& result, Operation operation, Sources sources) {
    lowering_.add({.operation = operation,
                   .effect = Effect::Steers,
                   .result = result,
                   .sources = source_array(sources),
                   .mask = exec()});
  }

  Lowering& lowering_;
  const Instruction& instruction_;
  Slot layout_;
  Slot index_limit_;
  Slot offset_limit_;
  Slot start_;
  Slot index_;
  Slot offset_;
};

std::vector<Op> locate_words(Lowering& lowering, const Instruction& instruction) {
  const u8 bytes = instruction.opcode->variant;
  return BufferAddressing(lowering, instruction, Slot::constant(std::min<u8>(bytes, 4))).locate_words(bytes);
}

void load(Lowering& lowering, const Instruction& instruction, const Slot& result) {
  const Opcode& row = *instruction.opcode;
  for (unsigned word = 0; const Op& op : locate_words(lowering, instruction)) {
    Slot to = result.word(word++);
    if (row.has(isa::kHalf | isa::kHighHalf))
      to = to.as(Type::U16).in(row.has(isa::kHighHalf) ? Slot::Part::High : Slot::Part::Low);
    lowering.move(to, Slot::constant(0), exec());
    emit_load(lowering, row, op, to);
  }
}

void store(Lowering& lowering, const Instruction& instruction, const Slot& data) {
  for (unsigned word = 0; const Op& op : locate_words(lowering, instruction))
    emit_store(lowering, *instruction.opcode, op, data.word(word++));
}

/// An atomic is checked as a whole.
void update(Lowering& lowering, const Instruction& instruction, const Slot& result) {
  const Op op = BufferAddressing(lowering, instruction, Slot::constant(instruction.opcode->variant)).locate(0);
  emit_grouped_atomic(lowering, instruction, op);
  if (!result.present()) return;
  const Slot missed = lowering.value(Operation::AndNot, {lowering.mask_bits(exec()), lowering.mask_bits(op.mask)});
  lowering.move(result, Slot::constant(0), missed.as(Type::Bool));
}

void convert(Lowering& lowering, const Instruction& instruction, const Slot& data) {
  const Op op = BufferAddressing(lowering, instruction, formatted_size(lowering, instruction)).locate(0);
  emit_formatted(lowering, instruction, op, data);
}

}  // namespace

void lower_buffer(Lowering& lowering, const Instruction& instruction) {
  const Opcode& row = *instruction.opcode;
  const isa::MemoryFields& fields = instruction.memory;
  const Slot data = lowering.source(fields.data[0]);
  const Slot result = fields.lds ? lowering.vector_temporary(Type::U32) : lowering.destination(instruction.result);
  switch (row.shape) {
    case Shape::Load: load(lowering, instruction, result); break;
    case Shape::LoadFormatted: convert(lowering, instruction, result); break;
    case Shape::Store: return store(lowering, instruction, data);
    case Shape::StoreFormatted: return convert(lowering, instruction, data);
    case Shape::Atomic: return update(lowering, instruction, result);
    case Shape::StoreFromLds:
      emit_load(lowering, row, lds_by_lane(lowering, instruction.immediate), result);
      return store(lowering, instruction, result);
    default: reject_shape(instruction);
  }
  if (fields.lds) emit_store_to_lds(lowering, instruction, result);
}

}  // namespace lanewise::sim::amd
