#include "memory/global_memory.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace lanewise::memory {
namespace {

// More than a 32-bit index of 4-byte elements can span.
constexpr u64 kGap = u64{1} << 35;
// Buffer descriptors hold 48 address bits.
constexpr u64 kAddressLimit = u64{1} << 47;

}  // namespace

u64 GlobalMemory::reserve(u64 size) {
  const auto after = [](u64 end) { return round_up(end + (kGap / 2), kGap); };
  // Freed addresses are used again only when all others have been, so that a stale pointer faults.
  for (u64 address : {next_address_, kFirstAddress}) {
    while (size <= kAddressLimit && address + size <= kAddressLimit) {
      const auto next = allocations_.lower_bound(address + size + (kGap / 2));
      const Allocation* const last = next != allocations_.begin() ? &std::prev(next)->second : nullptr;
      if (last == nullptr || after(last->address + last->size) <= address) {
        next_address_ = after(address + size);
        return address;
      }
      address = after(last->address + last->size);
    }
  }
  throw bad_input("there is no room for {} more bytes after {}", size, counted(allocations_.size(), "allocation"));
}

const Allocation& GlobalMemory::allocate(std::string name, u64 size, Permission permission) {
  return allocate_at(reserve(size), std::move(name), size, permission);
}

const Allocation& GlobalMemory::allocate_at(u64 address, std::string name, u64 size, Permission permission) {
  if (size > host_memory_bytes() - allocated_bytes_) {
    throw bad_input("'{}' needs {} bytes, but only {} of this computer's memory are left", name, size,
                    host_memory_bytes() - allocated_bytes_);
  }
  Allocation allocation{{.address = address, .size = size}, std::move(name), permission, HostBytes(size)};
  allocation.host = allocation.storage.data();
  return add(std::move(allocation));
}

const Allocation& GlobalMemory::map(u64 address, std::string name, std::span<const u8> host, Permission permission) {
  const auto next = allocations_.lower_bound(address);
  if (find(address) != nullptr || (next != allocations_.end() && next->first - address < host.size()))
    throw bad_input("{} overlaps memory that the device already has", name);
  // Reading past the end does no harm within its last page.
  constexpr u64 kPage = 4096;
  const u64 room = -(reinterpret_cast<u64>(host.data()) + host.size()) % kPage;
  return add({{address, host.size(), const_cast<u8*>(host.data())},
              std::move(name),
              permission,
              {},
              std::min<u64>(kSlackBytes - std::min(room, kSlackBytes), host.size())});
}

const Allocation& GlobalMemory::add(Allocation allocation) {
  const u64 address = allocation.address;
  release(address);
  if (checkpoint_ != nullptr) checkpoint_->added_.push_back(address);
  allocated_bytes_ += allocation.storage.size();
  return allocations_.emplace(address, std::move(allocation)).first->second;
}

void GlobalMemory::release(u64 address) {
  if (const auto released = allocations_.extract(address)) allocated_bytes_ -= released.mapped().storage.size();
}

GlobalMemory::Checkpoint::~Checkpoint() {
  for (const u64 address : added_) memory_->release(address);
  memory_->next_address_ = address_;
  memory_->checkpoint_ = outer_;
}

const Allocation* GlobalMemory::find(u64 address) const {
  auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const Allocation& allocation = (--after)->second;
  return allocation.holds(address, 1) ? &allocation : nullptr;
}

std::string GlobalMemory::explain(u64 address) const {
  const Allocation* nearest = nullptr;
  u64 least = (kGap / 2) + 1;
  for (const auto& [start, allocation] : allocations_) {
    const u64 distance = address < start ? start - address : address - std::min(address, start + allocation.size);
    if (distance < least || allocation.holds(address, 1)) {
      least = distance;
      nearest = &allocation;
    }
  }
  if (address < (1 << 20)) return fmt::format("{:#x}, which is a null pointer or near one", address);
  if (nearest == nullptr) return fmt::format("{:#x}, which is in no buffer", address);
  const std::string place = fmt::format("{}{:+}", nearest->name, static_cast<i64>(address - nearest->address));
  return fmt::format("{}, but {} holds {}", place, nearest->name, counted(nearest->size, "byte"));
}

}  // namespace lanewise::memory
