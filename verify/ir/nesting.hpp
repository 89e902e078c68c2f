// LLVM's parser, verifier and printer recurse on all that nests, and so does the reference. These limits keep them
// within an ordinary stack.
#pragma once

#include <llvm/IR/Module.h>

#include <functional>

namespace lanewise::verify {

/// Throws status 2 for what is too deep even to parse.
void check_nesting_before_parsing(const std::string& bytes, const std::string& name);

/// Throws status 2 if types, constants or metadata nest too deeply, as they can through names and in bitcode.
void check_nesting(const llvm::Module& module, const std::string& name);

/// Runs `action` on a stack that is deep enough to read any file of that size, before `check_nesting` can see it.
void with_stack_for(size_t file_bytes, const std::function<void()>& action);

}  // namespace lanewise::verify
