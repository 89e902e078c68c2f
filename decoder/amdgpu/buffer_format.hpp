// The data formats of typed buffer accesses.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "decoder/amdgpu/execution_rules.hpp"

namespace lanewise::amdgpu {

/// In the order of GCN's NUM_FORMAT field.
enum class NumberFormat : u8 { Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Reserved, Float };

struct BufferFormat {
  std::array<u8, 4> widths;  ///< of each component in bits, lowest first; 0 where there is none
  NumberFormat number;

  [[nodiscard]] unsigned bytes() const { return (widths[0] + widths[1] + widths[2] + widths[3]) / 8U; }
};

/// `field` is RDNA's format number, or on GCN the data format with the number format above it.
std::optional<BufferFormat> buffer_format(unsigned field, DescriptorLayout layout);

/// The format operand as LLVM prints it; empty for the default.
std::string buffer_format_text(unsigned field, DescriptorLayout layout);

}  // namespace lanewise::amdgpu
