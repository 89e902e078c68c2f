// Checks a buffer against what was expected of it.
#pragma once

#include "config/launch_file.hpp"

namespace lanewise::runtime {

struct Difference {
  u64 index;
  u64 got;
  u64 expected;
};

struct Comparison {
  std::string name;
  const config::ElementType* type = nullptr;
  u64 count = 0;
  std::optional<config::Tolerance> tolerance;
  u64 differing = 0;
  std::vector<Difference> first_differences;
  std::string sha256;  ///< if that is what was compared
  std::string expected_sha256;

  [[nodiscard]] bool holds() const { return differing == 0 && sha256 == expected_sha256; }
};

Comparison compare(const config::Buffer& buffer, std::span<const u8> bytes, const config::Expectation& expectation);

}  // namespace lanewise::runtime
