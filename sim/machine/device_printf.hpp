// printf on behalf of a kernel.
#pragma once

#include <span>
#include <string>

#include "base/integers.hpp"

namespace lanewise::sim {

constexpr u64 kMostPrinted = u64{256} << 20;

class PrintfArguments {
 public:
  PrintfArguments() = default;
  PrintfArguments(const PrintfArguments&) = delete;
  PrintfArguments& operator=(const PrintfArguments&) = delete;
  virtual ~PrintfArguments() = default;

  [[nodiscard]] virtual bool empty() const = 0;
  /// A value that C passes in 4 or 8 bytes.
  virtual u64 next_number(unsigned bytes) = 0;
  /// Only the first `limit` letters are wanted.
  virtual std::string next_string(u64 limit) = 0;
};

/// Arguments as AMD's device libraries pack them: eight bytes each, and strings in place, padded to eight.
class PackedArguments final : public PrintfArguments {
 public:
  explicit PackedArguments(std::span<const u8> bytes) : bytes_(bytes) {}

  [[nodiscard]] bool empty() const override { return bytes_.empty(); }
  u64 next_number(unsigned bytes) override;
  std::string next_string(u64 limit) override;

 private:
  std::span<const u8> bytes_;
};

/// A conversion that is malformed, or has no argument left, is printed as it stands.
std::string format_printf(std::string_view format, PrintfArguments& arguments);

/// Throws status 3 once a run has printed too much.
void add_output(std::string& printed, const std::string& text);

}  // namespace lanewise::sim
