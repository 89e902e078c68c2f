// The data formats of typed buffer accesses.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/integers.hpp"

namespace lanewise::amdgpu {

/// In the order of GFX9's NUM_FORMAT field.
enum class NumberFormat : u8 { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Reserved, Float };

struct BufferFormat {
  std::array<u8, 4> widths;  ///< of each component in bits, lowest first; 0 where there is none
  NumberFormat number;

  [[nodiscard]] unsigned bytes() const { return (widths[0] + widths[1] + widths[2] + widths[3]) / 8U; }
};

/// `field` is GFX11's format number, or on GFX9 the data format with the number format above it.
std::optional<BufferFormat> buffer_format(unsigned field, bool gfx9);

/// The format operand as LLVM prints it; empty for the default.
std::string buffer_format_text(unsigned field, bool gfx9);

}  // namespace lanewise::amdgpu
