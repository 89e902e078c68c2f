#include "memory/global_memory.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace lanewise::memory {
namespace {

constexpr u64 kBufferBytes = 1 << 20;

/// Ranges that stand for buffers, with no host memory behind them.
class Layout {
 public:
  Layout(unsigned count, u64 size) : size_(size) {
    AddressMap map;
    for (unsigned index = 0; index < count; ++index) starts.push_back(map.reserve(size).value());
    std::ranges::sort(starts);
  }

  /// Whether an access at `offset` from one buffer would land in another.
  [[nodiscard]] bool strays(u64 offset) const {
    return std::ranges::any_of(starts, [&](u64 own) {
      const auto above = std::ranges::upper_bound(starts, own + offset);
      return above != starts.begin() && above[-1] != own && own + offset - above[-1] < size_;
    });
  }

  std::vector<u64> starts;

 private:
  u64 size_;
};

TEST(AddressMap, AWrappedIndexOfAnyElementSizeMissesEveryOtherBuffer) {
  for (const unsigned count : {2, 9, 64, 1000}) {
    const Layout layout(count, kBufferBytes);
    for (u64 element = 1; element <= 4096; ++element) {
      for (const u64 index : {u64{0xffff'ffff}, u64{0xffff'ff00}, -u64{0xffff'ffff}}) {
        for (const u64 row : {u64{0}, kBufferBytes - element})
          ASSERT_FALSE(layout.strays(row + (index * element))) << count << " buffers, " << element << " bytes";
      }
    }
  }
}

TEST(AddressMap, NoIndexOf32BitsReachesTheNextOfAFewLargeBuffers) {
  const u64 size = u64{16} << 30;
  const Layout layout(60, size);
  for (size_t index = 1; index < layout.starts.size(); ++index)
    EXPECT_GT(layout.starts[index] - layout.starts[index - 1] - size, u64{128} << 32);
}

TEST(AddressMap, HoldsAMillionRanges) {
  const Layout layout(1'000'000, 100);
  EXPECT_GE(layout.starts.front(), kFirstDeviceAddress);
  EXPECT_LT(layout.starts.back(), kDeviceAddressLimit);
  EXPECT_EQ(std::ranges::adjacent_find(layout.starts, [](u64 a, u64 b) { return b - a < AddressMap::kGuardBytes; }),
            layout.starts.end());
}

TEST(GlobalMemory, AFreedAddressRestsAndChurnKeepsTheGapsWide) {
  GlobalMemory memory;
  const u64 kept = memory.allocate("kept", 8).address;
  u64 stale = 0;
  for (unsigned round = 0; round < 100'000; ++round) {
    const u64 address = memory.allocate("brief", 8).address;
    ASSERT_EQ(memory.find(stale), nullptr);
    ASSERT_GE(std::max(address, kept) - std::min(address, kept), u64{1} << 39);
    memory.release(stale = address);
  }
}

TEST(GlobalMemory, EachLaunchGetsTheSameAddressesWhateverIsAllocatedBetween) {
  GlobalMemory memory;
  const auto launch = [&] {
    const GlobalMemory::Checkpoint checkpoint(memory);
    return std::array{memory.allocate("arguments", 64).address, memory.allocate("packet", 64).address};
  };
  const std::array first = launch();
  memory.allocate("between", 16);
  EXPECT_EQ(launch(), first);
  EXPECT_EQ(memory.find(first[0]), nullptr);
}

TEST(GlobalMemory, KeepsAwayFromHostMemoryAndRefusesWhatCannotFit) {
  const u64 first_slot = GlobalMemory().reserve(8);
  GlobalMemory memory;
  const std::array<u8, 8> host{};
  memory.map(first_slot + 4, "host", host, Permission::Read);
  EXPECT_NE(memory.reserve(8), first_slot);
  EXPECT_THROW(memory.reserve(u64{1} << 46), Error);
}

}  // namespace
}  // namespace lanewise::memory
