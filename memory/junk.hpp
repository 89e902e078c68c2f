// What registers and memory hold before they are written.
#pragma once

#include <span>
#include <vector>

#include "base/integers.hpp"

namespace lanewise::memory {

class Junk {
 public:
  static Junk seeded(u64 seed);
  static Junk all(u8 byte);

  /// `position` picks a part of the junk, so that different places get different values.
  void fill(std::span<u8> bytes, u64 position = 0) const;

 private:
  explicit Junk(u8 byte) : bytes_(kBytes, byte) {}

  /// Short, so that it stays in the host's cache, and an odd number of cache lines.
  static constexpr size_t kBytes = 64 * 67;

  std::vector<u8> bytes_;
};

}  // namespace lanewise::memory
