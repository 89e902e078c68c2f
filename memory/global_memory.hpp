// The device's global address space: named allocations, and nothing between them.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "memory/address_map.hpp"
#include "memory/host_bytes.hpp"

namespace lanewise::memory {

/// A range of simulated addresses and the host bytes behind it, which have kSlackBytes after them.
struct Window {
  u64 address = 0;
  u64 size = 0;
  u8* host = nullptr;

  [[nodiscard]] bool holds(u64 start, u64 bytes) const {
    return start - address < size && bytes <= size - (start - address);
  }
  [[nodiscard]] u8* at(u64 start) const { return host + (start - address); }
};

enum class Permission : u8 {
  Read,
  Write,
  Execute,
  Unmodelled,  ///< stands for a service that is missing; any access stops the run with status 4
};

struct Allocation : Window {
  std::string name;
  Permission permission = Permission::Write;
  HostBytes storage;
  /// At its end, that have not got kSlackBytes after them.
  u64 unpadded_bytes = 0;

  /// What the lane-wide paths may use.
  [[nodiscard]] Window padded() const { return {address, size - unpadded_bytes, host}; }

  [[nodiscard]] std::span<u8> bytes() const { return {host, size}; }
};

class GlobalMemory {
 public:
  /// Zeroed, and so far from all others that a stray offset cannot reach one.
  const Allocation& allocate(std::string name, u64 size, Permission permission = Permission::Write);

  /// An unused address with `size` free bytes after it, for allocate_at.
  u64 reserve(u64 size);
  const Allocation& allocate_at(u64 address, std::string name, u64 size, Permission permission);

  /// Memory that the caller owns.
  const Allocation& map(u64 address, std::string name, std::span<const u8> host, Permission permission);
  void release(u64 address);

  /// Frees, when it ends, all that was allocated after it began.
  class Checkpoint {
   public:
    explicit Checkpoint(GlobalMemory& memory) : memory_(&memory), outer_(std::exchange(memory.checkpoint_, this)) {}
    Checkpoint(const Checkpoint&) = delete;
    Checkpoint& operator=(const Checkpoint&) = delete;
    ~Checkpoint();

   private:
    friend GlobalMemory;

    GlobalMemory* memory_;
    Checkpoint* outer_;
    std::vector<u64> added_;
  };

  [[nodiscard]] const std::map<u64, Allocation>& allocations() const { return allocations_; }

  /// The allocation that holds `address`, or null.
  [[nodiscard]] const Allocation* find(u64 address) const;

  /// Says where an address is, for a message about a bad access: "x+1008, but x holds 1008 bytes".
  [[nodiscard]] std::string explain(u64 address) const;

 private:
  const Allocation& add(Allocation allocation);
  void remove(u64 address, AddressMap::Reuse reuse);

  std::map<u64, Allocation> allocations_;
  AddressMap addresses_;
  Checkpoint* checkpoint_ = nullptr;
  u64 allocated_bytes_ = 0;
};

}  // namespace lanewise::memory
