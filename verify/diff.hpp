// `lanewise diff`: compiles files of IR, and checks each of their functions.
#pragma once

#include "toolchain/toolchain.hpp"
#include "verify/check.hpp"

namespace lanewise::verify {

struct IrFile;

struct DiffOptions {
  std::vector<std::string> files;
  /// If empty, the files' RUN lines say.
  std::string target;
  toolchain::Toolchain toolchain;  ///< its flags go to llc
  std::string earlier_llc;
  std::string opt;
  std::string passes;
  /// Ready-made code, in place of llc's.
  Path code;
  std::vector<std::string> functions;  ///< all, if empty
  CheckOptions check;
  unsigned threads = 1;
  bool is_strict = false;

  /// The code is IR, for llc to compile.
  [[nodiscard]] bool has_ir_as_code() const;
  [[nodiscard]] bool runs_llc() const { return code.empty() || !earlier_llc.empty() || has_ir_as_code(); }
};

struct DiffResult {
  /// In the order of the files, their builds and their functions.
  std::vector<Verdict> verdicts;
  /// For what has no verdict: a RUN line, one of several files, or a function that none of them has.
  std::vector<Error> errors;
  /// What could not be checked counts against the status.
  bool is_strict = false;

  [[nodiscard]] Status status() const;
};

DiffResult diff(const DiffOptions& options);

/// For a file that has been read already, in place of those in the options.
DiffResult diff(const IrFile& file, const DiffOptions& options);

}  // namespace lanewise::verify
