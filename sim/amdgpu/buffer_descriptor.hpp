// The buffer resource descriptor (V#). alu/buffer_addressing.hpp has its addressing and range checks.
#pragma once

#include <array>

#include "decoder/amdgpu/decode.hpp"

namespace lanewise::sim::amd {

/// A descriptor through which a wave reaches its own scratch memory at `address`.
std::array<u32, 4> scratch_descriptor(u64 address, const amdgpu::Isa& isa);

}  // namespace lanewise::sim::amd
