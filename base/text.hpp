// Small helpers for messages and for words that users type.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/integers.hpp"

namespace lanewise {

std::string lower_case(std::string_view text);

std::string_view trimmed(std::string_view text);

/// Some editors put one at the start of UTF-8 text.
std::string_view without_byte_order_mark(std::string_view text);

/// Empty parts are kept.
std::vector<std::string_view> split(std::string_view text, char separator);

/// A decimal, 0x or 0b number that fills all of `text`.
std::optional<u64> parse_unsigned(std::string_view text);

/// "; did you mean 'x'?" if one of `known` is a near miss for `word`, and "" otherwise.
std::string suggestion(std::string_view word, std::span<const std::string_view> known);

/// "1 byte", "2 bytes".
std::string counted(u64 count, std::string_view noun);

template <class Range, class Projection = std::identity>
std::string join(const Range& range, Projection projection = {}, std::string_view separator = ", ") {
  std::string text;
  bool first = true;
  for (const auto& item : range) {
    if (!first) text += separator;
    text += std::invoke(projection, item);
    first = false;
  }
  return text;
}

}  // namespace lanewise
