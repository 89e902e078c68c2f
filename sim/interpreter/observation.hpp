// The steps that show an Op to the observers, or find that none of them needs to see it.
#pragma once

#include "sim/interpreter/step.hpp"
#include "sim/machine/observer.hpp"

namespace lanewise::sim {

/// The step that comes before those of `op`. The caller gives it a site.
Step observation_of(const Op& op, ObservedOps level, const RegisterLayout& layout);

}  // namespace lanewise::sim
