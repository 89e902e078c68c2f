// The AMD processors that are modelled.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "decoder/amdgpu/execution_rules.hpp"

namespace lanewise::amdgpu {

enum class Generation : u8 { Gfx11, Gfx9 };

/// Groups of opcodes that only some processors of a generation have.
enum class Feature : u8 { None, MadMix, DeepLearning, ScalarFloat };

struct Target {
  std::string_view name;
  Generation generation;
  Feature feature;
  u8 elf_machine;  ///< EF_AMDGPU_MACH
  const ExecutionRules* execution;

  [[nodiscard]] bool is_gfx9() const { return generation == Generation::Gfx9; }
  [[nodiscard]] unsigned default_wave_size() const { return is_gfx9() ? 64 : 32; }
};

std::span<const Target> all_targets();

/// The processor in a target ID such as "GFX906:xnack-", in lower case.
std::string processor_of(std::string_view target_id);

/// Throws status 4 for a GPU that is not modelled, and status 2 for a name that is no GPU's.
const Target& find_target(std::string_view target_id);

}  // namespace lanewise::amdgpu
