// Zeroed host memory behind simulated memory and registers.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "base/integers.hpp"

namespace lanewise::memory {

/// Registers are stored, and memory is accessed, in rows of this many lanes.
constexpr u32 kRowLanes = 32;

/// Lane-wide loads may read, and ignore, this much past the end of an allocation.
constexpr u64 kSlackBytes = 320;

class HostBytes {
 public:
  HostBytes() = default;
  /// Aligned for any vector, and followed by kSlackBytes. Throws status 2 if the host has not got that much.
  explicit HostBytes(u64 size);

  /// The same at a given address among the device's, or nothing if this process already uses it.
  static std::optional<HostBytes> at(u64 address, u64 size);

  [[nodiscard]] u8* data() const { return data_; }
  [[nodiscard]] u64 size() const { return size_; }
  [[nodiscard]] std::span<u8> span() const { return {data_, size_}; }

 private:
  struct Free {
    u64 mapped_bytes;  ///< 0 for a block from the heap
    void operator()(void* block) const;
  };

  std::unique_ptr<void, Free> block_;
  u8* data_ = nullptr;
  u64 size_ = 0;
};

/// The size of the host's memory.
u64 host_memory_bytes();

}  // namespace lanewise::memory
