// Converts one component of a formatted buffer access between memory and a register.
#pragma once

#include "decoder/amdgpu/buffer_format.hpp"

namespace lanewise::sim::amd {

/// `width` is the component's in memory. In a register it has 32 bits, or 16 if `half`.
u32 decode_component(u32 bits, unsigned width, amdgpu::NumberFormat number, bool half);
u32 encode_component(u32 value, unsigned width, amdgpu::NumberFormat number, bool half);

}  // namespace lanewise::sim::amd
