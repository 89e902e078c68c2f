#include "sim/machine/device_printf.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <optional>

#include "base/error.hpp"
#include "base/file.hpp"

namespace lanewise::sim {
namespace {

constexpr i64 kWidest = 4096;

template <class Value>
std::string printed(const std::string& conversion, Value value) {
  std::string text(static_cast<size_t>(std::max(std::snprintf(nullptr, 0, conversion.c_str(), value), 0)), '\0');
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);  // NOLINT(cert-err33-c)
  return text;
}

std::string_view take_while(std::string_view& text, std::string_view allowed) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(allowed));
  text.remove_prefix(taken.size());
  return taken;
}

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

/// A width or a precision.
i64 take_number(std::string_view& text, PrintfArguments& arguments) {
  if (take(text, '*')) return std::clamp(sign_extend(arguments.next_number(4), 32), -kWidest, kWidest);
  i64 number = 0;
  for (const char digit : take_while(text, "0123456789")) number = std::min((number * 10) + (digit - '0'), kWidest);
  return number;
}

/// Reads one conversion from `text`, which starts after its percent sign.
std::optional<std::string> convert(std::string_view& text, PrintfArguments& arguments) {
  std::string start = fmt::format("%{}", take_while(text, "-+ #0"));
  if (const i64 width = take_number(text, arguments); width != 0) start += std::to_string(width);
  const i64 precision = take(text, '.') ? take_number(text, arguments) : -1;
  if (precision >= 0) start += fmt::format(".{}", precision);
  const std::string_view length = take_while(text, "hljztL");
  if (text.empty()) return std::nullopt;
  const char letter = text[0];
  text.remove_prefix(1);
  if (letter == '%') return "%";
  if (arguments.empty()) return std::nullopt;

  unsigned bits = length.empty() ? 32 : 64;
  if (length.starts_with('h')) bits = length.size() == 1 ? 16 : 8;
  const unsigned bytes = std::max(bits / 8, 4U);
  const auto is_one_of = [&](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
  if (is_one_of("di"))
    return printed(start + "lld", static_cast<long long>(sign_extend(arguments.next_number(bytes), bits)));
  if (is_one_of("ouxX"))
    return printed(start + "ll" + letter,
                   static_cast<unsigned long long>(arguments.next_number(bytes) & low_bits(bits)));
  if (is_one_of("fFeEgGaA")) return printed(start + letter, std::bit_cast<double>(arguments.next_number(8)));
  if (letter == 'c') return printed(start + letter, static_cast<int>(arguments.next_number(4)));
  if (letter == 'p') return printed(start + letter, std::bit_cast<void*>(arguments.next_number(8)));
  if (letter == 's') return printed(start + letter, arguments.next_string(static_cast<u64>(precision)).c_str());
  return std::nullopt;
}

}  // namespace

u64 PackedArguments::next_number(unsigned /*bytes*/) {
  u64 word = 0;
  const size_t size = std::min(bytes_.size(), sizeof word);
  std::copy_n(bytes_.begin(), size, reinterpret_cast<u8*>(&word));
  bytes_ = bytes_.subspan(size);
  return word;
}

std::string PackedArguments::next_string(u64 /*limit*/) {
  std::string text(as_text(bytes_).substr(0, as_text(bytes_).find('\0')));
  bytes_ = bytes_.subspan(std::min<size_t>(round_up(text.size() + 1, 8), bytes_.size()));
  return text;
}

void add_output(std::string& printed, const std::string& text) {
  if (printed.size() + text.size() > kMostPrinted)
    throw fault("printed more than the limit of {} MiB", kMostPrinted >> 20);
  printed += text;
}

std::string format_printf(std::string_view format, PrintfArguments& arguments) {
  std::string text;
  for (size_t percent = format.find('%'); percent != std::string_view::npos; percent = format.find('%')) {
    text += format.substr(0, percent);
    std::string_view rest = format.substr(percent + 1);
    const std::optional<std::string> converted = convert(rest, arguments);
    text += converted.value_or(std::string(format.substr(percent, format.size() - percent - rest.size())));
    format = rest;
  }
  return text += format;
}

}  // namespace lanewise::sim
