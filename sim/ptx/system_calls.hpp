// The functions that the CUDA driver gives to every module.
#pragma once

#include "sim/ir/op.hpp"

namespace lanewise::sim::nv {

/// Null if there is none of that name. Its Op has the frame's address as its source, and the offset of the
/// arguments as its immediate.
Routine system_call(std::string_view name);

}  // namespace lanewise::sim::nv
