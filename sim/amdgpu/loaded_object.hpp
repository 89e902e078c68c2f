// A code object in a device's memory.
#pragma once

#include <any>

#include "decoder/code.hpp"

namespace lanewise::sim {

struct LoadedObject {
  amdgpu::CodeObject object;
  u64 base = 0;
  /// What its kernels share of their analysis, made when one first needs it.
  mutable std::any analysis{};
};

}  // namespace lanewise::sim
