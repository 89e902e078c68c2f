// Ops to steps.
#pragma once

#include "sim/interpreter/handlers.hpp"
#include "sim/machine/observer.hpp"

namespace lanewise::sim {

/// The steps that a block needs for its checks.
struct BoundChecks {
  ObservedOps observed = ObservedOps::Nothing;
  bool tracks_scoreboard = false;
};

/// Fills in the steps, sites and edges of a block whose Ops are in place.
void bind(BoundBlock& bound, const RegisterLayout& layout, const HandlerSet& handlers, BoundChecks checks = {});

/// Steps expect this in a wave's registers.
void prepare_registers(u8* registers, const RegisterLayout& layout);

}  // namespace lanewise::sim
