#include "memory/global_memory.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace lanewise::memory {

u64 GlobalMemory::reserve(u64 size) {
  if (const auto address = checkpoint_ != nullptr ? addresses_.reserve_again(size) : addresses_.reserve(size))
    return *address;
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
  addresses_.hold(address, allocation.size);
  release(address);
  if (checkpoint_ != nullptr) checkpoint_->added_.push_back(address);
  allocated_bytes_ += allocation.storage.size();
  return allocations_.emplace(address, std::move(allocation)).first->second;
}

void GlobalMemory::release(u64 address) { remove(address, AddressMap::Reuse::Late); }

void GlobalMemory::remove(u64 address, AddressMap::Reuse reuse) {
  const auto removed = allocations_.extract(address);
  if (!removed) return;
  allocated_bytes_ -= removed.mapped().storage.size();
  addresses_.release(address, reuse);
}

GlobalMemory::Checkpoint::~Checkpoint() {
  for (auto address = added_.rbegin(); address != added_.rend(); ++address)
    memory_->remove(*address, AddressMap::Reuse::Next);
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
  // As far as a wrapped 32-bit index of 64-byte elements reaches.
  u64 least = (u64{1} << 38) + (u64{1} << 32);
  const auto consider = [&](const Allocation& allocation, u64 distance) {
    if (distance >= least) return;
    least = distance;
    nearest = &allocation;
  };
  const auto above = allocations_.upper_bound(address);
  if (above != allocations_.begin()) {
    const Allocation& below = std::prev(above)->second;
    consider(below, address - std::min(address, below.address + below.size));
  }
  if (above != allocations_.end()) consider(above->second, above->first - address);
  if (address < (1 << 20)) return fmt::format("{:#x}, which is a null pointer or near one", address);
  if (nearest == nullptr) return fmt::format("{:#x}, which is in no buffer", address);
  const std::string place = fmt::format("{}{:+}", nearest->name, static_cast<i64>(address - nearest->address));
  return fmt::format("{}, but {} holds {}", place, nearest->name, counted(nearest->size, "byte"));
}

}  // namespace lanewise::memory
