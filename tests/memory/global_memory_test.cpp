#include "memory/global_memory.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.hpp"
#include "memory/host_mappings.hpp"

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
    Arena arena(memory);
    return std::array{arena.allocate("arguments", 64).address, arena.allocate("packet", 64).address};
  };
  const std::array first = launch();
  memory.allocate("between", 16);
  EXPECT_EQ(launch(), first);
  EXPECT_EQ(memory.find(first[0]), nullptr);
}

TEST(GlobalMemory, KeepsAwayFromHostMemoryAndRefusesWhatCannotFit) {
  const u64 first_slot = GlobalMemory().allocate("first", 8).address;
  GlobalMemory memory;
  Arena arena(memory);
  const std::array<u8, 8> host{};
  arena.map(first_slot + 4, "host", host, Permission::Read);
  EXPECT_NE(arena.reserve(8), first_slot);
  EXPECT_THROW(arena.reserve(u64{1} << 46), Error);
}

TEST(GlobalMemory, BoundsAMillionLiveBuffersToTheByte) {
  GlobalMemory memory;
  std::vector<u64> addresses(1'000'000);
  const auto size_of = [](size_t index) { return 1 + (index % 7); };
  for (size_t index = 0; index < addresses.size(); ++index)
    addresses[index] = memory.allocate("", size_of(index)).address;
  for (size_t index = 0; index < addresses.size(); index += 97) {
    const u64 start = addresses[index];
    ASSERT_EQ(memory.find(start + size_of(index) - 1)->address, start);
    ASSERT_EQ(memory.find(start + size_of(index)), nullptr);
    ASSERT_EQ(memory.find(start - 1), nullptr);
  }
}

TEST(Arena, FreesOnlyItsOwn) {
  GlobalMemory memory;
  std::optional<Arena> arena(memory);
  const u64 own = arena->allocate("own", 8).address;
  const u64 other = memory.allocate("other", 8).address;
  EXPECT_THROW(memory.release(own), Error);
  arena.reset();
  EXPECT_EQ(memory.find(own), nullptr);
  EXPECT_NE(memory.find(other), nullptr);
}

TEST(Arena, GivesBackARangeThatItLeftEmpty) {
  GlobalMemory memory;
  // Together they are far larger than the address space.
  for (unsigned round = 0; round < 1000; ++round)
    EXPECT_NO_THROW(Arena(memory, Arena::Owner::Module).reserve(u64{1} << 40));
}

TEST(GlobalMemory, AFreezeShowsNewBuffersAndKeepsReleasedOnes) {
  GlobalMemory memory;
  const u64 early = memory.allocate("early", 8).address;
  std::optional<GlobalMemory::Freeze> freeze(memory);
  const Allocation& late = memory.allocate("late", 8);
  memory.release(early);
  EXPECT_THROW(memory.release(early), Error);
  EXPECT_EQ(memory.find(late.address), &late);
  EXPECT_NE(memory.find(early), nullptr);
  EXPECT_FALSE(memory.window_at(early));
  freeze.reset();
  EXPECT_EQ(memory.find(late.address), &late);
  EXPECT_EQ(memory.find(early), nullptr);
}

TEST(GlobalMemory, ABufferGetsTheSameAddressBeforeALaunchAndDuringIt) {
  const auto addresses = [](bool is_during) {
    GlobalMemory memory;
    memory.set_aside_for_launches();
    u64 buffer = is_during ? 0 : memory.allocate("buffer", 8).address;
    Arena arena(memory);
    const u64 arguments = arena.allocate("arguments", 8).address;
    if (is_during) buffer = memory.allocate("buffer", 8).address;
    return std::pair{buffer, arguments};
  };
  EXPECT_EQ(addresses(false), addresses(true));
}

TEST(HostMemory, IsMappedAtItsOwnAddressAndOnlyOnce) {
  GlobalMemory memory;
  std::array<u8, 16> host{};
  const u64 address = memory.map_host("host", std::span(host).first(10)).address;
  EXPECT_EQ(address, std::bit_cast<u64>(host.data()));
  EXPECT_EQ(memory.find(address + 10), nullptr);
  EXPECT_THROW(memory.map_host("overlap", std::span(host).subspan(9)), Error);
  EXPECT_NO_THROW(memory.map_host("next", std::span(host).subspan(10)));
}

TEST(HostMemory, CannotBePutAmongDeviceAddresses) {
  reserve_device_addresses();
  void* const wanted = std::bit_cast<void*>(GlobalMemory().allocate("first", 8).address);
  EXPECT_EQ(mmap(wanted, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0), MAP_FAILED);
}

TEST(HostMemory, UnifiedBuffersHaveOneAddressAndTwoDevicesNeverShareIt) {
  const u64 first_slot = GlobalMemory().allocate("first", 8).address;
  for (unsigned round = 0; round < 2; ++round) {
    std::array<GlobalMemory, 2> devices;
    const Allocation& first = devices[0].allocate_unified("first", 4096);
    EXPECT_EQ(first.address, first_slot);
    EXPECT_EQ(std::exchange(*std::bit_cast<u8*>(first.address), 7), 0);
    const Allocation& second = devices[1].allocate_unified("second", 4096);
    EXPECT_EQ(std::bit_cast<u64>(second.host), second.address);
    EXPECT_EQ(std::pair(first.host[0], second.host[0]), (std::pair<u8, u8>(7, 0)));
  }
}

}  // namespace
}  // namespace lanewise::memory
