// A module that functions are added to, and the compiler that judges them.
#pragma once

#include <llvm/IR/Module.h>

#include <set>
#include <span>

#include "verify/check.hpp"
#include "verify/compiler.hpp"

namespace lanewise::verify::fuzz {

class TestModule {
 public:
  /// With no `text` the module starts empty. Throws status 2 for bad IR.
  TestModule(const Compiler& compiler, Build its_build, const std::string& text = "", const std::string& name = "");

  /// These functions and what they need, in syntax that the compiler reads.
  [[nodiscard]] std::string text_of(std::span<llvm::Function* const> functions) const;

  /// In one run of the compiler, unless that fails.
  [[nodiscard]] std::vector<Verdict> judge(std::span<llvm::Function* const> functions, const Build& how,
                                           const CheckOptions& options) const;

  const Compiler& compiler;
  Build build;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  /// Names must not collide, since LLVM would add a dot, which PTX does not allow.
  u64 names_given = 0;
};

/// The names of its instructions and intrinsics, but for those that only move values about.
std::set<std::string> operations_in(const llvm::Function& function);

}  // namespace lanewise::verify::fuzz
