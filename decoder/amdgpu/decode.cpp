// Chooses the encoding family, and decodes operand codes.
#include <algorithm>
#include <cstring>

#include "decoder/amdgpu/decoding.hpp"

namespace lanewise::amdgpu {
namespace {

void decode_long_gfx11(Decoding& decoding) {
  const u32 word = decoding.words[0];
  switch (field(word, 31, 26)) {
    case 0b110010: return decode_vopd(decoding);
    case 0b110101: return decode_vop3(decoding);
    case 0b110110: return decode_lds(decoding);
    case 0b110111: return decode_flat(decoding);
    case 0b111000: return decode_buffer(decoding, Table::Vmem);
    case 0b111010: return decode_buffer(decoding, Table::Mtbuf);
    case 0b111101: return decode_scalar_memory(decoding);
    case 0b111100: decoding.begin(Table::Mimg, field(word, 25, 18), bit(word, 0) ? 12 : 8); return;
    case 0b111110: decoding.begin(Table::Export, 0, 8); return;
    default: break;
  }
  switch (field(word, 31, 24)) {
    case 0xcc: return decode_vop3p(decoding);
    case 0xcd: decoding.begin(Table::Interp, field(word, 23, 16), 8); return;
    case 0xce: decoding.begin(Table::LdsDirect, field(word, 21, 20), 4); return;
    default: return;
  }
}

void decode_long_gfx9(Decoding& decoding) {
  const u32 word = decoding.words[0];
  switch (field(word, 31, 26)) {
    case 0b110000: return decode_scalar_memory(decoding);
    case 0b110100: return field(word, 25, 23) == 7 ? decode_vop3p(decoding) : decode_vop3(decoding);
    case 0b110110: return decode_lds(decoding);
    case 0b110111: return decode_flat(decoding);
    case 0b111000: return decode_buffer(decoding, Table::Vmem);
    case 0b111010: return decode_buffer(decoding, Table::Mtbuf);
    case 0b110001: decoding.begin(Table::Export, 0, 8); return;
    case 0b110101: decoding.begin(Table::Interp, field(word, 17, 16), 4); return;
    case 0b111100: decoding.begin(Table::Mimg, field(word, 24, 18), 8); return;
    default: return;
  }
}

}  // namespace

const Opcode* Decoding::begin(Table table, unsigned number, unsigned size) {
  issue.size = size;
  issue.first.table = table;
  issue.first.words = words;
  issue.first.opcode = find_opcode(*isa.target, table, number);
  return issue.first.opcode;
}

Operand Decoding::source(unsigned operand_code, Type type, unsigned dwords) {
  using Kind = Operand::Kind;
  if (type == Type::None) return {};
  if (operand_code >= code::kFirstVector) return vector_register(operand_code - code::kFirstVector, type, dwords);
  Operand operand{
      .kind = Kind::Special, .type = type, .dwords = static_cast<u8>(dwords), .index = static_cast<u16>(operand_code)};
  if (operand_code < code::kZero) {
    operand.kind = Kind::Scalar;
    if (gfx9 && operand_code == code::kNull) operand.index = code::kM0;
    if (gfx9 && operand_code == code::kM0) operand.index = code::kNull;
    if (dwords == 1 || operand.index == code::kNull) return operand;
    // Hardware ignores the low bits of a misaligned group of SGPRs.
    if (operand.index != code::kM0) operand.index &= dwords == 2 ? ~1U : ~3U;
    const unsigned end = operand.index + dwords;
    const bool temporary = operand.index >= code::kFirstTrapTemporary && end <= code::kLastTrapTemporary + 1U;
    require(end <= code::kVcc || temporary || (dwords == 2 && operand.index != code::kM0));
  } else if (operand_code <= code::kLastNegative ||
             (operand_code >= code::kFirstFloat && operand_code <= code::kInverseTwoPi)) {
    operand.kind = Kind::Inline;
  } else if (operand_code == code::kLiteral) {
    operand.kind = Kind::Literal;
    has_literal = true;
  } else {
    require(operand_code >= code::kSharedBase && operand_code != code::kSdwa && operand_code != code::kDpp16);
  }
  return operand;
}

Operand Decoding::scalar_register(unsigned operand_code, Type type) {
  const Operand operand = source(operand_code, type);
  require(!operand.present() || operand.kind == Operand::Kind::Scalar);
  return operand;
}

Operand Decoding::vector_register(unsigned number, Type type, unsigned dwords) {
  if (type == Type::None || dwords == 0) return {};
  require(number + dwords <= 256);
  return {.kind = Operand::Kind::Vector,
          .type = type,
          .dwords = static_cast<u8>(dwords),
          .index = static_cast<u16>(number)};
}

std::optional<Issue> decode(const Isa& isa, std::span<const u8> bytes) {
  if (bytes.size() < 4) return std::nullopt;
  Decoding decoding{.isa = isa, .gfx9 = isa.is_gfx9(), .words = {}, .issue = {}};
  std::memcpy(decoding.words.data(), bytes.data(), std::min(bytes.size(), sizeof decoding.words));
  const u32 word = decoding.words[0];
  if (!bit(word, 31)) {
    decode_short_vector_alu(decoding);
  } else if (!bit(word, 30)) {
    decode_scalar_alu(decoding);
  } else if (decoding.gfx9) {
    decode_long_gfx9(decoding);
  } else {
    decode_long_gfx11(decoding);
  }

  Issue& issue = decoding.issue;
  if (issue.first.opcode == nullptr || !decoding.legal) return std::nullopt;
  if (decoding.has_literal) {
    if (issue.first.extension != Extension::None || (decoding.gfx9 && issue.size == 8)) return std::nullopt;
    issue.first.literal = decoding.words[issue.size / 4];
    if (issue.second) issue.second->literal = issue.first.literal;
    issue.size += 4;
  }
  if (issue.size > bytes.size()) return std::nullopt;
  return issue;
}

}  // namespace lanewise::amdgpu
