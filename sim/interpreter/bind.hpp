// Ops to steps.
#pragma once

#include "sim/interpreter/handlers.hpp"

namespace lanewise::sim {

/// Fills in the steps, sites and edges of a block whose Ops are in place.
void bind(BoundBlock& bound, const RegisterLayout& layout, const HandlerSet& handlers);

/// Steps expect this in a wave's registers.
void prepare_registers(u8* registers, const RegisterLayout& layout);

}  // namespace lanewise::sim
