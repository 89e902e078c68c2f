// Where things lie in the simulated address space, and how addresses for allocations are chosen.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "base/integers.hpp"

namespace lanewise::memory {

// From the lowest address to the highest. Host memory that a kernel sees at its own address is not listed.

/// Pointers to functions that have no code in memory, as in PTX, start here.
constexpr u64 kFirstFunctionAddress = u64{0x400} << 32;
constexpr u64 kFunctionSpacing = 16;

/// Where a wave sees its own scratch memory as global memory, for code that does the swizzle itself.
constexpr u64 kScratchAddress = u64{0x800} << 32;

/// Allocations lie between these. The range is below Linux's heap, and fits a buffer descriptor's 48 bits.
constexpr u64 kFirstDeviceAddress = u64{0x1000} << 32;
constexpr u64 kDeviceAddressLimit = u64{0x5000} << 32;

/// The upper words of generic addresses.
constexpr u32 kSharedAperture = 0x1000'0000;
constexpr u32 kPrivateAperture = 0x2000'0000;

/// Chooses addresses so that a stray index from one allocation does not reach another.
///
/// There are 2^20 slots at equal steps, and they are handed out in bit-reversed order: the middle one, then the
/// quarters, and so on. So N ranges lie about 2^46 / N apart, which no 32-bit index spans while N is small. A step is
/// 2^26 + 2^12, which also keeps their lower words about 2^32 / N apart. An index that wrapped is off by a multiple of
/// 2^32 whatever the size of its elements, and so misses every other range that is shorter than that.
///
/// Invariant: reserved ranges are at least kGuardBytes apart.
class AddressMap {
 public:
  static constexpr u64 kGuardBytes = u64{1} << 24;

  /// The start of a free range, aligned to 4 KiB, or nothing if there is no room.
  std::optional<u64> reserve(u64 size);
  /// Counts an allocation in its reserved range. If it lies in none, reserve() keeps away from it.
  void hold(u64 address, u64 size);

  enum class Reuse : u8 {
    Late,  ///< so that a stale pointer faults
    Next,  ///< by reserve_again(), so that each launch finds its arguments where the last one did
  };
  /// A range is free once its last allocation is released.
  void release(u64 address, Reuse reuse);
  std::optional<u64> reserve_again(u64 size);
  /// Makes sure that reserve_again() has `count` ranges to give, whatever reserve() gives out in the meantime.
  void set_aside(size_t count);

  /// The first of `count` function addresses that have never been given out.
  u64 reserve_functions(u64 count);
  [[nodiscard]] bool is_function_address(u64 address) const {
    return address % kFunctionSpacing == 0 && (address - kFirstFunctionAddress) / kFunctionSpacing < functions_used_;
  }

 private:
  struct Range {
    u64 size;
    bool is_slot;
    u64 allocations = 0;
  };
  using Ranges = std::map<u64, Range>;

  bool try_take(u64 address, u64 size);
  Ranges::iterator range_at(u64 address);

  Ranges ranges_;
  u64 slots_used_ = 0;
  u64 functions_used_ = 0;
  std::deque<u64> released_;
  std::deque<u64> to_reuse_;
};

}  // namespace lanewise::memory
