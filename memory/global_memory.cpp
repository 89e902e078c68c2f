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
  const u64 address = next_address_;
  if (size > kAddressLimit || address + size > kAddressLimit) {
    throw bad_input("there is no room for {} more bytes after {}", size, counted(allocations_.size(), "allocation"));
  }
  next_address_ = round_up(address + size + (kGap / 2), kGap);
  return address;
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
  allocated_bytes_ += size;
  return allocations_.insert_or_assign(address, std::move(allocation)).first->second;
}

void GlobalMemory::release_from(u64 address) {
  for (auto each = allocations_.lower_bound(address); each != allocations_.end(); each = allocations_.erase(each)) {
    allocated_bytes_ -= each->second.size;
  }
  next_address_ = address;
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
  if (nearest == nullptr) {
    return fmt::format("{:#x}, which is {}", address,
                       address < (1 << 20) ? "a null pointer or near one" : "in no buffer");
  }
  const std::string place = fmt::format("{}{:+}", nearest->name, static_cast<i64>(address - nearest->address));
  return fmt::format("{}, but {} holds {}", place, nearest->name, counted(nearest->size, "byte"));
}

}  // namespace lanewise::memory
