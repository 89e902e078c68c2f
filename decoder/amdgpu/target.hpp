// The AMD processors that are modelled.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/integers.hpp"

namespace lanewise::amdgpu {

enum class Generation : u8 { Gfx11, Gfx9 };

/// Groups of opcodes that only some processors of a generation have.
enum class Feature : u8 { None, MadMix, DeepLearning, ScalarFloat };

/// Where the manuals give one instruction different meanings.
struct Rules {
  /// How many scalar registers, from s0, an index can reach.
  u8 indexed_scalars;
  bool s_max_sets_scc_on_tie = false;
  /// Which data a two-address LDS store leaves when its offsets are equal.
  u8 data_at_equal_offsets;
};

struct Target {
  std::string_view name;
  Generation generation;
  Feature feature;
  u8 elf_machine;  ///< EF_AMDGPU_MACH
  Rules rules;

  [[nodiscard]] bool is_gfx9() const { return generation == Generation::Gfx9; }
  [[nodiscard]] unsigned default_wave_size() const { return is_gfx9() ? 64 : 32; }
};

std::span<const Target> all_targets();

/// The processor in a target ID such as "GFX906:xnack-", in lower case.
std::string processor_of(std::string_view target_id);

/// Throws status 4 for a GPU that is not modelled, and status 2 for a name that is no GPU's.
const Target& find_target(std::string_view target_id);

}  // namespace lanewise::amdgpu
