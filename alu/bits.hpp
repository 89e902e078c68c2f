// Shifts, bit fields, bit counts and byte permutes.
#pragma once

#include <array>

#include "alu/lanes.hpp"

namespace lanewise::alu {

/// A shift count, of which only the bits that can address V's width are read.
template <class V, class Count>
V wrapped(Count count) {
  return convert_to<V>(count) & (kWidth<V> - 1);
}

/// `width` bits of `value` from `offset` up, extended by V's signedness. The width may exceed V's.
template <class V>
V extract_bits(V value, V offset, V width) {
  const V spare = (V(kWidth<V>) - min(width, V(kWidth<V>))) & (kWidth<V> - 1);
  return select(width == 0, V(0), ((value >> offset) << spare) >> spare);
}

/// The low `bits` bits, extended by V's signedness.
template <class V>
V extend_low(V value, int bits) {
  return (value << (kWidth<V> - bits)) >> (kWidth<V> - bits);
}

template <class V>
V byte_of(V value, int index) {
  return (value >> (8 * index)) & 0xff;
}

/// The low word of {high, low} >> count, for counts below 32.
template <class V>
V funnel_shift(V high, V low, V count) {
  return (low >> count) | ((high << 1) << (V(31) - count));
}

template <class V>
As<u32, V> index_or_none(V value, V index) {
  return select(value == 0, As<u32, V>(~0U), convert<u32>(index));
}

template <class V>
As<u32, V> find_one(V value) {
  return index_or_none(value, V(kWidth<V> - 1) - leading_zeros(value & -value));
}

template <class V>
As<u32, V> find_leading_one(V value) {
  return index_or_none(value, leading_zeros(value));
}

/// Each selector picks a byte of {high, low} (0 to 7), the sign of one of its halves (8 to 11), 0 or 0xff.
template <class V>
V permute_bytes(V high, V low, V selectors) {
  V result = 0;
  for (int index = 0; index < 4; ++index) {
    const V selector = byte_of(selectors, index);
    const V picked = (select(selector < 4, low, high) >> ((selector & 3) << 3)) & 0xff;
    const V sign = (select(selector < 10, low, high) >> (((selector & 1) << 4) + 15)) & 1;
    const V filled = select(selector < 12, sign, convert_to<V>(selector > 12));
    result = result | (select(selector < 8, picked, -filled & 0xff) << (8 * index));
  }
  return result;
}

/// Bit 4n says whether any of bits 4n to 4n+3 is set.
template <class V>
V any_in_quad(V value) {
  const V pairs = value | (value >> 1);
  return (pairs | (pairs >> 2)) & 0x1111'1111'1111'1111;
}

template <class V>
V quad_mask(V value) {
  const V quads = any_in_quad(value);
  V result = 0;
  for (int quad = 0; quad < kWidth<V> / 4; ++quad) result = result | ((quads >> (3 * quad)) & (u64{1} << quad));
  return result;
}

/// Doubles each of the low 32 bits.
template <class V>
V replicate_bits(V value) {
  value = (value | (value << 16)) & 0x0000'ffff'0000'ffff;
  value = (value | (value << 8)) & 0x00ff'00ff'00ff'00ff;
  value = (value | (value << 4)) & 0x0f0f'0f0f'0f0f'0f0f;
  value = (value | (value << 2)) & 0x3333'3333'3333'3333;
  value = (value | (value << 1)) & 0x5555'5555'5555'5555;
  return value | (value << 1);
}

/// How many of `mask`'s bits stand for lanes below `lane`, where bit 0 is lane `first`.
template <class V>
V count_lanes_below(V mask, V lane, int first) {
  const V below = max(lane, V(first)) - first;
  return count_ones(select(below < 32, mask & ((V(1) << (below & 31)) - 1), mask));
}

/// V_SCREEN_PARTITION_4SE_B32's 256 results from the Vega manual, eight to a word, lowest first.
inline constexpr std::array<u32, 32> kScreenPartitions{
    0xfff5f731, 0xfffffff7, 0xffafe62f, 0xffffffbf, 0xf5ffc4fd, 0xfffffdff, 0xafff8fb9, 0xffffefff,
    0xfdc4ffff, 0xfffefff6, 0xb98fffff, 0xffdff99f, 0x31f7ffff, 0xfbfff9ff, 0x2fe6ffff, 0x7fff6ff6,
    0xfffffffb, 0xfffafb32, 0xffffff7f, 0xff5fd91f, 0xfffffeff, 0xfaffc8fe, 0xffffdfff, 0x5fff4f76,
    0xfffdfff9, 0xfec8ffff, 0xffeff66f, 0x764fffff, 0xf7fff6ff, 0x32fbffff, 0xbfff9ff9, 0x1fd9ffff};

template <class V>
V screen_partition(V value) {
  return (lookup(kScreenPartitions, (value >> 3) & 31) >> ((value & 7) << 2)) & 15;
}

}  // namespace lanewise::alu
