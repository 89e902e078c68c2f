// What the decoders of the encoding families share.
#pragma once

#include "decoder/amdgpu/decode.hpp"

namespace lanewise::amdgpu {

/// One decoding under way. A bad field marks it illegal, and the result is dropped at the end.
struct Decoding {
  Isa isa;
  bool gfx9;
  std::array<u32, 3> words;
  Issue issue;
  bool legal = true;
  bool has_literal = false;

  /// Starts an instruction of `size` bytes. Null if there is no such opcode.
  const Opcode* begin(Table table, unsigned number, unsigned size);

  Operand source(unsigned operand_code, Type type, unsigned dwords);
  Operand source(unsigned operand_code, Type type) { return source(operand_code, type, dwords_of(type)); }
  Operand scalar_register(unsigned operand_code, Type type);
  Operand vector_register(unsigned number, Type type, unsigned dwords);
  Operand vector_register(unsigned number, Type type) { return vector_register(number, type, dwords_of(type)); }

  [[nodiscard]] Type lane_mask_type() const { return isa.wave_size == 64 ? Type::U64 : Type::U32; }
  [[nodiscard]] u64 bits() const { return words[0] | (u64{words[1]} << 32); }
  void require(bool condition) { legal = legal && condition; }
};

void decode_scalar_alu(Decoding& decoding);
void decode_short_vector_alu(Decoding& decoding);
void decode_vop3(Decoding& decoding);
void decode_vop3p(Decoding& decoding);
void decode_vopd(Decoding& decoding);
void decode_scalar_memory(Decoding& decoding);
void decode_lds(Decoding& decoding);
void decode_flat(Decoding& decoding);
void decode_buffer(Decoding& decoding, Table table);

}  // namespace lanewise::amdgpu
