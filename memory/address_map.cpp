#include "memory/address_map.hpp"

#include <algorithm>
#include <utility>

namespace lanewise::memory {
namespace {

constexpr unsigned kSlotBits = 20;
constexpr u64 kStep = (u64{1} << 26) + (u64{1} << 12);
/// A released slot rests until this many others have been released. More would crowd the slots that are in use.
constexpr size_t kResting = 64;

u64 slot_address(u64 number) {
  return kFirstDeviceAddress + (kStep * (__builtin_bitreverse64(number) >> (64 - kSlotBits)));
}

}  // namespace

bool AddressMap::try_take(u64 address, u64 size) {
  if (address >= kDeviceAddressLimit || size > kDeviceAddressLimit - address) return false;
  const auto above = ranges_.lower_bound(address + size + kGuardBytes);
  if (above != ranges_.begin()) {
    const auto& [start, below] = *std::prev(above);
    if (start + below.size + kGuardBytes > address) return false;
  }
  // An empty allocation may lie at the very end.
  ranges_.emplace_hint(above, address, Range{.size = size + 1, .is_slot = true});
  return true;
}

std::optional<u64> AddressMap::reserve(u64 size) {
  const auto take_released = [&](size_t tries) -> std::optional<u64> {
    for (; tries != 0; --tries) {
      const u64 address = released_.front();
      released_.pop_front();
      if (try_take(address, size)) return address;
      released_.push_back(address);
    }
    return std::nullopt;
  };
  if (const std::optional<u64> address = take_released(released_.size() > kResting ? 1 : 0)) return address;
  // A slot that is too near a large range is passed over for good, unless nothing fits at all.
  for (u64 number = slots_used_ + 1; number >> kSlotBits == 0; ++number) {
    if (!try_take(slot_address(number), size)) continue;
    slots_used_ = number;
    return slot_address(number);
  }
  return take_released(released_.size());
}

std::optional<u64> AddressMap::reserve_again(u64 size) {
  if (to_reuse_.empty()) return reserve(size);
  const u64 address = to_reuse_.back();
  to_reuse_.pop_back();
  if (try_take(address, size)) return address;
  released_.push_back(address);
  return reserve(size);
}

void AddressMap::set_aside(size_t count) {
  while (to_reuse_.size() < count) {
    const std::optional<u64> address = reserve(0);
    if (!address) return;
    ranges_.erase(*address);
    to_reuse_.push_front(*address);
  }
}

u64 AddressMap::reserve_functions(u64 count) {
  return kFirstFunctionAddress + (std::exchange(functions_used_, functions_used_ + count) * kFunctionSpacing);
}

AddressMap::Ranges::iterator AddressMap::range_at(u64 address) {
  auto range = ranges_.upper_bound(address);
  if (range == ranges_.begin()) return ranges_.end();
  --range;
  return address - range->first < range->second.size ? range : ranges_.end();
}

void AddressMap::hold(u64 address, u64 size) {
  auto range = range_at(address);
  if (range == ranges_.end()) range = ranges_.emplace(address, Range{.size = 1, .is_slot = false}).first;
  range->second.size = std::max(range->second.size, address + size - range->first);
  ++range->second.allocations;
}

void AddressMap::release(u64 address, Reuse reuse) {
  const auto range = range_at(address);
  if (range == ranges_.end() || --range->second.allocations != 0) return;
  if (range->second.is_slot) (reuse == Reuse::Next ? to_reuse_ : released_).push_back(range->first);
  ranges_.erase(range);
}

}  // namespace lanewise::memory
