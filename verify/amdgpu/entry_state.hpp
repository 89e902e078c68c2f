// What is in the user SGPRs when a kernel of the bare amdgcn triple starts. Its object records only their number, and
// each release of LLVM has its own rule for which pointers it passes.
#pragma once

#include "verify/machine/loaded_code.hpp"
#include "verify/subject.hpp"

namespace lanewise::verify {

/// Whether the subject is such a kernel.
bool is_bare_kernel(const LoadedCode& code, const Subject& subject);

/// Its descriptor, with `code.user_sgprs` or else those that LLVM 22 would pass. Throws status 4 for another triple.
amdgpu::Kernel bare_kernel(const LoadedCode& code, const Subject& subject);

/// For each function, from the `argumentInfo` of LLVM's machine IR.
std::map<std::string, UserSgprs> user_sgprs_in_mir(const std::string& mir);

/// For ready-made code: all that have the number of registers that the object asks for.
std::vector<UserSgprs> possible_user_sgprs(const LoadedCode& code, const Subject& subject);

}  // namespace lanewise::verify
