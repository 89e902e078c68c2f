#include "verify/names.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

namespace lanewise::verify {

std::string quoted_name(std::string_view name) {
  const auto is_plain = [](char each) { return llvm::isAlnum(each) || llvm::StringRef("_.$-").contains(each); };
  if (!name.empty() && !llvm::isDigit(name[0]) && name[0] != '-' && llvm::all_of(name, is_plain))
    return std::string(name);
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::printEscapedString(name, stream);
  return '"' + text + '"';
}

std::optional<std::string> unquoted_name(std::string_view text) {
  llvm::StringRef rest = text;
  const bool is_quoted = rest.size() > 1 && rest.starts_with('"') && rest.ends_with('"');
  if (is_quoted) rest = rest.drop_front().drop_back();
  if (rest.contains('"')) return std::nullopt;
  if (!is_quoted) return rest.str();
  std::string name;
  while (!rest.empty()) {
    if (rest.consume_front("\\\\")) {
      name += '\\';
    } else if (!rest.consume_front("\\")) {
      name += rest.front();
      rest = rest.drop_front();
    } else if (rest.size() >= 2 && llvm::isHexDigit(rest[0]) && llvm::isHexDigit(rest[1])) {
      name += static_cast<char>(llvm::hexFromNibbles(rest[0], rest[1]));
      rest = rest.drop_front(2);
    } else {
      return std::nullopt;
    }
  }
  return name;
}

}  // namespace lanewise::verify
