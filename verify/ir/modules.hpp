// Reading LLVM modules, and copying parts of them.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Module.h>

namespace lanewise::verify {

bool is_bitcode(std::string_view bytes);

/// `triple` gives the data layout; if it is empty, the file's own does. Throws status 2 for bad IR.
std::unique_ptr<llvm::Module> parse_module(const std::string& bytes, const std::string& name, const std::string& triple,
                                           llvm::LLVMContext& context);

using Needed = llvm::SmallPtrSet<const llvm::Value*, 32>;

/// The functions, and all the constants that they lead to.
Needed needed_by(std::vector<const llvm::Value*> work);

std::unique_ptr<llvm::Module> copy_of(const llvm::Module& module, const Needed& needed);

}  // namespace lanewise::verify
