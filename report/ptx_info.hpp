// What a PTX module holds.
#pragma once

#include "decoder/code.hpp"

namespace lanewise::report {

/// Its kernels, in the terms that an AMD code object's metadata has for them. PTX has no register counts.
std::vector<amdgpu::Kernel> kernels_of(const ptx::Module& module);

}  // namespace lanewise::report
