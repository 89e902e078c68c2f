// Runs a kernel of a loaded code object.
#pragma once

#include "runtime/device.hpp"

namespace lanewise::sim::amd {

void run_kernel(const Module& module, const amdgpu::Kernel& kernel, const LaunchRequest& request,
                memory::GlobalMemory& memory, const RunOptions& options, KernelCache& cache, Outcome& outcome);

}  // namespace lanewise::sim::amd
