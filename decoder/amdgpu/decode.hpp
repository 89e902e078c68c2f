// Machine code to instructions.
#pragma once

#include <optional>
#include <span>

#include "decoder/amdgpu/instruction.hpp"

namespace lanewise::amdgpu {

/// What an encoding's meaning depends on.
struct Isa {
  const Target* target = nullptr;
  unsigned wave_size = 32;

  [[nodiscard]] bool is_gfx9() const { return target->is_gfx9(); }
};

/// Decodes the instruction at the start of `bytes`. Gives nothing if it is illegal or cut short.
/// As on hardware, fields that the opcode does not use are ignored.
std::optional<Issue> decode(const Isa& isa, std::span<const u8> bytes);

}  // namespace lanewise::amdgpu
