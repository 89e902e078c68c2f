// `lanewise diff`: compiles files of IR, and checks each of their functions.
#pragma once

#include "config/toolchain.hpp"
#include "verify/check.hpp"

namespace lanewise::verify {

struct DiffOptions {
  std::vector<std::string> files;
  /// If empty, the files' RUN lines say.
  std::string target;
  config::Toolchain toolchain;  ///< its flags go to llc
  std::string earlier_llc;
  std::string opt;
  std::string passes;
  /// Ready-made code, in place of llc's.
  Path code;
  std::vector<std::string> functions;  ///< all, if empty
  CheckOptions check;
  unsigned threads = 1;
  bool is_strict = false;
};

struct DiffResult {
  /// In the order of the files, their builds and their functions.
  std::vector<Verdict> verdicts;
  /// For files that could not be checked at all, if there are several.
  std::vector<Error> errors;
  /// What could not be checked counts against the status.
  bool is_strict = false;

  [[nodiscard]] Status status() const;
};

DiffResult diff(const DiffOptions& options);

class Compiler;
class Source;

/// The same for IR that is in memory, on one thread.
std::vector<Verdict> check_functions(const std::shared_ptr<const Source>& source,
                                     const std::vector<std::string>& functions, const Build& build,
                                     const Compiler& compiler, const CheckOptions& options);

}  // namespace lanewise::verify
