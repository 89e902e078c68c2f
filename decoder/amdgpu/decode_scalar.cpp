// SOP1, SOP2, SOPC and SOPK.
#include "decoder/amdgpu/decoding.hpp"

namespace lanewise::amdgpu {

void decode_sopk(Decoding& decoding) {
  const Opcode& row = decoding.row();
  Instruction& instruction = decoding.issue.first;
  instruction.immediate = static_cast<i32>(decoding.get(Field::Immediate));
  // The one register field is the result, the first source, or both.
  const unsigned named = decoding.get(Field::Dst);
  if (row.result() != Type::Bool) instruction.result = decoding.scalar_register(named, row.result());
  if (row.operation != Operation::Move && row.shape != Shape::ConditionalMove) {
    instruction.sources[0] = decoding.scalar_register(named, row.source(0));
  }
  if (row.shape == Shape::SetRegister && row.source(0) == Type::None) {
    instruction.sources[0] = decoding.source(code::kLiteral, Type::U32);
  }
}

void decode_scalar_alu(Decoding& decoding) {
  const Opcode& row = decoding.row();
  Instruction& instruction = decoding.issue.first;
  if (row.result() != Type::Bool) instruction.result = decoding.scalar_register(decoding.get(Field::Dst), row.result());
  auto& sources = instruction.sources;
  sources[0] = decoding.source(decoding.get(Field::Src0), row.source(0));
  sources[1] = decoding.source(decoding.get(Field::Src1), row.source(1));
  if (row.shape == Shape::LiteralFactor || row.shape == Shape::LiteralAddend) {
    sources[2] = decoding.source(code::kLiteral, row.result());
    if (row.shape == Shape::LiteralFactor) std::swap(sources[1], sources[2]);
  }
  if (row.shape == Shape::MessageWithResult) instruction.immediate = static_cast<i32>(decoding.get(Field::Src0));
  if (row.shape == Shape::IndexOn) instruction.immediate = static_cast<i32>(decoding.get(Field::Src1));
}

}  // namespace lanewise::amdgpu
