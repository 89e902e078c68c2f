// The options of `diff`, which the command and the library both take as words.
#pragma once

#include "runtime/job.hpp"
#include "verify/diff.hpp"

namespace lanewise::verify {

constexpr config::Option kLlcOption{"llc", "PROGRAM", "the compiler to check"};
constexpr config::Option kLlcArgumentOption{"llc-arg", "ARG", "pass this to it, as in --llc-arg=-O0; may be repeated",
                                            true};

std::vector<config::Option> diff_command_options();

/// For when files of IR are given. Throws status 2 for options that do not go together.
DiffOptions diff_options(const config::Arguments& arguments);

/// For when none is: runs a launch file with two binaries.
runtime::JobResult compare_binaries(const config::Arguments& arguments);

}  // namespace lanewise::verify
