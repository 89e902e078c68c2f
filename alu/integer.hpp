// Integer arithmetic.
#pragma once

#include "alu/bits.hpp"

namespace lanewise::alu {

/// V's lanes as 64-bit integers of the same signedness.
template <class V>
using Long = As<std::conditional_t<kIsSigned<V>, i64, u64>, V>;

template <class V>
Long<V> lengthen(V value) {
  return convert_to<Long<V>>(value);
}

/// Narrows an exact result to V, wrapping or saturating.
template <class V, class Wide>
V fit(Wide exact, bool saturate) {
  if (saturate) exact = clamp(exact, kIsSigned<Wide> ? Limits<V>::min() : 0, Limits<V>::max());
  return convert_to<V>(exact);
}

/// The flag is the carry, or for signed lanes the overflow.
template <class V>
WithFlag<V> add_carry(V a, V b, Mask<V> carry_in, bool saturate) {
  const V sum = a + b + convert_to<V>(carry_in);
  if constexpr (kIsSigned<V>) {
    const Mask<V> overflow = ((a ^ sum) & (b ^ sum)) < 0;
    return {saturate ? select(overflow, (a >> (kWidth<V> - 1)) ^ Limits<V>::max(), sum) : sum, overflow};
  } else {
    const Mask<V> carry = (sum < a) | (carry_in & (sum == a));
    return {saturate ? select(carry, V(Limits<V>::max()), sum) : sum, carry};
  }
}

/// The flag is the borrow, or for signed lanes the overflow.
template <class V>
WithFlag<V> sub_borrow(V a, V b, Mask<V> borrow_in, bool saturate) {
  const V difference = a - b - convert_to<V>(borrow_in);
  if constexpr (kIsSigned<V>) {
    const Mask<V> overflow = ((a ^ b) & (a ^ difference)) < 0;
    return {saturate ? select(overflow, (a >> (kWidth<V> - 1)) ^ Limits<V>::max(), difference) : difference, overflow};
  } else {
    const Mask<V> borrow = (a < b) | (borrow_in & (a == b));
    return {saturate ? select(borrow, V(0), difference) : difference, borrow};
  }
}

/// a * b + c in the type of c.
template <class Factor, class V>
V mad(Factor a, Factor b, V c, bool saturate) {
  if (saturate) return fit<V>((lengthen(a) * lengthen(b)) + lengthen(c), true);
  return (convert_to<V>(a) * convert_to<V>(b)) + c;
}

template <class V>
V mul_high(V a, V b) {
  return convert_to<V>((lengthen(a) * lengthen(b)) >> 32);
}

/// The flag is bit 64 of the 65-bit sum.
template <class V>
WithFlag<Long<V>> mad_wide(V a, V b, Long<V> c, bool saturate) {
  const WithFlag<Long<V>> sum = add_carry(lengthen(a) * lengthen(b), c, Mask<V>(false), saturate);
  if constexpr (kIsSigned<V>) return {sum.value, select(sum.flag, c < 0, sum.value < 0)};
  return sum;
}

template <class V>
V median(V a, V b, V c) {
  return max(min(a, b), min(max(a, b), c));
}

/// Whether the relation of a to b is one of `outcomes`.
template <class V>
Mask<V> compare(V a, V b, unsigned outcomes) {
  switch (outcomes & (kLess | kEqual | kGreater)) {
    case kLess: return a < b;
    case kEqual: return a == b;
    case kLess | kEqual: return a <= b;
    case kGreater: return a > b;
    case kLess | kGreater: return (a < b) | (a > b);
    case kGreater | kEqual: return a >= b;
    case 0: return false;
    default: return (a <= b) | (a > b);
  }
}

template <class V>
V distance(V a, V b) {
  return max(a, b) - min(a, b);
}

/// Bit 0 of each byte of `round_up` says which way that byte's average rounds.
template <class V>
V average_bytes(V a, V b, V round_up) {
  return (a & b) + (((a ^ b) >> 1) & 0x7f7f'7f7f) + ((a ^ b) & round_up & 0x0101'0101);
}

template <class V>
V absolute_differences(V a, V b, unsigned kind) {
  if (kind == kSadWord) return distance(a, b);
  if (kind == kSadHalves) return distance(a & 0xffff, b & 0xffff) + distance(a >> 16, b >> 16);
  V sum = 0;
  for (int index = 0; index < 4; ++index) {
    const V term = distance(byte_of(a, index), byte_of(b, index));
    sum = sum + (kind == kSadMaskedBytes ? select(byte_of(b, index) == 0, V(0), term) : term);
  }
  return kind == kSadBytesHigh ? sum << 16 : sum;
}

/// Four sums, of `reference` against each byte offset in `window`, added to four 16-bit totals.
template <class Wide, class V>
Wide quad_sum_of_differences(Wide window, V reference, Wide totals, const Control& control) {
  Wide result = 0;
  for (int index = 0; index < 4; ++index) {
    const V total = convert_to<V>(totals >> (16 * index)) & 0xffff;
    const V sum = total + absolute_differences(convert_to<V>(window >> (8 * index)), reference, control.variant);
    result = result | (convert_to<Wide>(control.saturate ? min(sum, V(0xffff)) : sum & 0xffff) << (16 * index));
  }
  return result;
}

/// The dot product of packed integers, plus c. It saturates once, after the whole sum.
template <class Packed, class V>
V dot_product(Packed a, Packed b, V c, const Control& control) {
  const int width = control.variant & (kFirstSigned - 1);
  const auto element = [&](Packed word, int offset, bool is_signed) {
    const Packed top = word << (32 - width - offset);
    return is_signed ? as_signed(top) >> (32 - width) : as_signed(top >> (32 - width));
  };
  const auto sum_in = [&]<class Sum>(Sum sum) {
    for (int offset = 0; offset < 32; offset += width) {
      sum = sum + (convert_to<Sum>(element(a, offset, (control.variant & kFirstSigned) != 0)) *
                   convert_to<Sum>(element(b, offset, (control.variant & kSecondSigned) != 0)));
    }
    return sum;
  };
  return control.saturate ? fit<V>(sum_in(convert<i64>(c)), true) : sum_in(c);
}

}  // namespace lanewise::alu
