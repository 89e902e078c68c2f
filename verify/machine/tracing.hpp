// What the machine did on the way: the values that each thread had, and the instructions behind a result.
#pragma once

#include "verify/machine/harness.hpp"

namespace lanewise::verify {

/// For each thread, the operands of all that it computed, also by halves. Runs the trial again.
std::vector<std::vector<u64>> values_seen(Harness& harness, const Trial& trial, sim::RunOptions options);

/// The last instructions that a thread's output depends on, in the order in which they ran. Runs the trial again.
std::vector<std::string> instructions_behind(Harness& harness, const Trial& trial, sim::RunOptions options,
                                             const Address& output);

}  // namespace lanewise::verify
