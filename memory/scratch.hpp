// One wave's private memory. It grows as it is used, so a generous stack limit costs nothing.
#pragma once

#include <utility>
#include <vector>

#include "memory/address_map.hpp"
#include "memory/global_memory.hpp"
#include "memory/junk.hpp"

namespace lanewise::memory {

/// A GFX9 kernel is given a base this far below kScratchAddress, and must add its wave's offset.
constexpr u32 kScratchWaveOffset = 1 << 24;

constexpr bool is_scratch_address(u64 address) { return (address - kScratchAddress) >> 40 == 0; }

/// Laid out as on AMD hardware: each word of a lane is followed by that word of the next lane.
class Scratch {
 public:
  void reset(u32 bytes_per_lane, unsigned lanes, const Junk& junk) {
    junk_ = &junk;
    lane_limit_ = bytes_per_lane;
    lanes_ = lanes;
    // The next wave will likely use as much, and then takes the fast paths from its first access.
    constexpr u64 kMostKept = 8192;
    extend(std::min(std::exchange(window_.size, 0), kMostKept));
  }

  [[nodiscard]] u32 lane_limit() const { return lane_limit_; }
  [[nodiscard]] unsigned lanes() const { return lanes_; }
  [[nodiscard]] u64 limit() const { return round_up(lane_limit_, 4) * lanes_; }

  /// The part that has been used so far.
  [[nodiscard]] const Window& window() const { return window_; }

  [[nodiscard]] u64 position(u64 offset, unsigned lane) const {
    return ((((offset / 4) * lanes_) + lane) * 4) + (offset % 4);
  }

  /// Makes the first `size` bytes usable.
  void extend(u64 size);

 private:
  std::vector<u8> bytes_;
  Window window_{.address = kScratchAddress};
  const Junk* junk_ = nullptr;
  u32 lane_limit_ = 0;
  unsigned lanes_ = 0;
};

}  // namespace lanewise::memory
