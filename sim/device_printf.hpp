// printf on behalf of a kernel.
#pragma once

#include <span>
#include <string>

#include "base/integers.hpp"

namespace lanewise::sim {

/// Arguments as AMD's device libraries pack them: eight bytes each, and strings in place, padded to eight.
class PackedArguments {
 public:
  explicit PackedArguments(std::span<const u8> bytes) : bytes_(bytes) {}

  [[nodiscard]] bool empty() const { return bytes_.empty(); }
  u64 next_word();
  std::string next_string();

 private:
  std::span<const u8> bytes_;
};

/// A conversion that is malformed, or has no argument left, is printed as it stands.
std::string format_printf(std::string_view format, PackedArguments arguments);

}  // namespace lanewise::sim
