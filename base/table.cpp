#include "base/table.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"

namespace lanewise {
namespace {

char separator_of(std::string_view text) {
  std::array<bool, 256> is_outside_quotes{};
  bool is_quoted = false;
  char previous = ' ';
  for (const char letter : text) {
    is_quoted = is_quoted != (letter == '"');
    // A tab after a separator or at a line's start is only layout.
    const bool is_layout = letter == '\t' && std::string_view(",; \t\r\n").find(previous) != std::string_view::npos;
    if (!is_quoted && !is_layout) is_outside_quotes[static_cast<u8>(letter)] = true;
    previous = letter;
  }
  for (const char separator : {'\t', ';', ','}) {
    if (is_outside_quotes[static_cast<u8>(separator)]) return separator;
  }
  return ' ';
}

void split_row(std::string_view line, char separator, std::vector<std::string>& cells) {
  cells.assign(1, "");
  bool is_quoted = false;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"') {
      // Within quotes, two of them stand for one.
      if (!is_quoted && at > 0 && line[at - 1] == '"') cells.back() += '"';
      is_quoted = !is_quoted;
    } else if (line[at] != separator || is_quoted) {
      cells.back() += line[at];
    } else if (separator != ' ' || !cells.back().empty()) {
      cells.emplace_back();
    }
  }
  if (is_quoted) throw bad_input("a quote is not closed");
  for (std::string& cell : cells) cell = std::string(trimmed(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

}  // namespace

void for_each_row(std::string_view text, const std::function<void(std::span<const std::string>)>& row) {
  text = without_byte_order_mark(text);
  if (text.find('\0') != std::string_view::npos) throw bad_input("this is not UTF-8 text; save it as that");
  const char separator = separator_of(text);
  std::vector<std::string> cells;
  for (u64 line = 1; !text.empty(); ++line) {
    const size_t end =
        std::ranges::find_if(text, [](char letter) { return letter == '\n' || letter == '\r'; }) - text.begin();
    try {
      split_row(text.substr(0, end), separator, cells);
      if (!cells.empty()) row(cells);
    } catch (const Error& error) {
      throw error.at(fmt::format("line {}", line));
    }
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    if (line % 4096 == 0) throw_if_interrupted();
  }
}

}  // namespace lanewise
