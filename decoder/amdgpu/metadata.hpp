// The MessagePack note of a code object.
#pragma once

#include "decoder/amdgpu/code_object.hpp"

namespace lanewise::amdgpu {

/// Adds what the note says to the kernels of `object`, which were found by their descriptors.
void read_metadata(std::span<const u8> note, CodeObject& object);

}  // namespace lanewise::amdgpu
