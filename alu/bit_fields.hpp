// Shifts and fields whose counts are clamped, not wrapped, and PTX's permutes.
#pragma once

#include "alu/bits.hpp"

namespace lanewise::alu {

template <class V, class Count>
V shift_left_clamped(V value, Count count) {
  return select(count < kWidth<V>, value << wrapped<V>(count), V(0));
}

template <class V, class Count>
V shift_right_clamped(V value, Count count) {
  if constexpr (kIsSigned<V>) {
    return value >> convert_to<V>(min(count, Count(kWidth<V> - 1)));
  } else {
    return select(count < kWidth<V>, value >> wrapped<V>(count), V(0));
  }
}

/// As measured, the 32-bit forms read 8 bits of a field's position and length, and the 64-bit ones all 32.
template <class V, class Count>
Count field_count(Count count) {
  return kWidth<V> == 32 ? count & 0xff : count;
}

template <class V, class Count>
V extract_field(V value, Count position, Count length) {
  return extract_bits(shift_right_clamped(value, field_count<V>(position)), V(0),
                      convert_to<V>(min(field_count<V>(length), Count(kWidth<V>))));
}

template <class V, class Count>
V insert_field(V field, V into, Count position, Count length) {
  position = field_count<V>(position);
  const V mask = shift_left_clamped(~shift_left_clamped(~V(0), field_count<V>(length)), position);
  return (into & ~mask) | ((field << wrapped<V>(position)) & mask);
}

/// The high word of {high, low} shifted left, or the low word of it shifted right.
template <class V>
V shift_pair(V low, V high, V count, unsigned variant) {
  count = (variant & kFunnelClamps) != 0 ? min(count, V(32)) : count & 31;
  if ((variant & kFunnelLeft) != 0) count = V(32) - count;
  return select(count == 32, high, funnel_shift(high, low, count & 31));
}

/// Each of the low four nibbles picks a byte of {high, low}; with its top bit set, that byte's sign.
template <class V>
V permute_by_nibbles(V low, V high, V nibbles) {
  V result = 0;
  for (int index = 0; index < 4; ++index) {
    const V nibble = nibbles >> (4 * index);
    const V picked = (select((nibble & 4) == 0, low, high) >> ((nibble & 3) << 3)) & 0xff;
    result = result | (select((nibble & 8) == 0, picked, -(picked >> 7) & 0xff) << (8 * index));
  }
  return result;
}

/// Bit 4a + 2b + c of `table` is the result for the bits a, b and c.
template <class V>
V logic_by_table(V a, V b, V c, unsigned table) {
  const auto entry = [&](unsigned index) { return V(bit(table, index) ? ~0U : 0U); };
  const auto pick = [](V by, V one, V zero) { return (by & one) | (~by & zero); };
  const auto by_c = [&](unsigned index) { return pick(c, entry(index + 1), entry(index)); };
  return pick(a, pick(b, by_c(6), by_c(4)), pick(b, by_c(2), by_c(0)));
}

/// The place of the nth set bit, counting up from `base`, or down for a negative n.
template <class V>
V find_nth_one(V mask, V base, V n) {
  const auto down = as_signed(n) < 0;
  base = base & 31;
  V left = select(down, reverse_bits(mask) & (~V(0) << (base ^ 31)), mask & (select(n == 0, V(1), ~V(0)) << base));
  const V count = select(down, -n, n);
  for (unsigned passed = 1; passed <= 32; ++passed) left = select(count > passed, left & (left - 1), left);
  return select(down & (left != 0), find_one(left) ^ 31, find_one(left));
}

/// The lane that `lane` reads in a shuffle, and whether that is within its segment. If not, it reads itself.
template <class V>
WithFlag<V> shuffle_source(V lane, V distance, V bounds, unsigned mode) {
  const V n = distance & 31;
  const V segment = (bounds >> 8) & 31;
  const V bound = (lane & segment) | (bounds & 31 & ~segment);
  V source = (lane & segment) | (n & ~segment);
  if (mode == kShuffleUp) source = lane - n;
  if (mode == kShuffleDown) source = lane + n;
  if (mode == kShuffleButterfly) source = lane ^ n;
  const Mask<V> valid = mode == kShuffleUp ? as_signed(source) >= as_signed(bound) : source <= bound;
  return {select(valid, source, lane), valid};
}

}  // namespace lanewise::alu
