// Launches a PTX kernel.
#pragma once

#include "sim/ptx/lowering.hpp"
#include "sim/schedule/code_cache.hpp"
#include "sim/schedule/launch_request.hpp"

namespace lanewise::sim::nv {

void run_kernel(const LoadedModule& module, const ptx::Function& kernel, const LaunchRequest& request,
                memory::GlobalMemory& memory, const RunOptions& options, CodeCache& cache, Outcome& outcome);

/// For routines: the text that the running launch has printed.
std::string& printed_by(const WaveContext& context);

}  // namespace lanewise::sim::nv
