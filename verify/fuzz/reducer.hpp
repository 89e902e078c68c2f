// Makes a miscompiled function small. Each run of the compiler tries many candidates, and the reference rejects any
// that is wrong only on inputs for which it is not defined.
#pragma once

#include "verify/fuzz/finding.hpp"
#include "verify/fuzz/test_module.hpp"

namespace lanewise::verify::fuzz {

class Reducer {
 public:
  /// `stops` is asked between runs of the compiler.
  Reducer(TestModule& test_module, llvm::Function& function, Verdict verdict, std::function<bool()> stops);

  /// Whether the function is still wrong in the test module, which prints it anew without the rest of its file.
  [[nodiscard]] bool is_reproduced() const;

  /// Cuts the function down to one wrong result, which is most of the way and costs little.
  void slice() { shrink(true); }
  [[nodiscard]] const llvm::Function& function() const { return *function_; }

  /// The first `fixed_flags` of the build's flags are the user's, and stay.
  Finding finish(size_t fixed_flags);

 private:
  bool shrink(bool keeps_only);
  bool accept_any(std::span<llvm::Function* const> candidates);
  [[nodiscard]] std::vector<Verdict> judge(std::span<llvm::Function* const> functions, const Build& build) const;
  [[nodiscard]] bool is_same_bug(const Verdict& verdict) const;
  [[nodiscard]] Build with_passes(u64 count) const;
  [[nodiscard]] bool is_right_with_passes(llvm::Function* function, u64 count) const;
  void drop_flags(size_t fixed_flags);
  [[nodiscard]] std::string blame() const;

  TestModule& test_module_;
  llvm::Function* function_;
  Verdict verdict_;
  std::function<bool()> stops_;
  /// It is right when every pass that can be skipped is, and a candidate that is not shows another bug.
  bool needs_optional_pass_ = false;
};

/// The compiler's message, without what differs from one function to the next.
std::string cause_of_failure(const Verdict& verdict);

}  // namespace lanewise::verify::fuzz
