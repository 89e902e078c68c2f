#include "memory/global_memory.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/text.hpp"
#include "memory/host_mappings.hpp"

namespace lanewise::memory {
namespace {

const Allocation* find_in(const std::map<u64, Allocation>& table, u64 address) {
  auto after = table.upper_bound(address);
  if (after == table.begin()) return nullptr;
  const Allocation& allocation = (--after)->second;
  return allocation.holds(address, 1) ? &allocation : nullptr;
}

/// An empty allocation or range counts as one byte.
const Allocation* first_overlap(const std::map<u64, Allocation>& table, u64 address, u64 size) {
  if (const Allocation* const around = find_in(table, address)) return around;
  const auto next = table.lower_bound(address);
  return next != table.end() && next->first - address < std::max<u64>(size, 1) ? &next->second : nullptr;
}

}  // namespace

u64 GlobalMemory::found_room(std::optional<u64> address, u64 size) const {
  if (address) return *address;
  throw bad_input("there is no room for {} more bytes after {}", size, counted(allocations_.size(), "allocation"));
}

void GlobalMemory::check_host_has(const std::string& name, u64 size) const {
  const u64 left = host_memory_bytes() - allocated_bytes_;
  if (size > left)
    throw bad_input("'{}' needs {} bytes, but only {} of this computer's memory are left", name, size, left);
}

void GlobalMemory::keep_clear_of_host() {
  if (std::exchange(is_clear_of_host_, true)) return;
  for (const HostRange& range : reserve_device_addresses()) addresses_.hold(range.start, range.size);
}

Allocation GlobalMemory::owning(u64 address, std::string name, u64 size, Permission permission) const {
  check_host_has(name, size);
  Allocation allocation{{.address = address, .size = size}, std::move(name), permission, HostBytes(size)};
  allocation.host = allocation.storage.data();
  return allocation;
}

Allocation GlobalMemory::borrowing(u64 address, std::string name, std::span<const u8> host,
                                   Permission permission) const {
  for (const Table* table : {&allocations_, &made_while_frozen_}) {
    if (const Allocation* const other = first_overlap(*table, address, host.size()))
      throw bad_input("{} overlaps {}, which the device already has", name, other->name);
  }
  // Reading past the end does no harm within its last page.
  constexpr u64 kPage = 4096;
  const u64 room = -(std::bit_cast<u64>(host.data()) + host.size()) % kPage;
  return {{address, host.size(), const_cast<u8*>(host.data())},
          std::move(name),
          permission,
          {},
          std::min<u64>(kSlackBytes - std::min(room, kSlackBytes), host.size())};
}

const Allocation& GlobalMemory::add(Table& table, Allocation allocation) {
  const u64 address = allocation.address;
  addresses_.hold(address, allocation.size);
  // An empty section gives way to the one that starts where it does.
  remove(address);
  allocated_bytes_ += allocation.storage.size();
  return table.emplace(address, std::move(allocation)).first->second;
}

const Allocation& GlobalMemory::add_buffer(Allocation allocation) {
  if (is_frozen_) has_second_table_ = true;
  return add(is_frozen_ ? made_while_frozen_ : allocations_, std::move(allocation));
}

void GlobalMemory::remove(u64 address) {
  const auto removed = allocations_.extract(address);
  if (!removed) return;
  allocated_bytes_ -= removed.mapped().storage.size();
  addresses_.release(address, AddressMap::Reuse::Late);
}

const Allocation& GlobalMemory::allocate(std::string name, u64 size) {
  const std::scoped_lock lock(mutex_);
  check_host_has(name, size);
  return add_buffer(owning(found_room(addresses_.reserve(size), size), std::move(name), size, Permission::Write));
}

const Allocation& GlobalMemory::allocate_unified(std::string name, u64 size) {
  const std::scoped_lock lock(mutex_);
  check_host_has(name, size);
  keep_clear_of_host();
  for (;;) {
    // An address that another device of this process uses stays reserved, and so is not tried again.
    const u64 address = found_room(addresses_.reserve(size), size);
    std::optional<HostBytes> storage = HostBytes::at(address, size);
    if (!storage) continue;
    return add_buffer({{address, size, storage->data()}, std::move(name), Permission::Write, std::move(*storage)});
  }
}

const Allocation& GlobalMemory::map_host(std::string name, std::span<u8> host) {
  const std::scoped_lock lock(mutex_);
  const u64 address = std::bit_cast<u64>(host.data());
  if (host.size() > ~address) throw bad_input("{} bytes at {:#x} pass the end of memory", host.size(), address);
  keep_clear_of_host();
  return add_buffer(borrowing(address, std::move(name), host, Permission::Write));
}

void GlobalMemory::release(u64 address) {
  const std::scoped_lock lock(mutex_);
  const auto found = allocations_.find(address);
  const bool is_buffer =
      found != allocations_.end() ? !found->second.is_in_arena : made_while_frozen_.contains(address);
  if (!is_buffer || released_while_frozen_.contains(address))
    throw bad_input("{:#x} is not the start of a buffer", address);
  if (is_frozen_) {
    released_while_frozen_.insert(address);
  } else {
    remove(address);
  }
}

GlobalMemory::Freeze::Freeze(GlobalMemory& memory) : memory_(memory) {
  const std::scoped_lock lock(memory_.mutex_);
  memory_.is_frozen_ = true;
}

GlobalMemory::Freeze::~Freeze() {
  const std::scoped_lock lock(memory_.mutex_);
  memory_.is_frozen_ = false;
  memory_.has_second_table_ = false;
  memory_.allocations_.merge(memory_.made_while_frozen_);
  for (const u64 address : std::exchange(memory_.released_while_frozen_, {})) memory_.remove(address);
}

void GlobalMemory::set_aside_for_launches() {
  // The arguments, a dispatch packet, a queue and the buffers of printf and malloc need fewer.
  constexpr size_t kRangesOfALaunch = 8;
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(has_set_aside_, true)) addresses_.set_aside(kRangesOfALaunch);
}

const Allocation* GlobalMemory::find(u64 address) const {
  const Allocation* const found = find_in(allocations_, address);
  if (found != nullptr || !has_second_table_) return found;
  const std::scoped_lock lock(mutex_);
  return find_in(made_while_frozen_, address);
}

std::optional<Window> GlobalMemory::window_at(u64 address) const {
  const std::scoped_lock lock(mutex_);
  for (const Table* table : {&allocations_, &made_while_frozen_}) {
    const Allocation* const found = find_in(*table, address);
    if (found != nullptr && !released_while_frozen_.contains(found->address)) return *found;
  }
  return std::nullopt;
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
  const std::scoped_lock lock(mutex_);
  for (const Table* table : {&allocations_, &made_while_frozen_}) {
    const auto above = table->upper_bound(address);
    if (above != table->begin()) {
      const Allocation& below = std::prev(above)->second;
      consider(below, address - std::min(address, below.address + below.size));
    }
    if (above != table->end()) consider(above->second, above->first - address);
  }
  if (address < (1 << 20)) return fmt::format("{:#x}, which is a null pointer or near one", address);
  if (nearest == nullptr) return fmt::format("{:#x}, which is in no buffer", address);
  const std::string place = fmt::format("{}{:+}", nearest->name, static_cast<i64>(address - nearest->address));
  return fmt::format("{}, but {} holds {}", place, nearest->name, counted(nearest->size, "byte"));
}

Arena::~Arena() {
  const std::scoped_lock lock(memory_.mutex_);
  for (const u64 address : added_) memory_.remove(address);
  const auto reuse = owner_ == Owner::Launch ? AddressMap::Reuse::Next : AddressMap::Reuse::Late;
  for (auto address = reserved_.rbegin(); address != reserved_.rend(); ++address)
    memory_.addresses_.release(*address, reuse);
}

const Allocation& Arena::allocate(std::string name, u64 size, Permission permission) {
  return allocate_at(reserve(size), std::move(name), size, permission);
}

u64 Arena::reserve(u64 size) {
  const std::scoped_lock lock(memory_.mutex_);
  AddressMap& addresses = memory_.addresses_;
  const u64 address =
      memory_.found_room(owner_ == Owner::Launch ? addresses.reserve_again(size) : addresses.reserve(size), size);
  addresses.hold(address, 0);
  return reserved_.emplace_back(address);
}

const Allocation& Arena::allocate_at(u64 address, std::string name, u64 size, Permission permission) {
  const std::scoped_lock lock(memory_.mutex_);
  return add(memory_.owning(address, std::move(name), size, permission));
}

const Allocation& Arena::map(u64 address, std::string name, std::span<const u8> host, Permission permission) {
  const std::scoped_lock lock(memory_.mutex_);
  return add(memory_.borrowing(address, std::move(name), host, permission));
}

const Allocation& Arena::add(Allocation allocation) {
  allocation.is_in_arena = true;
  added_.push_back(allocation.address);
  return memory_.add(memory_.allocations_, std::move(allocation));
}

u64 Arena::reserve_functions(u64 count) {
  const std::scoped_lock lock(memory_.mutex_);
  return memory_.addresses_.reserve_functions(count);
}

std::vector<const Allocation*> Arena::allocations() const {
  const std::scoped_lock lock(memory_.mutex_);
  std::vector<const Allocation*> all;
  for (const u64 address : std::set(added_.begin(), added_.end())) all.push_back(&memory_.allocations_.at(address));
  return all;
}

}  // namespace lanewise::memory
