// Machine code to instructions.
#pragma once

#include <optional>
#include <span>

#include "decoder/amdgpu/execution_rules.hpp"
#include "decoder/amdgpu/generation.hpp"
#include "decoder/amdgpu/instruction.hpp"
#include "decoder/amdgpu/target.hpp"

namespace lanewise::amdgpu {

/// What an encoding's meaning depends on.
struct Isa {
  const Gpu* target = nullptr;
  unsigned wave_size = 32;

  [[nodiscard]] const Generation& generation() const { return *target->generation; }
};

/// Decodes the instruction at the start of `bytes`. Gives nothing if it is illegal or cut short.
/// As on hardware, fields that the opcode does not use are ignored.
std::optional<Issue> decode(const Isa& isa, std::span<const u8> bytes);

}  // namespace lanewise::amdgpu
