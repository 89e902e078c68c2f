// Machine code with no code object, as a mock driver hands it over.
#pragma once

#include "sim/schedule/launch_request.hpp"

namespace lanewise::sim::amd {

struct BareKernel {
  /// From the entry point on. It runs at its host address, so that it finds the constants beside it.
  std::span<const u8> code;
  u32 resource2 = 0;
  u32 scratch_bytes = 0;
};

/// It runs in the modes that compilers ask for by default: IEEE, with denormals kept.
void run_bare_kernel(const BareKernel& bare, std::string_view target, const LaunchRequest& request,
                     memory::GlobalMemory& memory, const RunOptions& options, Outcome& outcome);

}  // namespace lanewise::sim::amd
