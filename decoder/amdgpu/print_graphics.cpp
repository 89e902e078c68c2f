// Image, export and interpolation instructions. They never run, so they are printed from their bits.
#include <algorithm>
#include <bit>

#include "decoder/amdgpu/decoding.hpp"
#include "decoder/amdgpu/printing.hpp"

namespace lanewise::amdgpu {
namespace {

struct Dimension {
  std::string_view name;
  unsigned coordinates;
  unsigned gradients;
};

constexpr auto kDimensions = std::to_array<Dimension>({{"1D", 1, 2},
                                                       {"2D", 2, 4},
                                                       {"3D", 3, 6},
                                                       {"CUBE", 3, 4},
                                                       {"1D_ARRAY", 2, 2},
                                                       {"2D_ARRAY", 3, 4},
                                                       {"2D_MSAA", 3, 4},
                                                       {"2D_MSAA_ARRAY", 4, 4}});

std::string vgprs(unsigned first, unsigned count = 1) { return register_range("v", first, count); }

std::string attribute_text(unsigned attribute, unsigned channel) {
  return fmt::format("attr{}.{}", attribute, "xyzw"[channel]);
}

std::string parameter_text(unsigned parameter) {
  constexpr std::array<std::string_view, 3> kNames{"p10", "p20", "p0"};
  return parameter < kNames.size() ? std::string(kNames[parameter]) : fmt::format("invalid_param_{}", parameter);
}

unsigned image_data_dwords(const Opcode& row, unsigned dmask, bool d16, bool status) {
  const unsigned components = (row.variant & kFourResults) != 0 ? 4 : std::max(1, std::popcount(dmask));
  return (d16 ? (components + 1) / 2 : components) + (status ? 1 : 0);
}

unsigned image_address_dwords(const Opcode& row, const Dimension& dimension, bool a16) {
  const auto has = [&](unsigned part) { return (row.variant & part) != 0; };
  const unsigned components = (has(kNoCoordinates) ? 0 : dimension.coordinates) + (has(kLevel) ? 1 : 0);
  unsigned dwords = (row.variant & kExtraWordsMask) + (a16 ? (components + 1) / 2 : components);
  if (has(kGradients)) dwords += dimension.gradients;
  if (has(kHalfGradients)) dwords += static_cast<unsigned>(round_up(dimension.gradients / 2, 2));
  return dwords;
}

/// Non-sequential addresses: the first group is in the usual field, and the rest in a third word.
std::string scattered_text(const Instruction& instruction, std::span<const unsigned> group_sizes) {
  const u64 firsts = field(instruction.words[1], 7, 0) | (u64{instruction.words[2]} << 8);
  std::string text = "[";
  for (unsigned i = 0; i < group_sizes.size(); ++i) {
    text += (i == 0 ? "" : ", ") + vgprs(field(firsts >> (8 * i), 7, 0), group_sizes[i]);
  }
  return text + "]";
}

void print_ray_intersection(Line& line, const Isa& isa, const Instruction& instruction) {
  const u64 bits = instruction.first_two_words();
  const bool a16 = bit(bits, 16);
  const unsigned pointer = instruction.opcode->name.starts_with("image_bvh64") ? 2 : 1;
  const std::array<unsigned, 5> groups{pointer, 1, 3, 3, 3};
  line.operand(vgprs(field(bits, 47, 40), 4));
  line.operand(bit(bits, 0) ? scattered_text(instruction, std::span(groups).first(a16 ? 4 : 5))
                            : vgprs(field(bits, 39, 32), pointer + (a16 ? 7 : 10)));
  line.operand(scalar_register_text(isa, field(bits, 52, 48) * 4, 4));
  line.modifier(a16, "a16");
}

void print_flags(Line& line, u64 bits, std::initializer_list<std::pair<unsigned, std::string_view>> flags) {
  for (const auto& [index, name] : flags) line.modifier(bit(bits, index), "{}", name);
}

void print_image(Line& line, const Isa& isa, const Instruction& instruction) {
  const Opcode& row = *instruction.opcode;
  if (row.name.starts_with("image_bvh")) return print_ray_intersection(line, isa, instruction);
  const u64 bits = instruction.first_two_words();
  const bool gfx9 = isa.is_gfx9();
  const unsigned dmask = field(bits, 11, 8);
  const Dimension& dimension = kDimensions[gfx9 ? 0 : field(bits, 4, 2)];
  // LLVM has a second space in these forms.
  if (!gfx9 && bit(bits, 0) && (row.variant & kSampler) != 0) line.append(" ");
  line.operand(
      vgprs(field(bits, 47, 40), image_data_dwords(row, dmask, bit(bits, gfx9 ? 63 : 17), bit(bits, gfx9 ? 16 : 53))));
  // GFX9 does not encode the address's size, so LLVM prints the least that the opcode can have.
  const unsigned gfx9_dwords = (row.variant & kExtraWordsMask) + ((row.variant & kGradients) != 0 ? 2 : 1);
  const unsigned dwords = gfx9 ? gfx9_dwords : image_address_dwords(row, dimension, bit(bits, 16));
  if (!gfx9 && bit(bits, 0)) {
    const std::array<unsigned, 5> groups{1, 1, 1, 1, std::max(dwords, 5U) - 4};
    line.operand(scattered_text(instruction, std::span(groups).first(std::min(dwords, 5U))));
  } else {
    line.operand(vgprs(field(bits, 39, 32), dwords > 12 ? 16 : dwords));
  }
  line.operand(scalar_register_text(isa, field(bits, 52, 48) * 4, 8));
  if ((row.variant & kSampler) != 0)
    line.operand(scalar_register_text(isa, 4 * (gfx9 ? field(bits, 57, 53) : field(bits, 62, 58)), 4));
  line.modifier(dmask != 0, "dmask:{:#x}", dmask);
  if (gfx9) {
    return print_flags(
        line, bits,
        {{12, "unorm"}, {13, "glc"}, {25, "slc"}, {15, "a16"}, {16, "tfe"}, {17, "lwe"}, {14, "da"}, {63, "d16"}});
  }
  line.modifier(true, "dim:SQ_RSRC_IMG_{}", dimension.name);
  print_flags(line, bits,
              {{7, "unorm"},
               {14, "glc"},
               {12, "slc"},
               {13, "dlc"},
               {15, "r128"},
               {16, "a16"},
               {53, "tfe"},
               {54, "lwe"},
               {17, "d16"}});
}

std::string export_target_text(unsigned target, bool gfx9) {
  if (target < 8) return fmt::format("mrt{}", target);
  if (target == 8) return "mrtz";
  if (target == 9 && gfx9) return "null";
  if (target >= 12 && target <= (gfx9 ? 15 : 16)) return fmt::format("pos{}", target - 12);
  if (target >= 32 && gfx9) return fmt::format("param{}", target - 32);
  if (target == 20 && !gfx9) return "prim";
  if ((target == 21 || target == 22) && !gfx9) return fmt::format("dual_src_blend{}", target - 21);
  return fmt::format("invalid_target_{}", target);
}

void print_export(Line& line, const Isa& isa, const Instruction& instruction) {
  const u64 bits = instruction.first_two_words();
  const bool compressed = isa.is_gfx9() && bit(bits, 10);
  line.modifier(true, "{}", export_target_text(field(bits, 9, 4), isa.is_gfx9()));
  for (unsigned i = 0; i < 4; ++i) {
    line.operand(bit(bits, i) ? vgprs(field(instruction.words[1] >> (8 * (compressed ? i / 2 : i)), 7, 0)) : "off");
  }
  if (isa.is_gfx9()) return print_flags(line, bits, {{11, "done"}, {10, "compr"}, {12, "vm"}});
  print_flags(line, bits, {{11, "done"}, {13, "row_en"}});
}

void print_lds_direct(Line& line, const Instruction& instruction) {
  const u32 word = instruction.words[0];
  line.operand(vgprs(field(word, 7, 0)));
  if (!bit(word, 20)) line.operand(attribute_text(field(word, 15, 10), field(word, 9, 8)));
  line.modifier(true, "wait_vdst:{}", field(word, 19, 16));
}

void print_gfx11_interpolation(Line& line, const Instruction& instruction) {
  const u64 bits = instruction.first_two_words();
  const Opcode& row = *instruction.opcode;
  const auto vgpr = [&](unsigned number, Type type, unsigned select, bool neg) {
    line.operand(Operand{.kind = Operand::Kind::Vector,
                         .type = type,
                         .dwords = 1,
                         .index = static_cast<u16>(number & 255),
                         .high = bit(bits, 11 + select),
                         .neg = neg});
  };
  vgpr(field(bits, 7, 0), row.result(), 3, false);
  for (unsigned i = 0; i < 3; ++i) vgpr(instruction.words[1] >> (9 * i), row.source(i), i, bit(bits, 61 + i));
  line.modifier(bit(bits, 15), "clamp");
  line.modifier(field(bits, 14, 11) != 0, "op_sel:[{:d},{:d},{:d},{:d}]", bit(bits, 11), bit(bits, 12), bit(bits, 13),
                bit(bits, 14));
  line.modifier(true, "wait_exp:{}", field(bits, 10, 8));
}

void print_gfx9_interpolation(Line& line, const Instruction& instruction) {
  const u32 word = instruction.words[0];
  line.append("_e32");
  line.operand(vgprs(field(word, 25, 18)));
  line.operand(instruction.opcode->source(0) == Type::None ? parameter_text(field(word, 7, 0))
                                                           : vgprs(field(word, 7, 0)));
  line.operand(attribute_text(field(word, 15, 10), field(word, 9, 8)));
}

void print_long_gfx9_interpolation(Line& line, const Isa& isa, const Instruction& instruction) {
  const u64 bits = instruction.first_two_words();
  const Opcode& row = *instruction.opcode;
  Decoding decoding{.isa = isa, .gfx9 = true, .words = instruction.words, .issue = {}};
  const auto source = [&](unsigned position, Type type) {
    Operand operand = decoding.source(field(instruction.words[1] >> (9 * position), 8, 0), type);
    operand.neg = bit(bits, 61 + position);
    operand.abs = bit(bits, 8 + position);
    line.operand(operand);
  };
  if (row.result() == Type::F32) line.append("_e64");
  line.operand(instruction.result);
  row.source(0) == Type::None ? line.operand(parameter_text(field(bits, 49, 41))) : source(1, Type::F32);
  line.operand(attribute_text(field(bits, 37, 32), field(bits, 39, 38)));
  source(2, row.source(2));
  line.modifier(row.result() == Type::F16 && bit(bits, 40), "high");
  line.clamp_and_omod();
}

}  // namespace

std::string graphics_text(const Isa& isa, const Instruction& instruction) {
  Line line(isa, instruction);
  switch (instruction.table) {
    case Table::Mimg: print_image(line, isa, instruction); break;
    case Table::Export: print_export(line, isa, instruction); break;
    case Table::LdsDirect: print_lds_direct(line, instruction); break;
    case Table::Valu: print_long_gfx9_interpolation(line, isa, instruction); break;
    default: isa.is_gfx9() ? print_gfx9_interpolation(line, instruction) : print_gfx11_interpolation(line, instruction);
  }
  return line.text();
}

}  // namespace lanewise::amdgpu
