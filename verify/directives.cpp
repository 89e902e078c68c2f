#include "verify/directives.hpp"

#include <llvm/ADT/STLExtras.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "verify/build.hpp"
#include "verify/shell_words.hpp"

namespace lanewise::verify {
namespace {

using Words = std::vector<std::string>;

/// Calls `action` with each line and its number, until it gives false. LLVM ends a line at LF, CR or both.
void for_each_line(std::string_view text, const std::function<bool(std::string_view, u64)>& action) {
  for (u64 number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    if (!action(line, number)) return;
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  }
}

/// Without its semicolons and spaces; empty if the line is no comment.
std::string_view comment_on(std::string_view line) {
  line = trimmed(line);
  return line.starts_with(';') ? line.substr(std::min(line.find_first_not_of("; \t"), line.size())) : "";
}

bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  return llvm::any_of(split(name, '-'), [&](std::string_view word) { return llvm::is_contained(words, word); });
}

/// The code is the same with it and without it.
bool only_reports(std::string_view flag) {
  const auto [name, value] = parts_of_flag(flag);
  if (name == "filetype") return value != "obj";
  return llvm::is_contained<std::string_view>({"o", "asm-verbose", "debug", "debug-only", "debug-pass"}, name) ||
         has_word(name, {"dot", "dump", "output", "print", "remarks", "show", "stats", "view"}) ||
         name.starts_with("time-");
}

/// Takes the file as `%s`, which is all that lit substitutes that is known here.
std::string obstacle_in(const Words& command, Words& flags) {
  for (const std::string& word : joined_flags({command.begin() + 1, command.end()})) {
    if (word == "%s" || word == "-" || (word.starts_with('-') && only_reports(word))) continue;
    if (!word.starts_with('-') || boost::replace_all_copy(word, "%%", "").find('%') != std::string::npos)
      return fmt::format("only lit knows what {} stands for", word);
    flags.push_back(boost::replace_all_copy(word, "%%", "%"));
  }
  return llvm::is_contained(command, "%s") ? "" : "llc does not read the file itself";
}

void add_run_lines(std::string_view text, u64 number, std::vector<RunLine>& lines) {
  for (const Words& command : shell_commands(text)) {
    const auto llc = std::ranges::find(command, "llc");
    // The lines under lit's %if repeat a plain one, for another tool to read the code.
    if (llc == command.end() || command[0] == "not" || command[0] == "%if" || llvm::any_of(command, emits_no_code))
      continue;
    RunLine& line = lines.emplace_back(RunLine{.number = number});
    line.obstacle = llc == command.begin() ? obstacle_in(command, line.flags) : fmt::format("{} runs llc", command[0]);
  }
}

}  // namespace

std::vector<RunLine> run_lines_in(std::string_view text) {
  constexpr std::string_view kLead = "RUN:";
  std::vector<RunLine> lines;
  std::string command;
  u64 first = 0;
  for_each_line(text, [&](std::string_view line, u64 number) {
    const size_t start = line.find(kLead);
    if (start == std::string_view::npos || line.find(';') > start ||
        std::isalnum(static_cast<u8>(line[start - 1])) != 0)
      return comment_on(line) != "END.";
    if (command.empty()) first = number;
    command += trimmed(line.substr(start + kLead.size()));
    if (command.ends_with('\\')) {
      command.back() = ' ';
    } else {
      add_run_lines(std::exchange(command, ""), first, lines);
    }
    return true;
  });
  add_run_lines(command, first, lines);
  return lines;
}

std::vector<std::string_view> commented_values(std::string_view text, std::string_view key) {
  const std::string lead = fmt::format("{}:", key);
  std::vector<std::string_view> values;
  if (text.find(lead) == std::string_view::npos) return values;
  for_each_line(text, [&](std::string_view line, u64 /*number*/) {
    if (const std::string_view comment = comment_on(line); comment.starts_with(lead))
      values.push_back(trimmed(comment.substr(lead.size())));
    return true;
  });
  return values;
}

std::string_view commented_value(std::string_view text, std::string_view key) {
  const std::vector<std::string_view> values = commented_values(text, key);
  return values.empty() ? "" : values[0];
}

std::vector<std::string> finding_flags(std::string_view text) {
  Words flags;
  for (const std::string_view value : commented_values(text, "LANEWISE-ARGS")) {
    for (const Words& words : shell_commands(value)) llvm::append_range(flags, joined_flags(words));
  }
  std::erase_if(flags, only_reports);
  return flags;
}

std::vector<std::string> joined_flags(const std::vector<std::string>& words) {
  Words flags;
  bool lacks_value = false;
  for (const std::string& word : words) {
    // A list of features may start with a minus.
    if (lacks_value && word != "%s" && (!word.starts_with('-') || parts_of_flag(flags.back()).first == "mattr")) {
      flags.back() += "=" + word;
    } else {
      flags.push_back(word);
    }
    lacks_value = flags.back().size() > 1 && flags.back()[0] == '-' && flags.back().find('=') == std::string::npos;
  }
  return flags;
}

bool emits_no_code(std::string_view flag) {
  const auto [name, value] = parts_of_flag(flag);
  return flag.starts_with('-') &&
         (name.starts_with("stop-") || name.starts_with("start-") || (name == "x" && value != "ir") ||
          llvm::is_contained<std::string_view>({"run-pass", "passes", "print-pipeline-passes", "help", "version"},
                                               name));
}

bool is_safe_flag(std::string_view flag) {
  const auto [name, value] = parts_of_flag(flag);
  // The last word of its name says what its value is, as in -fs-profile-file.
  const bool names_file = llvm::is_contained<std::string_view>(
      {"I", "dir", "directory", "export", "file", "load", "path", "plugin", "profile", "replay"},
      split(name, '-').back());
  return flag.starts_with('-') && !name.empty() && !names_file && value.find_first_of("/@") == std::string_view::npos;
}

}  // namespace lanewise::verify
