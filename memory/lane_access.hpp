// Loads and stores for 32 lanes at once, on host memory that the caller has already checked.
// Compiled once for each host instruction set.
#pragma once

#include <bit>
#include <utility>

#include "alu/host_vector.hpp"
#include "memory/host_bytes.hpp"

namespace lanewise::memory {
inline namespace LANEWISE_SIMD {

constexpr u32 kAllLanes = ~0U;

/// One 32-bit register of 32 lanes.
using Row = alu::Vector<u32, kRowLanes>;

template <int Bytes>
constexpr int kWords = (Bytes + 3) / 4;

template <int Bytes>
using Rows = std::array<Row, kWords<Bytes>>;

inline Row lane_numbers() {
  return []<size_t... Lane>(std::index_sequence<Lane...>) {
    return Row::of({Lane...});
  }(std::make_index_sequence<kRowLanes>());
}

/// Whether `condition` holds in all the lanes of `mask`.
inline bool all_in(u32 mask, Row::Flags condition) { return (mask & ~alu::to_bits(condition)) == 0; }

/// Where the lanes of `mask`, which is not empty, access memory.
struct LaneOffsets {
  u8* base;
  u64 size;  ///< of the memory at `base`
  Row offsets;
  u32 mask;
  u32 first;  ///< the lowest active lane's offset

  /// The offset that lane 0 has if the active lanes' accesses lie side by side.
  template <int Bytes>
  [[nodiscard]] u32 start() const {
    return first - (Bytes * static_cast<u32>(std::countr_zero(mask)));
  }
  template <int Bytes>
  [[nodiscard]] bool contiguous() const {
    return all_in(mask, offsets == (lane_numbers() * Bytes) + start<Bytes>()) && start<Bytes>() <= first &&
           start<Bytes>() <= ~0U - (Bytes * kRowLanes);
  }
};

/// Memory order to register order: word w of every lane.
template <int Bytes>
Rows<Bytes> split_lanes(const u8* memory) {
  if constexpr (Bytes < 4) {
    return {alu::convert<u32>(alu::Vector<std::conditional_t<Bytes == 1, u8, u16>, kRowLanes>::load(memory))};
  } else {
    constexpr int kCount = kWords<Bytes>;
    const auto all = alu::Vector<u32, kRowLanes * kCount>::load(memory).lanes;
    const auto row = [&]<size_t Word, size_t... Lane>(std::index_sequence<Lane...>) {
      return Row::of(__builtin_shufflevector(all, all, ((Lane * kCount) + Word)...));
    };
    return [&]<size_t... Word>(std::index_sequence<Word...>) {
      return Rows<Bytes>{row.template operator()<Word>(std::make_index_sequence<kRowLanes>())...};
    }(std::make_index_sequence<kCount>());
  }
}

/// Register order to memory order.
template <int Bytes>
void join_lanes(const u8* rows, u8* memory) {
  if constexpr (Bytes < 4) {
    alu::convert<std::conditional_t<Bytes == 1, u8, u16>>(Row::load(rows)).store(memory);
  } else {
    constexpr int kCount = kWords<Bytes>;
    using All = alu::Vector<u32, kRowLanes * kCount>;
    const auto all = All::load(rows).lanes;
    [&]<size_t... Index>(std::index_sequence<Index...>) {
      All::of(__builtin_shufflevector(all, all, (((Index % kCount) * kRowLanes) + (Index / kCount))...)).store(memory);
    }(std::make_index_sequence<size_t{kRowLanes} * kCount>());
  }
}

/// Narrow values are zero-extended. Inactive lanes get any value.
template <int Bytes>
[[gnu::always_inline]] inline Rows<Bytes> load_lanes(const LaneOffsets& lanes) {
  const u8* const first = lanes.base + lanes.first;
  if (lanes.contiguous<Bytes>() && u64{lanes.start<Bytes>()} + (u64{Bytes} * kRowLanes) <= lanes.size + kSlackBytes) {
    return split_lanes<Bytes>(lanes.base + lanes.start<Bytes>());
  }
  Rows<Bytes> rows;
  const Row distance = lanes.offsets - lanes.first;
  if (all_in(lanes.mask, distance == 0)) {
    for (int word = 0; word < kWords<Bytes>; ++word) {
      u32 value = 0;
      std::memcpy(&value, first + (4 * word), Bytes < 4 ? Bytes : 4);
      rows[word] = value;
    }
    return rows;
  }
  // Lanes that stay close to the first one take a permute in place of a gather.
  if (alu::kPermutesWords && Bytes >= 4 &&
      all_in(lanes.mask, ((distance & ~0xfcU) == 0) & (lanes.offsets >= lanes.first))) {
    for (int word = 0; word < kWords<Bytes>; ++word) rows[word] = alu::lookup_in<64>(first + (4 * word), distance >> 2);
    return rows;
  }
  alignas(64) std::array<u32, kRowLanes> offsets;
  select(alu::from_bits<kRowLanes>(lanes.mask), lanes.offsets, Row(lanes.first)).store(offsets.data());
  alignas(64) std::array<u8, size_t{kRowLanes} * Bytes> gathered;
  alu::pin(offsets);  // extracting lanes from registers is slower than loading them
  for (size_t lane = 0; lane < kRowLanes; ++lane)
    std::memcpy(&gathered[lane * Bytes], lanes.base + offsets[lane], Bytes);
  return split_lanes<Bytes>(gathered.data());
}

/// Where lanes collide, the highest wins.
template <int Bytes>
[[gnu::always_inline]] inline void store_lanes(const LaneOffsets& lanes, const u8* rows) {
  if (lanes.mask == kAllLanes && lanes.contiguous<Bytes>()) return join_lanes<Bytes>(rows, lanes.base + lanes.first);
  alignas(64) std::array<u32, kRowLanes> offsets;
  alignas(64) std::array<u8, size_t{kRowLanes} * Bytes> joined;
  lanes.offsets.store(offsets.data());
  join_lanes<Bytes>(rows, joined.data());
  alu::pin(offsets);
  for (u32 left = lanes.mask; left != 0; left &= left - 1) {
    const int lane = std::countr_zero(left);
    std::memcpy(lanes.base + offsets[lane], &joined[lane * Bytes], Bytes);
  }
}

}  // namespace LANEWISE_SIMD
}  // namespace lanewise::memory
