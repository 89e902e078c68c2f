// SOP1, SOP2, SOPC, SOPK and SOPP.
#include "decoder/amdgpu/decoding.hpp"

namespace lanewise::amdgpu {
namespace {

void decode_sopp(Decoding& decoding) {
  const u32 word = decoding.words[0];
  decoding.begin(Table::Sopp, field(word, 22, 16), 4);
  decoding.issue.first.immediate = static_cast<i32>(field(word, 15, 0));
}

void decode_sopk(Decoding& decoding) {
  const u32 word = decoding.words[0];
  const Opcode* row = decoding.begin(Table::Sopk, field(word, 27, 23), 4);
  if (row == nullptr) return;
  Instruction& instruction = decoding.issue.first;
  instruction.immediate = static_cast<i32>(field(word, 15, 0));
  // The one register field is the result, the first source, or both.
  const unsigned named = field(word, 22, 16);
  if (row->result() != Type::Bool) instruction.result = decoding.scalar_register(named, row->result());
  if (row->operation != Operation::Move && row->shape != Shape::ConditionalMove) {
    instruction.sources[0] = decoding.scalar_register(named, row->source(0));
  }
  if (row->shape == Shape::SetRegister && row->source(0) == Type::None) {
    instruction.sources[0] = decoding.source(code::kLiteral, Type::U32);
  }
}

void decode_operands(Decoding& decoding, Table table, unsigned number) {
  const u32 word = decoding.words[0];
  const Opcode* row = decoding.begin(table, number, 4);
  if (row == nullptr) return;
  Instruction& instruction = decoding.issue.first;
  if (row->result() != Type::Bool) instruction.result = decoding.scalar_register(field(word, 22, 16), row->result());
  auto& sources = instruction.sources;
  sources[0] = decoding.source(field(word, 7, 0), row->source(0));
  sources[1] = decoding.source(field(word, 15, 8), row->source(1));
  if (row->shape == Shape::LiteralFactor || row->shape == Shape::LiteralAddend) {
    sources[2] = decoding.source(code::kLiteral, row->result());
    if (row->shape == Shape::LiteralFactor) std::swap(sources[1], sources[2]);
  }
  if (row->shape == Shape::MessageWithResult) instruction.immediate = static_cast<i32>(field(word, 7, 0));
  if (row->shape == Shape::IndexOn) instruction.immediate = static_cast<i32>(field(word, 15, 8));
}

}  // namespace

void decode_scalar_alu(Decoding& decoding) {
  const u32 word = decoding.words[0];
  switch (field(word, 31, 23)) {
    case 0x17d: return decode_operands(decoding, Table::Sop1, field(word, 15, 8));
    case 0x17e: return decode_operands(decoding, Table::Sopc, field(word, 22, 16));
    case 0x17f: return decode_sopp(decoding);
    default: break;
  }
  if (field(word, 31, 28) == 0xb) return decode_sopk(decoding);
  decode_operands(decoding, Table::Sop2, field(word, 29, 23));
}

}  // namespace lanewise::amdgpu
