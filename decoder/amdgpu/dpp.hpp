// The DPP16 patterns: their names and the lanes that they read.
#pragma once

#include <optional>
#include <string>

#include "base/integers.hpp"

namespace lanewise::amdgpu {

bool is_dpp16_control(u32 control, bool gfx9);

std::string dpp16_text(u32 control);

/// The lane that `lane` reads; nothing if that is outside its row or the wave.
std::optional<unsigned> dpp16_source(u32 control, unsigned lane);

}  // namespace lanewise::amdgpu
