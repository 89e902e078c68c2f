// Ops to steps.
#pragma once

#include "sim/interpreter/handlers.hpp"

namespace lanewise::sim {

/// Fills in the steps, sites and edges of a block whose Ops are in place. `checked` adds the steps that its checks
/// need.
void bind(BoundBlock& bound, const RegisterLayout& layout, const HandlerSet& handlers,
          const Program* checked = nullptr);

/// Steps expect this in a wave's registers.
void prepare_registers(u8* registers, const RegisterLayout& layout);

}  // namespace lanewise::sim
