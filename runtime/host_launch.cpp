#include "runtime/host_launch.hpp"

#include <algorithm>
#include <bit>

namespace lanewise::runtime {
namespace {

using memory::HostRange;
using memory::Permission;

Permission permission_for(bool is_writable) { return is_writable ? Permission::Write : Permission::Read; }

u64 start_of(std::span<const u8> bytes) { return std::bit_cast<u64>(bytes.data()); }

/// An array starts at a multiple of 16 bytes, on the host as on a device. So a start between two is that of a view,
/// which would be as misaligned on a device. The rest of a host address is chance, and must not reach the counters.
u64 reserve_for(memory::Arena& arena, std::span<const u8> host) {
  constexpr u64 kArrayAlignment = 16;
  return arena.reserve(host.size() + kArrayAlignment) + (start_of(host) % kArrayAlignment);
}

}  // namespace

void map_arrays(memory::Arena& arena, std::vector<HostArray> arrays, std::span<sim::Argument> arguments) {
  std::ranges::sort(arrays, {},
                    [](const HostArray& array) { return std::pair{start_of(array.bytes), array.argument}; });
  // Arrays that overlap share an allocation, so that the kernel and the checks see that they do.
  struct Group {
    std::span<const HostArray> arrays;
    u64 end;
    bool is_writable;
    size_t first_argument;
  };
  std::vector<Group> groups;
  groups.reserve(arrays.size());
  for (const HostArray& array : arrays) {
    if (groups.empty() || start_of(array.bytes) >= groups.back().end)
      groups.push_back({.arrays = {&array, size_t{0}}, .first_argument = array.argument});
    Group& group = groups.back();
    group.arrays = {group.arrays.data(), group.arrays.size() + 1};
    group.end = std::max(group.end, start_of(array.bytes) + array.bytes.size());
    group.is_writable = group.is_writable || array.is_writable;
    group.first_argument = std::min(group.first_argument, array.argument);
  }
  // Which array lies lower on the host is chance too.
  std::ranges::sort(groups, {}, &Group::first_argument);
  for (const Group& group : groups) {
    const HostArray& lowest = group.arrays.front();
    const std::span whole(lowest.bytes.data(), group.end - start_of(lowest.bytes));
    const u64 address = reserve_for(arena, whole);
    arena.map(address, arguments[lowest.argument].place, whole, permission_for(group.is_writable));
    for (const HostArray& array : group.arrays) {
      const u64 pointer = address + (start_of(array.bytes) - start_of(whole)) + array.offset;
      const auto bytes = std::bit_cast<std::array<u8, sizeof pointer>>(pointer);
      arguments[array.argument].kind = sim::Argument::Kind::Pointer;
      arguments[array.argument].bytes.assign(bytes.begin(), bytes.end());
    }
  }
}

void map_ranges(memory::Arena& arena, std::vector<HostRange> ranges, std::span<const u8> hole) {
  const auto map = [&](u64 start, u64 end, bool is_writable) {
    if (start >= end) return;
    arena.map(start, fmt::format("host memory at {:#x}", start), {std::bit_cast<const u8*>(start), end - start},
              permission_for(is_writable));
  };
  std::ranges::sort(ranges, {}, &HostRange::start);
  for (auto range = ranges.begin(); range != ranges.end();) {
    const HostRange first = *range;
    u64 end = first.start;
    // One access may span two that touch.
    for (; range != ranges.end() && range->start <= end && range->is_writable == first.is_writable; ++range)
      end = std::max(end, range->start + range->size);
    map(first.start, std::min(end, start_of(hole)), first.is_writable);
    map(std::max(first.start, start_of(hole) + hole.size()), end, first.is_writable);
  }
}

}  // namespace lanewise::runtime
