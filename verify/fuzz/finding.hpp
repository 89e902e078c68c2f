// A miscompile or a failure of the compiler, as a small file of IR with comments at its top.
#pragma once

#include <set>

#include "base/file.hpp"
#include "verify/verdict.hpp"

namespace lanewise::verify::fuzz {

struct Finding {
  /// What findings are grouped by, such as "AMDGPU GlobalISel: fneg select".
  std::string cause;
  bool is_miscompile = true;
  std::string function;
  std::set<std::string> operations;
  u64 instructions = 0;
  std::string text;

  /// Names its file.
  [[nodiscard]] std::string id() const;
  /// The compiler gave an orderly error message, and did not crash or hang.
  [[nodiscard]] bool is_refusal() const;
};

/// Fills in `text`, from the IR and the rest.
void write_text(Finding& finding, const Verdict& verdict, const std::string& blamed_pass, const std::string& ir);

/// Throws status 2 if it is no finding.
Finding read_finding(const Path& path);

/// "AMDGPU", "AMDGPU GlobalISel" or "NVPTX", with which a cause starts.
std::string back_end_of(const Build& build);

}  // namespace lanewise::verify::fuzz
