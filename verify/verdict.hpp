// What `lanewise diff` says of a function.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "verify/build.hpp"

namespace lanewise::verify {

struct InputValue {
  std::string name;
  std::optional<u32> lane;  ///< if it is that lane's own
  std::string bits;
  std::string value;
};

struct Counterexample {
  std::vector<InputValue> input;
  std::string output;  ///< such as "result[1]" or "out+8"; empty if the code broke a rule
  std::optional<u32> lane;
  std::string allowed;
  std::string got;
  std::vector<std::string> instructions;
  /// The value of --input that gives it again; empty for a launch file's.
  std::string replay;
};

struct Verdict {
  enum class Kind : u8 { Agrees, Miscompiled, Skipped, CompilerFailed };
  /// A hang counts as a crash.
  enum class Crash : u8 { None, Alone, AmongOthers };

  std::string file;
  std::string name;
  Build build;
  Kind kind = Kind::Skipped;
  std::string reason;
  u64 judged = 0;
  u64 discarded = 0;
  u64 undecided = 0;
  bool is_exhaustive = false;
  u64 instructions_run = 0;
  u64 instructions = 0;
  /// The approximate and disputed instructions that ran.
  std::vector<std::string> rests_on;
  std::optional<Counterexample> counterexample;
  /// With the earlier compiler, if one was given.
  std::optional<Kind> before;
  std::string reason_before;
  /// Of the compiler. One that fails with an orderly error message has not crashed.
  Crash crash = Crash::None;
  /// They do not change the verdict.
  std::vector<std::string> warnings;

  /// Whether --strict lets it pass.
  [[nodiscard]] bool is_right() const { return kind == Kind::Agrees && before != Kind::Skipped; }
  /// Whether it makes the exit status 1.
  [[nodiscard]] bool is_failure() const {
    return kind == Kind::Miscompiled || crash != Crash::None ||
           (kind == Kind::CompilerFailed && before == Kind::Agrees);
  }
};

}  // namespace lanewise::verify
