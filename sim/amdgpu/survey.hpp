// What a kernel's code may do, found by reading it before it runs.
#pragma once

#include "decoder/amdgpu/code_object.hpp"
#include "sim/amdgpu/registers.hpp"

namespace lanewise::sim::amd {

struct Survey {
  bool communicates = false;
  bool swaps_in_global_memory = false;
  /// False only if every way from an LDS store to a barrier passes a wait for all of them.
  bool may_leave_stores_at_barrier = false;
};

/// Looks at the kernel's own code, and at all the code if the kernel can leave it.
Survey survey(const isa::CodeObject& object, const isa::Kernel& kernel);

}  // namespace lanewise::sim::amd
