// The harnesses for PTX.
#pragma once

#include "verify/machine/harness.hpp"

namespace lanewise::verify {

std::unique_ptr<Harness> make_nvptx_kernel_harness(LoadedCode& code, Subject& subject);
std::unique_ptr<Harness> make_nvptx_function_harness(LoadedCode& code, Subject& subject);

/// Their Harness::instructions.
std::vector<u64> ptx_instructions(const ptx::Module& module, const ptx::Function& function);

}  // namespace lanewise::verify
