// Checks one function's machine code against its IR.
#pragma once

#include "config/launch_file.hpp"
#include "verify/verdict.hpp"

namespace lanewise::verify {

class LoadedCode;
struct Subject;

struct CheckOptions {
  u64 seed = 0;
  double effort = 1;
  /// Either of these stands in for the generated inputs.
  std::vector<std::string> inputs;
  std::optional<config::LaunchFile> launch;
  /// So many inputs, in place of what the effort allows.
  std::optional<u64> count;
  /// An input to try first, as far as it fits the function.
  std::string hint;
  /// If this is there and says so, functions that are still to be compiled are skipped.
  std::function<bool()> stops;
};

/// Fills in the verdict. Throws status 2 for the user's own inputs, and status 4 for what is not modelled.
void check(Subject& subject, LoadedCode& code, const CheckOptions& options, Verdict& verdict);

}  // namespace lanewise::verify
