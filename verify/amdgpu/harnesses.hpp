// The harnesses for AMD code.
#pragma once

#include "verify/machine/harness.hpp"

namespace lanewise::verify {

std::unique_ptr<Harness> make_amdgpu_kernel_harness(LoadedCode& code, Subject& subject);
/// For shaders too.
std::unique_ptr<Harness> make_amdgpu_function_harness(LoadedCode& code, Subject& subject);

/// Their Harness::instructions.
std::vector<u64> amdgpu_instructions(const LoadedCode& code, const Subject& subject);

}  // namespace lanewise::verify
