// Registers whose number is only known at run time.
#pragma once

#include "sim/amdgpu/lowering.hpp"

namespace lanewise::sim::amd {

/// A copy of the register `index` places above `base`. One out of range reads as register 0.
Slot read_indexed(Lowering& lowering, const Slot& base, const Slot& index);

/// A write out of range is dropped.
void write_indexed(Lowering& lowering, const Slot& base, const Slot& index, const Slot& value, const Slot& mask);

/// What M0 adds to the source or the destination of a movrel or swaprel instruction.
Slot relative_index(Lowering& lowering, const Opcode& row, isa::RelativeOperands which);

}  // namespace lanewise::sim::amd
