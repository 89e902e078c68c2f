// PTX leaves the bits of a NaN result open, so the simulator guesses them.
#pragma once

#include "verify/machine/harness.hpp"

namespace lanewise::verify {

/// Whether a float instruction made a float from a NaN. Runs the trial again.
bool passes_nan_on(Harness& harness, const Trial& trial, sim::RunOptions options);

}  // namespace lanewise::verify
