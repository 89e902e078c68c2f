// What the comments of a file of IR ask for: lit's RUN lines, and a finding's fields.
#pragma once

#include <string>
#include <vector>

#include "base/integers.hpp"

namespace lanewise::verify {

/// A RUN line on which llc is to emit code.
struct RunLine {
  u64 number = 0;  ///< of its first line in the file
  /// As `joined_flags` gives them, without those that only say what llc prints.
  std::vector<std::string> flags;
  /// Why it cannot be followed; empty if it can.
  std::string obstacle;
};

std::vector<RunLine> run_lines_in(std::string_view text);

/// What follows "; KEY:" on each line that starts so.
std::vector<std::string_view> commented_values(std::string_view text, std::string_view key);
/// The first of those; empty if there is none.
std::string_view commented_value(std::string_view text, std::string_view key);

/// The flags of a finding's LANEWISE-ARGS, in the same form as a RUN line's.
std::vector<std::string> finding_flags(std::string_view text);

/// Makes one word of a flag and the value after it, as in "-mcpu=gfx900". Other words stay as they are.
std::vector<std::string> joined_flags(const std::vector<std::string>& words);

/// Whether llc emits no code for a file of IR with this flag.
bool emits_no_code(std::string_view flag);

/// Whether a file may ask for it. A file must not be able to make its compiler load or write others.
bool is_safe_flag(std::string_view flag);

}  // namespace lanewise::verify
