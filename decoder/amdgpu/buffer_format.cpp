#include "decoder/amdgpu/buffer_format.hpp"

#include <fmt/core.h>

#include <string_view>

namespace lanewise::amdgpu {
namespace {

struct Layout {
  std::string_view name;  ///< lists the highest component first
  std::array<u8, 4> widths;
  u8 gfx11_numbers;  ///< a bit for each NumberFormat that GFX11 has
};

// In the order of GFX9's DATA_FORMAT field. GFX11 numbers the pairs that it has in the same order, from 1.
constexpr auto kLayouts = std::to_array<Layout>({
    {"INVALID", {}, 0},
    {"8", {8}, 0x3f},
    {"16", {16}, 0xbf},
    {"8_8", {8, 8}, 0x3f},
    {"32", {32}, 0xb0},
    {"16_16", {16, 16}, 0xbf},
    {"10_11_11", {11, 11, 10}, 0x80},
    {"11_11_10", {10, 11, 11}, 0x80},
    {"10_10_10_2", {2, 10, 10, 10}, 0x33},
    {"2_10_10_10", {10, 10, 10, 2}, 0x3f},
    {"8_8_8_8", {8, 8, 8, 8}, 0x3f},
    {"32_32", {32, 32}, 0xb0},
    {"16_16_16_16", {16, 16, 16, 16}, 0xbf},
    {"32_32_32", {32, 32, 32}, 0xb0},
    {"32_32_32_32", {32, 32, 32, 32}, 0xb0},
    {"RESERVED_15", {}, 0},
});

constexpr std::array<std::string_view, 8> kNumberNames{"UNORM", "SNORM", "USCALED",    "SSCALED",
                                                       "UINT",  "SINT",  "RESERVED_6", "FLOAT"};

/// The GFX9 field that means the same as a GFX11 format number.
std::optional<unsigned> gfx9_field(unsigned format) {
  unsigned next = 1;
  for (unsigned layout = 0; layout < kLayouts.size(); ++layout) {
    for (unsigned number = 0; number < kNumberNames.size(); ++number) {
      if (bit(kLayouts[layout].gfx11_numbers, number) && next++ == format) return layout | (number << 4);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<BufferFormat> buffer_format(unsigned field, bool gfx9) {
  const std::optional<unsigned> parts = gfx9 ? field : gfx9_field(field);
  if (!parts) return std::nullopt;
  const BufferFormat format{.widths = kLayouts[*parts & 15].widths, .number = static_cast<NumberFormat>(*parts >> 4)};
  if (format.bytes() == 0 || format.number == NumberFormat::Reserved) return std::nullopt;
  return format;
}

std::string buffer_format_text(unsigned field, bool gfx9) {
  if (field == 1) return "";
  if (gfx9) {
    const std::string data = (field & 15) == 1 ? "" : fmt::format("BUF_DATA_FORMAT_{}", kLayouts[field & 15].name);
    const std::string number = field < 16 ? "" : fmt::format("BUF_NUM_FORMAT_{}", kNumberNames[field >> 4]);
    return fmt::format(" format:[{}{}{}]", data, data.empty() || number.empty() ? "" : ",", number);
  }
  if (field == 0) return " format:[BUF_FMT_INVALID]";
  const std::optional<unsigned> parts = gfx9_field(field);
  if (!parts) return fmt::format(" format:{}", field);
  return fmt::format(" format:[BUF_FMT_{}_{}]", kLayouts[*parts & 15].name, kNumberNames[*parts >> 4]);
}

}  // namespace lanewise::amdgpu
