// Mnemonics and qualifiers as the code names them. One that instructions.txt does not have fails to compile.
#pragma once

#include <optional>
#include <stdexcept>

#include "decoder/ptx/form.hpp"

namespace lanewise::ptx {

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc23-extensions"
// NOLINTNEXTLINE(modernize-avoid-c-arrays): its size is the file's
inline constexpr char kTableBytes[] = {
#embed "instructions.txt"
};
#pragma clang diagnostic pop

inline constexpr std::string_view kTableText{kTableBytes, sizeof kTableBytes};

/// Gives `word`, if it stands between such letters in the first column of the table.
consteval std::string_view listed(std::string_view word, std::string_view before, std::string_view after) {
  for (size_t at = kTableText.find(word, 1); at != std::string_view::npos; at = kTableText.find(word, at + 1)) {
    const bool is_whole = before.find(kTableText[at - 1]) != std::string_view::npos &&
                          after.find(kTableText[at + word.size()]) != std::string_view::npos;
    if (!is_whole) continue;
    const size_t line = kTableText.rfind('\n', at);
    const bool is_comment = line == std::string_view::npos || kTableText[line + 1] == '#';
    if (!is_comment && kTableText.substr(line, at - line).find(';') == std::string_view::npos) return word;
  }
  throw std::logic_error("instructions.txt has no such word");
}

struct Mnemonic {
  // NOLINTNEXTLINE(google-explicit-constructor): it stands for the literal
  consteval Mnemonic(const char* word) : text(listed(word, "\n", " ")) {}

  std::string_view text;
};

struct Qualifier {
  // NOLINTNEXTLINE(google-explicit-constructor): it stands for the literal
  consteval Qualifier(const char* word) : text(listed(word, " |-", " |?@\n")) {}

  std::string_view text;
};

template <class T>
struct Meaning {
  Qualifier qualifier;
  T value;
};

/// The value of the first of these qualifiers that the form has.
template <class T>
std::optional<T> find_meaning(const Form& form, std::initializer_list<Meaning<T>> meanings) {
  for (const auto& [qualifier, value] : meanings) {
    if (form.has(qualifier)) return value;
  }
  return std::nullopt;
}

/// The same where its row demands one. So an alternative that is added to the row alone stops, and runs as no other.
template <class T>
T meaning(const Form& form, std::initializer_list<Meaning<T>> meanings) {
  const std::optional<T> found = find_meaning(form, meanings);
  if (!found) throw form.not_modelled();
  return *found;
}

}  // namespace lanewise::ptx
