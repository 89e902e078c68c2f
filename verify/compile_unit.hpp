// Compiles some functions of a file in one run of the compiler, and checks each.
#pragma once

#include "verify/check.hpp"
#include "verify/compiler.hpp"
#include "verify/ir/source.hpp"

namespace lanewise::verify {

struct CompileUnit {
  /// What the compiler is given.
  enum class Extent : u8 {
    Functions,     ///< these functions and what they need
    File,          ///< the file as it is, all of whose functions these are
    FileAndOthers  ///< the same, but it has other functions too
  };

  const Source& source;
  /// They have their names and their build, which is the same in all. `check_unit` fills in the rest.
  std::span<Verdict> verdicts;
  Extent extent = Extent::Functions;
};

/// If the compiler gives no code, the functions are tried in smaller units, until each has a verdict of its own.
void check_unit(const CompileUnit& unit, const Compiler& compiler, const CheckOptions& options, unsigned threads);

/// For code that is ready-made.
void check_unit(const CompileUnit& unit, const Compiled& compiled, const CheckOptions& options, unsigned threads);

}  // namespace lanewise::verify
