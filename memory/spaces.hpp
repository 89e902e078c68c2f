// All the memory that one wave can reach, accessed one lane at a time with every rule checked.
// lane_access.hpp has the fast paths for the cases that plainly pass.
#pragma once

#include "alu/lanes.hpp"
#include "base/error.hpp"
#include "memory/scratch.hpp"

namespace lanewise::memory {

enum class Space : u8 {
  Global,
  Shared,   ///< LDS
  Private,  ///< scratch
  Generic,  ///< any of the three, by the address's upper word
};

/// The least 32-bit offset that looks negative. No offset into shared memory or scratch is that large.
constexpr u32 kNegativeOffset = 0x8000'0000;

struct Place {
  Space space;
  u64 address;
  unsigned lane;
};

/// Settles a generic address. The aperture is picked before `offset` is added.
Place locate(Space space, u64 address, i64 offset, unsigned lane);

struct Atomic {
  Operation operation;
  Type type;
  alu::FloatPolicy floats;
};

/// One lane's part in an atomic on host memory.
struct AtomicLane {
  u8* host;
  u64 data;
  u64 second;
  u64 old;
};

/// Does the lanes in order, and sets each one's `old`. True if memory changed.
bool apply_atomics(const Atomic& atomic, std::span<AtomicLane> lanes);

struct Spaces {
  const GlobalMemory* global = nullptr;
  Window shared;
  Scratch* scratch = nullptr;

  /// A bad access throws status 3. Outside the shared window, loads give zeros and stores are dropped.
  void load(const Place& place, std::span<u8> into) const;
  void store(const Place& place, std::span<const u8> from) const;

  /// Throws status 3 for an address that is misaligned, or outside the shared window.
  void check_strictly(const Place& place, u64 bytes, bool writes) const;

  /// Whether the access lies in an aligned word, only part of which is in a buffer or in shared memory. Compilers widen
  /// an 8- or 16-bit atomic to such a word. `load` may read all of it, and `atomic` may change the part inside.
  [[nodiscard]] bool is_in_edge_word(const Place& place, u64 bytes) const;

  struct Exchanged {
    u64 old;
    bool changed;
  };
  /// The caller sees to it that no other thread does an atomic at the same time.
  [[nodiscard]] Exchanged atomic(const Place& place, const Atomic& atomic, u64 data, u64 second) const;
};

}  // namespace lanewise::memory
