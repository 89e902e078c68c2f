// Makes a trial that fails simpler.
#pragma once

#include "verify/judge.hpp"

namespace lanewise::verify {

/// Leaves fewer threads and plainer values, and the mismatch that they give.
void shrink(const Subject& subject, Judge& judge, Trial& trial, Mismatch& mismatch);

}  // namespace lanewise::verify
