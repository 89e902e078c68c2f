// The compiler under test, which runs as a subprocess so that any version will do.
#pragma once

#include "toolchain/llvm_tools.hpp"
#include "verify/machine/loaded_code.hpp"

namespace lanewise::verify {

using toolchain::NoCode;

struct CompilerOptions {
  std::string llc;
  /// Assembles llc's text, if llc cannot write an object itself.
  std::string llvm_mc;
  std::string opt;
  /// A pipeline for `opt` to run first, if it is not empty.
  std::string passes;
  /// The flags that the user gave. It is an Error, and no NoCode, if llc does not know one.
  std::vector<std::string> required_flags;
  /// Of CPU time, that a run on a small file may take.
  u64 seconds = 60;
};

class Compiler {
 public:
  /// Throws status 2 if llc does not run, or opt does not know the passes.
  explicit Compiler(CompilerOptions options);

  /// With what is known of the compiler filled in.
  [[nodiscard]] Build complete(Build build) const;

  /// `name` stands for the IR in messages. These two throw NoCode.
  [[nodiscard]] Compiled compile(const std::string& ir, const std::string& name, const Build& build) const;
  /// The machine IR just after instruction selection.
  [[nodiscard]] std::string select_instructions(const std::string& ir, const std::string& name,
                                                const Build& build) const;

  /// A hash of llc's executable, of any that it starts, and of the libraries and plugins that they load.
  [[nodiscard]] u64 hash_of_files() const;

 private:
  class Workspace;

  CompilerOptions options_;
  unsigned version_ = 0;
};

}  // namespace lanewise::verify
