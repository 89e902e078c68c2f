// SMEM, DS, FLAT, GLOBAL, SCRATCH, MUBUF and MTBUF.
#include "decoder/amdgpu/decoding.hpp"

namespace lanewise::amdgpu {
namespace {

/// Registers that a store or an atomic reads as one group. Compare-and-swap has both its values there.
unsigned data_dwords(const Opcode& row) { return dwords_of(row.source(1)) + dwords_of(row.source(2)); }

unsigned formatted_dwords(const Opcode& row) { return row.has(kHalf) ? (row.variant + 1U) / 2 : row.variant; }

bool returns_data(const Opcode& row, const MemoryFields& memory) {
  return row.shape == Shape::Atomic ? memory.glc : row.result() != Type::None && !memory.lds;
}

}  // namespace

void decode_scalar_memory(Decoding& decoding) {
  const u64 bits = decoding.bits();
  const Opcode* row = decoding.begin(Table::Smem, field(bits, 25, 18), 8);
  if (row == nullptr) return;
  Instruction& instruction = decoding.issue.first;
  MemoryFields& memory = instruction.memory;
  memory.glc = bit(bits, decoding.gfx9 ? 16 : 14);
  memory.dlc = !decoding.gfx9 && bit(bits, 13);
  const unsigned data = field(bits, 12, 6);
  if (row->source(1) != Type::None) memory.data[0] = decoding.source(data, row->source(1), data_dwords(*row));
  if (returns_data(*row, memory)) instruction.result = decoding.scalar_register(data, row->result());
  if (row->source(0) == Type::None) return;

  memory.base = decoding.scalar_register(field(bits, 5, 0) * 2, row->source(0));
  memory.has_immediate = !decoding.gfx9 || bit(bits, 17);
  if (memory.has_immediate) instruction.immediate = static_cast<i32>(sign_extend(field(bits, 52, 32), 21));
  if (!decoding.gfx9 || bit(bits, 14)) {
    memory.scalar_offset = decoding.scalar_register(field(bits, 63, 57), Type::U32);
  } else if (!memory.has_immediate) {
    memory.scalar_offset = decoding.scalar_register(field(bits, 38, 32), Type::U32);
  }
}

void decode_lds(Decoding& decoding) {
  const u64 bits = decoding.bits();
  const Opcode* row = decoding.begin(Table::Ds, decoding.gfx9 ? field(bits, 24, 17) : field(bits, 25, 18), 8);
  if (row == nullptr) return;
  Instruction& instruction = decoding.issue.first;
  MemoryFields& memory = instruction.memory;
  instruction.immediate = static_cast<i32>(field(bits, 15, 0));
  memory.gds = bit(bits, decoding.gfx9 ? 16 : 17);
  memory.address = decoding.vector_register(field(bits, 39, 32), row->source(0));
  memory.data[0] = decoding.vector_register(field(bits, 47, 40), row->source(1));
  memory.data[1] = decoding.vector_register(field(bits, 55, 48), row->source(2));
  const bool atomic = row->shape == Shape::Atomic || row->shape == Shape::AtomicInMemory;
  if (!atomic || row->has(kReturns)) instruction.result = decoding.vector_register(field(bits, 63, 56), row->result());
}

void decode_flat(Decoding& decoding) {
  const u64 bits = decoding.bits();
  const bool gfx9 = decoding.gfx9;
  const Opcode* row = decoding.begin(Table::Vmem, field(bits, 24, 18), 8);
  if (row == nullptr) return;
  Instruction& instruction = decoding.issue.first;
  MemoryFields& memory = instruction.memory;
  const unsigned segment = gfx9 ? field(bits, 15, 14) : field(bits, 17, 16);
  constexpr std::array<u32, 4> kSegmentFlags{kFlat, kScratch, kGlobal, 0};
  decoding.require(row->has(kSegmentFlags[segment]));
  memory.segment = static_cast<Segment>(segment);
  memory.glc = bit(bits, gfx9 ? 16 : 14);
  memory.slc = bit(bits, gfx9 ? 17 : 15);
  memory.dlc = !gfx9 && bit(bits, 13);
  memory.lds = gfx9 && bit(bits, 13);
  decoding.require(!memory.lds || (row->shape == Shape::Load && row->variant <= 4 && memory.segment != Segment::Flat));
  const u32 offset = field(bits, 12, 0);
  instruction.immediate = static_cast<i32>(memory.segment == Segment::Flat ? offset : sign_extend(offset, 13));

  const unsigned base = field(bits, 54, 48);
  const bool scratch = memory.segment == Segment::Scratch;
  if (memory.segment != Segment::Flat && base != (gfx9 ? 0x7f : code::kNull)) {
    memory.base = decoding.scalar_register(base, scratch ? Type::U32 : Type::U64);
  }
  Type address = memory.base.present() ? Type::U32 : Type::U64;
  if (scratch) address = (gfx9 ? !memory.base.present() : bit(bits, 55)) ? Type::U32 : Type::None;
  if (!row->has(kAddLane)) memory.address = decoding.vector_register(field(bits, 39, 32), address);
  memory.data[0] = decoding.vector_register(field(bits, 47, 40), row->source(1), data_dwords(*row));
  if (returns_data(*row, memory)) instruction.result = decoding.vector_register(field(bits, 63, 56), row->result());
}

void decode_buffer(Decoding& decoding, Table table) {
  const u64 bits = decoding.bits();
  const bool gfx9 = decoding.gfx9;
  const bool typed = table == Table::Mtbuf;
  const Opcode* row = decoding.begin(table, typed ? field(bits, 18, 15) : field(bits, gfx9 ? 24 : 25, 18), 8);
  if (row == nullptr) return;
  decoding.require(typed || row->has(kBuffer));
  Instruction& instruction = decoding.issue.first;
  MemoryFields& memory = instruction.memory;
  memory.segment = Segment::Buffer;
  if (row->shape == Shape::Hint) return;

  instruction.immediate = static_cast<i32>(field(bits, 11, 0));
  memory.format = typed ? static_cast<u8>(field(bits, 25, 19)) : 0;
  memory.offen = bit(bits, gfx9 ? 12 : 54);
  memory.idxen = bit(bits, gfx9 ? 13 : 55);
  memory.glc = bit(bits, 14);
  const unsigned gfx9_slc = typed ? 54 : 17;
  memory.slc = bit(bits, gfx9 ? gfx9_slc : 12);
  memory.dlc = !gfx9 && bit(bits, 13);
  memory.tfe = !typed && row->shape != Shape::Atomic && bit(bits, gfx9 ? 55 : 53);
  memory.lds = gfx9 && !typed && bit(bits, 16);
  const unsigned address_dwords = (memory.offen ? 1 : 0) + (memory.idxen ? 1 : 0);
  memory.address = decoding.vector_register(field(bits, 39, 32), Type::U32, address_dwords);
  memory.base = decoding.scalar_register(field(bits, 52, 48) * 4, Type::B128);
  memory.scalar_offset = decoding.source(field(bits, 63, 56), Type::U32);
  decoding.require(!decoding.has_literal);

  const bool formatted = row->shape == Shape::LoadFormatted || row->shape == Shape::StoreFormatted;
  const bool loads = row->shape == Shape::Load || row->shape == Shape::LoadFormatted;
  const unsigned plain_dwords = loads ? dwords_of(row->result()) : data_dwords(*row);
  const unsigned dwords = formatted ? formatted_dwords(*row) : plain_dwords;
  if (memory.lds) return decoding.require((loads && dwords == 1) || row->shape == Shape::StoreFromLds);
  const unsigned data = field(bits, 47, 40);
  (loads ? instruction.result : memory.data[0]) =
      decoding.vector_register(data, Type::U32, dwords + (memory.tfe ? 1 : 0));
  if (row->shape == Shape::Atomic && memory.glc) instruction.result = decoding.vector_register(data, row->result());
}

}  // namespace lanewise::amdgpu
