#include "verify/shell_words.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <optional>
#include <utility>

#include "base/integers.hpp"

namespace lanewise::verify {
namespace {

bool is_in(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

/// Takes the word at the front of `line`.
std::string take_word(std::string_view& line) {
  std::string word;
  std::optional<char> quote;
  for (; !line.empty() && (quote || !is_in(line[0], " \t|&;<>")); line.remove_prefix(1)) {
    if (line[0] == quote) {
      quote.reset();
    } else if (!quote && is_in(line[0], "'\"")) {
      quote = line[0];
    } else {
      if (line[0] == '\\' && line.size() > 1 && (!quote || (quote == '"' && is_in(line[1], "\\\""))))
        line.remove_prefix(1);
      word += line[0];
    }
  }
  return word;
}

}  // namespace

std::string shell_quoted(const std::string& word) {
  const auto is_plain = [](char letter) {
    return static_cast<u8>(letter) < 0x80 && (std::isalnum(letter) != 0 || is_in(letter, "_-+=,./:%@"));
  };
  return !word.empty() && std::ranges::all_of(word, is_plain) ? word
                                                              : "'" + boost::replace_all_copy(word, "'", "'\\''") + "'";
}

std::vector<std::vector<std::string>> shell_commands(std::string_view line) {
  std::vector<std::vector<std::string>> commands(1);
  bool is_output = false;
  while (!line.empty()) {
    if (line[0] == '>' || line.starts_with("&>") || line.starts_with("1>") || line.starts_with("2>")) {
      line.remove_prefix(std::min(line.find_first_not_of(">&", 1), line.size()));
      is_output = true;
    } else if (is_in(line[0], " \t<|&;")) {
      if (is_in(line[0], "|&;") && !commands.back().empty()) commands.emplace_back();
      line.remove_prefix(1);
    } else if (std::string word = take_word(line); !std::exchange(is_output, false)) {
      commands.back().push_back(std::move(word));
    }
  }
  if (commands.back().empty()) commands.pop_back();
  return commands;
}

}  // namespace lanewise::verify
