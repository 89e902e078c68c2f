// The parts of the table of amdgcn intrinsics.
#pragma once

#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "verify/ir/intrinsics.hpp"

namespace lanewise::verify {

/// Those that are defined as one instruction of the vector ALU.
void add_alu_intrinsics(IntrinsicTable& table);
/// Those that cross lanes.
void add_lane_intrinsics(IntrinsicTable& table);

}  // namespace lanewise::verify
