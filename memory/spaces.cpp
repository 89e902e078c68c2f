#include "memory/spaces.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "alu/atomic.hpp"
#include "alu/host_vector.hpp"
#include "base/text.hpp"

namespace lanewise::memory {
namespace {

constexpr u8 kJunk = 0xa5;

Error bad_access(bool writes, u64 bytes, std::string_view where) {
  return fault("{} {} at {}", writes ? "writes" : "reads", counted(bytes, "byte"), where);
}

Error beyond_scratch(const Scratch& scratch, bool writes, u64 bytes, u64 lane_offset) {
  return bad_access(writes, bytes,
                    fmt::format("scratch{:+}, but a work-item has {} of it; a deeper stack needs a larger stack_bytes",
                                static_cast<i32>(lane_offset), counted(scratch.lane_limit(), "byte")));
}

/// The host bytes of a global access. A load may get fewer than it asked for.
std::span<u8> global_bytes(const Spaces& spaces, u64 address, u64 bytes, bool writes) {
  Scratch& scratch = *spaces.scratch;
  if (is_scratch_address(address)) {
    const u64 position = address - kScratchAddress;
    if (position + bytes > scratch.limit())
      throw beyond_scratch(scratch, writes, bytes, position / 4 / scratch.lanes() * 4);
    scratch.extend(position + bytes);
    return {scratch.window().at(address), bytes};
  }
  const Allocation* allocation = spaces.global->find(address);
  if (allocation != nullptr) {
    if (allocation->permission == Permission::Unmodelled)
      throw unsupported("uses {}, which is not modelled", allocation->name);
    if (writes && allocation->permission != Permission::Write) {
      throw bad_access(writes, bytes,
                       fmt::format("{}+{}, which is read-only", allocation->name, address - allocation->address));
    }
    // Compilers widen a load to the end of its naturally aligned block.
    const u64 end = allocation->address + allocation->size;
    const u64 reach = writes ? end : round_up(end, std::bit_ceil(bytes));
    if (address + bytes <= reach) return {allocation->at(address), std::min(bytes, end - address)};
  }
  throw bad_access(writes, bytes, spaces.global->explain(address));
}

/// Calls `copy(host, done, count)` for each run of bytes that lies together in scratch.
template <class Copy>
void for_private_bytes(Scratch& scratch, const Place& place, u64 bytes, bool writes, Copy copy) {
  const u64 reach = writes ? scratch.lane_limit() : round_up(scratch.lane_limit(), std::bit_ceil(bytes));
  if (place.address >= scratch.lane_limit() || place.address + bytes > reach) {
    throw beyond_scratch(scratch, writes, bytes, place.address);
  }
  bytes = std::min(bytes, scratch.lane_limit() - place.address);
  scratch.extend(scratch.position(place.address + bytes - 1, place.lane) + 1);
  for (u64 done = 0; done < bytes;) {
    const u64 count = std::min(bytes - done, 4 - ((place.address + done) % 4));
    copy(scratch.window().host + scratch.position(place.address + done, place.lane), done, count);
    done += count;
  }
}

template <class F>
[[gnu::flatten]] bool apply_in_order(const Atomic atomic, std::span<AtomicLane> lanes) {
  using Lane = alu::Vector<typename F::Bits, 1>;
  bool changed = false;
  for (AtomicLane& lane : lanes) {
    const Lane old = Lane::load(lane.host);
    const Lane result =
        is_float(atomic.type)
            ? alu::float_atomic<F, Lane>(atomic.operation, old, lane.data, lane.second, atomic.floats)
            : alu::integer_atomic<Lane>(atomic.operation, is_signed(atomic.type), old, lane.data, lane.second);
    result.store(lane.host);
    lane.old = old.lanes[0];
    changed |= result.lanes[0] != lane.old;
  }
  return changed;
}

}  // namespace

bool apply_atomics(const Atomic& atomic, std::span<AtomicLane> lanes) {
  if (bits_of(atomic.type) == 16)
    return atomic.type == Type::BF16 ? apply_in_order<alu::Brain>(atomic, lanes)
                                     : apply_in_order<alu::Half>(atomic, lanes);
  return bits_of(atomic.type) == 32 ? apply_in_order<alu::Single>(atomic, lanes)
                                    : apply_in_order<alu::Double>(atomic, lanes);
}

Place locate(Space space, u64 address, i64 offset, unsigned lane) {
  if (space == Space::Generic) {
    space = Space::Global;
    if (address >> 32 == kSharedAperture) space = Space::Shared;
    if (address >> 32 == kPrivateAperture) space = Space::Private;
  }
  address += static_cast<u64>(offset);
  return {.space = space, .address = space == Space::Global ? address : static_cast<u32>(address), .lane = lane};
}

void Spaces::check_strictly(const Place& place, u64 bytes, bool writes) const {
  if (place.address % bytes != 0) {
    const Allocation* const home = place.space == Space::Global ? global->find(place.address) : nullptr;
    const std::string_view space = place.space == Space::Shared ? "shared" : "local";
    const std::string where = home != nullptr ? fmt::format("{}+{}", home->name, place.address - home->address)
                              : place.space == Space::Global ? fmt::format("{:#x}", place.address)
                                                             : fmt::format("{}+{}", space, place.address);
    throw bad_access(writes, bytes, fmt::format("{}, which is misaligned: not a multiple of {}", where, bytes));
  }
  if (place.space == Space::Shared && !shared.holds(place.address, bytes)) {
    throw bad_access(
        writes, bytes,
        fmt::format("shared{:+}, but a workgroup has {} of it; dynamic shared memory is set by shared_bytes",
                    static_cast<i32>(place.address), counted(shared.size, "byte")));
  }
}

void Spaces::load(const Place& place, std::span<u8> into) const {
  if (place.space == Space::Shared) {
    if (!shared.holds(place.address, into.size())) return void(std::ranges::fill(into, 0));
    std::memcpy(into.data(), shared.at(place.address), into.size());
    return;
  }
  std::ranges::fill(into, kJunk);
  if (place.space == Space::Private) {
    return for_private_bytes(*scratch, place, into.size(), false,
                             [&](const u8* host, u64 done, u64 count) { std::memcpy(&into[done], host, count); });
  }
  std::ranges::copy(global_bytes(*this, place.address, into.size(), false), into.begin());
}

void Spaces::store(const Place& place, std::span<const u8> from) const {
  if (place.space == Space::Shared) {
    // The words that are in range are kept.
    if (!shared.holds(place.address, std::min<u64>(from.size(), 4))) return;
    const u64 room = shared.size - place.address;
    std::memcpy(shared.at(place.address), from.data(), from.size() <= room ? from.size() : room / 4 * 4);
  } else if (place.space == Space::Private) {
    for_private_bytes(*scratch, place, from.size(), true,
                      [&](u8* host, u64 done, u64 count) { std::memcpy(host, &from[done], count); });
  } else {
    std::ranges::copy(from, global_bytes(*this, place.address, from.size(), true).begin());
  }
}

Spaces::Exchanged Spaces::atomic(const Place& place, const Atomic& atomic, u64 data, u64 second) const {
  const size_t bytes = bits_of(atomic.type) / 8;
  if (place.address % bytes != 0) {
    throw fault("does an atomic on {} at {:#x}, which is not a multiple of {}", counted(bytes, "byte"), place.address,
                bytes);
  }
  u64 value = 0;
  const std::span raw(reinterpret_cast<u8*>(&value), bytes);
  const bool in_place = place.space == Space::Global;
  AtomicLane lane{in_place ? global_bytes(*this, place.address, bytes, true).data() : raw.data(), data, second};
  if (!in_place) load(place, raw);
  const bool changed = apply_atomics(atomic, {&lane, 1});
  if (!in_place) store(place, raw);
  return {.old = lane.old, .changed = changed};
}

}  // namespace lanewise::memory
