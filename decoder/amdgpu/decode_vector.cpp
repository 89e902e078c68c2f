// VOP1, VOP2, VOPC, VOP3, VOP3P and VOPD, with their DPP and SDWA words.
#include <algorithm>

#include "decoder/amdgpu/decoding.hpp"
#include "decoder/amdgpu/dpp.hpp"

namespace lanewise::amdgpu {
namespace {

bool is_compare(const Opcode& row) { return row.shape == Shape::Compare || row.shape == Shape::CompareExec; }
bool has_carry(const Opcode& row) { return row.shape == Shape::CarryOut || row.shape == Shape::CarryInOut; }
bool reads_mask(const Opcode& row) { return row.shape == Shape::Select || row.shape == Shape::CarryInOut; }

bool has_scalar_result(const Opcode& row) { return row.shape == Shape::ReadFirstLane || row.shape == Shape::ReadLane; }

/// GFX11's v_cmpx writes EXEC alone.
bool writes_mask(const Decoding& decoding, const Opcode& row) {
  return row.shape == Shape::Compare || (row.shape == Shape::CompareExec && decoding.gfx9) || has_carry(row);
}

bool takes_extension(const Opcode& row) {
  if (std::any_of(row.types.begin() + 1, row.types.end(), [](Type type) { return bits_of(type) > 32; })) return false;
  switch (row.shape) {
    case Shape::LiteralFactor:
    case Shape::LiteralAddend:
    case Shape::ReadFirstLane:
    case Shape::ReadLane:
    case Shape::WriteLane:
    case Shape::PermuteRow:
    case Shape::SwapWaveHalves:
    case Shape::Swap:
    case Shape::SwapRelative:
    case Shape::Wmma:
    case Shape::ReadsVcc: return false;
    default: return row.source(0) != Type::None;
  }
}

/// If `first_source` announces a DPP word, reads that word and gives the real operand code.
unsigned read_dpp(Decoding& decoding, unsigned first_source) {
  Instruction& instruction = decoding.issue.first;
  const bool dpp8 = !decoding.gfx9 && (first_source == code::kDpp8 || first_source == code::kDpp8FetchInactive);
  if ((first_source != code::kDpp16 && !dpp8) || instruction.opcode->source(0) == Type::None) return first_source;
  decoding.require(takes_extension(*instruction.opcode) && !(decoding.gfx9 && instruction.vop3));
  const u32 word = decoding.words[decoding.issue.size / 4];
  decoding.issue.size += 4;
  if (dpp8) {
    instruction.extension = Extension::Dpp8;
    instruction.dpp = {.control = word >> 8, .bound_ctrl = true, .fetch_inactive = first_source != code::kDpp8};
  } else {
    instruction.extension = Extension::Dpp16;
    instruction.dpp = {.control = field(word, 16, 8),
                       .row_mask = static_cast<u8>(field(word, 31, 28)),
                       .bank_mask = static_cast<u8>(field(word, 27, 24)),
                       .bound_ctrl = bit(word, 19),
                       .fetch_inactive = !decoding.gfx9 && bit(word, 18)};
    decoding.require(is_dpp16_control(instruction.dpp.control, decoding.gfx9));
  }
  return code::kFirstVector + field(word, 7, 0);
}

bool takes_float_modifiers(const Opcode& row, const Operand& source) {
  return is_float(source.type) || (row.has(kModifiers) && source.present());
}

void set_modifiers(const Opcode& row, Operand& source, bool neg, bool abs) {
  if (!takes_float_modifiers(row, source)) return;
  source.neg = neg;
  source.abs = abs;
}

/// In GFX11's 32-bit encodings, bit 7 of a 16-bit operand's VGPR number picks the half.
void split_half(const Decoding& decoding, Operand& operand) {
  if (decoding.gfx9 || !operand.is_vector() || bits_of(operand.type) != 16) return;
  operand.high = bit(operand.index, 7);
  operand.index &= 0x7f;
}

void read_sdwa(Decoding& decoding, unsigned second_source) {
  Instruction& instruction = decoding.issue.first;
  const Opcode& row = *instruction.opcode;
  const u32 word = decoding.words[1];
  decoding.require(takes_extension(row) && row.shape != Shape::Accumulate);
  decoding.issue.size = 8;
  instruction.extension = Extension::Sdwa;
  const std::array<unsigned, 2> numbers{field(word, 7, 0), second_source};
  for (unsigned i = 0; i < 2 && row.source(i) != Type::None; ++i) {
    const u32 byte = word >> (16 + (8 * i));
    Operand& source = instruction.sources[i];
    source = decoding.source(numbers[i] + (bit(byte, 7) ? 0 : code::kFirstVector), row.source(i));
    source.sext = bit(byte, 3);
    set_modifiers(row, source, bit(byte, 4), bit(byte, 5));
    instruction.sdwa.source[i] = static_cast<u8>(field(byte, 2, 0));
    decoding.require(instruction.sdwa.source[i] <= Sdwa::kDword);
  }
  if (is_compare(row)) {
    if (bit(word, 15)) instruction.mask_result = decoding.scalar_register(field(word, 14, 8), Type::U64);
    return;
  }
  instruction.sdwa.destination = static_cast<u8>(field(word, 10, 8));
  instruction.sdwa.unused = static_cast<u8>(field(word, 12, 11));
  instruction.clamp = bit(word, 13);
  instruction.omod = static_cast<u8>(field(word, 15, 14));
  decoding.require(instruction.sdwa.destination <= Sdwa::kDword && instruction.sdwa.unused <= Sdwa::kPreserve);
}

/// Operands that the 32-bit encodings and VOPD imply.
void add_implied_operands(Decoding& decoding, Instruction& instruction) {
  const Opcode& row = *instruction.opcode;
  auto& sources = instruction.sources;
  if (writes_mask(decoding, row) && !instruction.mask_result.present()) {
    instruction.mask_result = decoding.source(code::kVcc, decoding.lane_mask_type());
  }
  if (reads_mask(row)) sources[2] = decoding.source(code::kVcc, decoding.lane_mask_type());
  if (row.shape == Shape::LiteralFactor || row.shape == Shape::LiteralAddend) {
    sources[2] = decoding.source(code::kLiteral, row.result());
    if (row.shape == Shape::LiteralFactor) std::swap(sources[1], sources[2]);
  }
}

void decode_result(Decoding& decoding, unsigned number) {
  Instruction& instruction = decoding.issue.first;
  const Opcode& row = *instruction.opcode;
  if (has_scalar_result(row)) {
    instruction.result = decoding.scalar_register(number, row.result());
  } else if (!is_compare(row)) {
    instruction.result = decoding.vector_register(number, row.result());
  }
}

void require_operand_kinds(Decoding& decoding) {
  const Instruction& instruction = decoding.issue.first;
  const Opcode& row = *instruction.opcode;
  const auto& sources = instruction.sources;
  switch (row.shape) {
    case Shape::ReadFirstLane:
    case Shape::ReadLane:
      decoding.require(sources[0].is_vector() || sources[0].index == code::kLdsDirect);
      return decoding.require(!sources[1].is_vector());
    case Shape::WriteLane: return decoding.require(!sources[0].is_vector() && !sources[1].is_vector());
    case Shape::PermuteRow:
      return decoding.require(sources[0].is_vector() && !sources[1].is_vector() && !sources[2].is_vector());
    case Shape::SwapWaveHalves:
    case Shape::Swap:
    case Shape::SwapRelative: return decoding.require(sources[0].is_vector());
    case Shape::MoveRelative: return decoding.require(sources[0].is_vector() || (row.variant & kRelativeSource) == 0);
    case Shape::WideQuadSad: return decoding.require(sources[2].is_vector());
    case Shape::Wmma:
      decoding.require(sources[0].is_vector() && sources[1].is_vector());
      return decoding.require(sources[2].is_vector() || sources[2].kind == Operand::Kind::Inline);
    default: return decoding.require(!reads_mask(row) || !sources[2].is_vector());
  }
}

std::array<unsigned, 3> long_sources(Decoding& decoding) {
  const u32 word = decoding.words[1];
  return {read_dpp(decoding, field(word, 8, 0)), field(word, 17, 9), field(word, 26, 18)};
}

void decode_vopd_half(Decoding& decoding, Instruction& half, u32 word, unsigned result) {
  const Opcode& row = *half.opcode;
  half.result = decoding.vector_register(result, row.result());
  half.sources[0] = decoding.source(field(word, 8, 0), row.source(0));
  half.sources[1] = decoding.vector_register(field(word, 16, 9), row.source(1));
  add_implied_operands(decoding, half);
}

}  // namespace

void decode_short_vector_alu(Decoding& decoding) {
  const u32 word = decoding.words[0];
  unsigned number = 256 + field(word, 30, 25);
  if (field(word, 30, 25) == 0x3e) number = field(word, 24, 17);
  if (field(word, 30, 25) == 0x3f) {
    number = (decoding.gfx9 ? 320 : 384) + field(word, 16, 9);
    decoding.require(!bit(word, 16));
  }
  const Opcode* row = decoding.begin(Table::Valu, number, 4);
  if (row == nullptr) return;
  Instruction& instruction = decoding.issue.first;
  auto& sources = instruction.sources;
  decode_result(decoding, field(word, 24, 17));
  if (decoding.gfx9 && field(word, 8, 0) == code::kSdwa && row->source(0) != Type::None) {
    read_sdwa(decoding, field(word, 16, 9));
  } else {
    sources[0] = decoding.source(read_dpp(decoding, field(word, 8, 0)), row->source(0));
    sources[1] = decoding.vector_register(field(word, 16, 9), row->source(1));
  }
  if (instruction.extension == Extension::Dpp16) {
    const u32 dpp = decoding.words[1];
    set_modifiers(*row, sources[0], bit(dpp, 20), bit(dpp, 21));
    set_modifiers(*row, sources[1], bit(dpp, 22), bit(dpp, 23));
  }
  for (Operand* operand : {&instruction.result, sources.data(), &sources[1]}) split_half(decoding, *operand);
  add_implied_operands(decoding, instruction);
  require_operand_kinds(decoding);
}

void decode_vop3(Decoding& decoding) {
  const u64 bits = decoding.bits();
  const Opcode* row = decoding.begin(Table::Valu, field(bits, 25, 16), 8);
  if (row == nullptr) return;
  Instruction& instruction = decoding.issue.first;
  instruction.vop3 = true;
  decoding.require(!row->has(kNoVop3));
  decode_result(decoding, field(bits, 7, 0));
  if (writes_mask(decoding, *row)) {
    const unsigned mask = has_carry(*row) ? field(bits, 14, 8) : field(bits, 7, 0);
    instruction.mask_result = decoding.source(mask, decoding.lane_mask_type());
    decoding.require(instruction.mask_result.kind == Operand::Kind::Scalar ||
                     instruction.mask_result.kind == Operand::Kind::Special);
  }
  instruction.clamp = bit(bits, 15);
  instruction.omod = static_cast<u8>(field(bits, 60, 59));
  instruction.neg_lo = static_cast<u8>(field(bits, 63, 61));
  if (row->shape == Shape::Graphics) return;

  const bool only_vop3 = field(bits, 25, 16) >= 448;
  const bool selects = !decoding.gfx9 || (only_vop3 && (row->has(kOpSel) || bits_of(row->result()) == 16));
  instruction.op_sel = has_carry(*row) || !selects ? 0 : static_cast<u8>(field(bits, 14, 11));
  const std::array<unsigned, 3> codes = long_sources(decoding);
  for (unsigned i = 0; i < 3; ++i) {
    Operand& source = instruction.sources[i];
    if (i == 2 && reads_mask(*row)) {
      source = decoding.source(codes[i], decoding.lane_mask_type());
      continue;
    }
    source = decoding.source(codes[i], row->source(i));
    source.high = bits_of(source.type) == 16 && bit(instruction.op_sel, i);
    set_modifiers(*row, source, bit(bits, 61 + i), !has_carry(*row) && bit(bits, 8 + i));
  }
  instruction.result.high = bits_of(row->result()) == 16 && bit(instruction.op_sel, 3);
  require_operand_kinds(decoding);
}

void decode_vop3p(Decoding& decoding) {
  const u64 bits = decoding.bits();
  const Opcode* row = decoding.begin(Table::Vop3p, field(bits, 22, 16), 8);
  if (row == nullptr) return;
  Instruction& instruction = decoding.issue.first;
  instruction.vop3 = true;
  instruction.clamp = bit(bits, 15);
  instruction.op_sel = static_cast<u8>(field(bits, 13, 11));
  instruction.op_sel_hi = static_cast<u8>(field(bits, 60, 59) | (field(bits, 14, 14) << 2));
  instruction.neg_lo = static_cast<u8>(field(bits, 63, 61));
  instruction.neg_hi = static_cast<u8>(field(bits, 10, 8));
  const std::array<unsigned, 3> codes = long_sources(decoding);
  if (instruction.extension != Extension::None) {
    decoding.require(row->shape == Shape::Mix || row->operation == Operation::Dot2);
  }

  // WMMA: a lane holds 16 elements of A and of B, and its share of the 256 results.
  const bool wmma = row->shape == Shape::Wmma;
  const unsigned factor_dwords = row->operation == Operation::DotProduct ? row->variant / 2 : 8;
  const unsigned sum_dwords = wmma ? 256 / decoding.isa.wave_size : 1;
  instruction.result = decoding.vector_register(field(bits, 7, 0), row->result(), sum_dwords);
  for (unsigned i = 0; i < 3; ++i) {
    Operand& source = instruction.sources[i];
    source = decoding.source(codes[i], row->source(i), wmma && i < 2 ? factor_dwords : sum_dwords);
    if (row->shape == Shape::Mix) set_modifiers(*row, source, bit(instruction.neg_lo, i), bit(instruction.neg_hi, i));
  }
  require_operand_kinds(decoding);
}

void decode_vopd(Decoding& decoding) {
  const auto [x, y, unused] = decoding.words;
  const Opcode* second_row = find_opcode(*decoding.isa.target, Table::Vopd, field(x, 21, 17));
  if (second_row == nullptr || decoding.isa.wave_size != 32) return;
  if (decoding.begin(Table::Vopd, field(x, 25, 22), 8) == nullptr) return;
  Instruction& second = decoding.issue.second.emplace(decoding.issue.first);
  second.opcode = second_row;
  decode_vopd_half(decoding, decoding.issue.first, x, field(y, 31, 24));
  // The two results are one even and one odd register.
  decode_vopd_half(decoding, second, y, (field(y, 23, 17) << 1) | (bit(y, 24) ? 0 : 1));
}

}  // namespace lanewise::amdgpu
