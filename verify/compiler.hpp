// The compiler under test, which runs as a subprocess so that any version will do.
#pragma once

#include "verify/machine/loaded_code.hpp"

namespace lanewise::verify {

class Compiler {
 public:
  /// `passes` is a pipeline for `opt` to run first, if it is not empty. Throws status 2 if llc does not run.
  Compiler(std::string llc, std::string opt, std::string passes, u64 seconds = 60);

  /// With what is known of the compiler filled in.
  [[nodiscard]] Build complete(Build build) const;

  /// `name` stands for the IR in messages. Throws status 2 if the compiler fails, and 4 if its output cannot be read.
  [[nodiscard]] Compiled compile(const std::string& ir, const std::string& name, const Build& build) const;

 private:
  std::string llc_;
  std::string opt_;
  std::string passes_;
  u64 seconds_;  ///< that a run on a small file may take
  unsigned version_ = 0;
};

}  // namespace lanewise::verify
