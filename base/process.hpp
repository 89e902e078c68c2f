// Runs another program, with no shell.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/integers.hpp"

namespace lanewise {

struct Finished {
  std::string failure;  ///< "failed", "crashed" or "ran too long"; empty after a success
  std::string printed;  ///< on standard output and standard error
  int signal = 0;       ///< that ended it, if one did
};

/// Throws status 2 if it cannot be started, and Interrupted if the job is, which kills it.
Finished run_program(std::vector<std::string> command, std::optional<u64> cpu_seconds = {});

}  // namespace lanewise
