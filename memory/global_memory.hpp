// The device's global address space: named allocations, and nothing between them.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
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
  bool is_in_arena = false;

  /// What the lane-wide paths may use.
  [[nodiscard]] Window padded() const { return {address, size - unpadded_bytes, host}; }

  [[nodiscard]] std::span<u8> bytes() const { return {host, size}; }
};

/// Buffers may be made and released on any thread, even while a kernel runs.
///
/// Waves look addresses up with no lock. So for as long as a Freeze lasts, the table that they search is changed only
/// through an Arena, by the thread that launches, while no wave runs. A buffer that is made meanwhile goes in a second
/// table, which a wave searches under the lock after a miss, and one that is released stays until the Freeze ends.
class GlobalMemory {
 public:
  /// Zeroed, and so far from all others that a stray offset cannot reach one.
  const Allocation& allocate(std::string name, u64 size);
  /// The same, and the host finds it at its device address.
  const Allocation& allocate_unified(std::string name, u64 size);
  /// Memory that the caller owns, at its own address. Throws status 2 if any of it is mapped already.
  const Allocation& map_host(std::string name, std::span<u8> host);
  /// Throws status 2 unless one of these three gave `address`.
  void release(u64 address);

  class Freeze {
   public:
    explicit Freeze(GlobalMemory& memory);
    Freeze(const Freeze&) = delete;
    Freeze& operator=(const Freeze&) = delete;
    ~Freeze();

   private:
    GlobalMemory& memory_;
  };

  /// From now on a launch's arena takes no address that a buffer could get, so it does not matter which comes first.
  void set_aside_for_launches();

  /// The allocation that holds `address`, or null. During a Freeze, only for the launch.
  [[nodiscard]] const Allocation* find(u64 address) const;
  /// The same for any thread.
  [[nodiscard]] std::optional<Window> window_at(u64 address) const;
  /// Whether any arena has reserved it for a function.
  [[nodiscard]] bool is_function_address(u64 address) const { return addresses_.is_function_address(address); }

  /// Says where an address is, for a message about a bad access: "x+1008, but x holds 1008 bytes".
  [[nodiscard]] std::string explain(u64 address) const;

 private:
  friend class Arena;
  using Table = std::map<u64, Allocation>;

  // These need the lock.
  u64 found_room(std::optional<u64> address, u64 size) const;
  void check_host_has(const std::string& name, u64 size) const;
  void keep_clear_of_host();
  Allocation owning(u64 address, std::string name, u64 size, Permission permission) const;
  Allocation borrowing(u64 address, std::string name, std::span<const u8> host, Permission permission) const;
  const Allocation& add_buffer(Allocation allocation);
  const Allocation& add(Table& table, Allocation allocation);
  void remove(u64 address);

  mutable std::mutex mutex_;
  Table allocations_;
  AddressMap addresses_;
  u64 allocated_bytes_ = 0;
  bool is_clear_of_host_ = false;
  bool has_set_aside_ = false;
  bool is_frozen_ = false;
  Table made_while_frozen_;
  std::atomic<bool> has_second_table_ = false;
  std::set<u64> released_while_frozen_;
};

/// The memory of one launch or one module, which is freed together when the arena ends.
class Arena {
 public:
  enum class Owner : u8 {
    Launch,  ///< the next launch gets the same addresses
    Module,  ///< its addresses rest, so that a stale pointer faults
  };

  explicit Arena(GlobalMemory& memory, Owner owner = Owner::Launch) : memory_(memory), owner_(owner) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  /// Zeroed, and so far from all others that a stray offset cannot reach one.
  const Allocation& allocate(std::string name, u64 size, Permission permission = Permission::Write);

  /// An unused address with `size` free bytes after it, for allocate_at and map.
  u64 reserve(u64 size);
  const Allocation& allocate_at(u64 address, std::string name, u64 size, Permission permission);
  /// Memory that the caller owns. Throws status 2 if the device has anything at those addresses.
  const Allocation& map(u64 address, std::string name, std::span<const u8> host, Permission permission);

  /// The first of `count` function addresses, kFunctionSpacing apart, that no other arena has had or will have.
  u64 reserve_functions(u64 count);

  [[nodiscard]] GlobalMemory& memory() const { return memory_; }
  /// By address.
  [[nodiscard]] std::vector<const Allocation*> allocations() const;

 private:
  const Allocation& add(Allocation allocation);

  GlobalMemory& memory_;
  Owner owner_;
  std::vector<u64> reserved_;
  std::vector<u64> added_;
};

}  // namespace lanewise::memory
