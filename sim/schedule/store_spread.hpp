// Finds out, before a kernel runs, whether its workgroups plainly store to different places.
#pragma once

#include "sim/machine/program.hpp"

namespace lanewise::sim {

/// A bit for each axis of the grid along which every store of up to 8 bytes moves its address by a constant step.
/// That is so in most kernels, and then workgroups do not share a place unless the step is shorter than their stores.
u8 axes_that_spread_stores(const Program& program);

}  // namespace lanewise::sim
