// tf32 and the two 8-bit formats, which are only converted to and from.
#pragma once

#include "alu/rounding.hpp"

namespace lanewise::alu {

/// Gives f32 bits with the low 13 clear.
template <class V>
V round_to_tf32(V x, unsigned variant, Rounding rounding) {
  constexpr u32 kDropped = 0x1fff;
  const V magnitude = abs<Single>(x);
  const V increment =
      (variant & kTiesAway) != 0 ? V(0x1000) : rounding_increment(magnitude, V(13), has_sign(x), rounding);
  const V largest = (variant & kStaysFinite) != 0 ? Single::kMaxFinite : Single::kInfinity;
  V nan = Single::kMagnitude & ~kDropped;
  if ((variant & kTiesAway) != 0) {
    // ptxas builds .rna of integer operations, which treat a NaN as they do an infinity.
    nan = (x & ~kDropped) - ((variant & kStaysFinite) != 0 ? kDropped + 1 : 0);
  }
  return select(is_nan<Single>(x), nan, (sign_of<Single>(x) | min(magnitude + increment, largest)) & ~kDropped);
}

/// From f32, to nearest-even. Overflow and infinity give the largest finite value.
template <class V>
V narrow_to_fp8(V x, unsigned mantissa_bits) {
  const unsigned lowest_normal = Single::kBias - (mantissa_bits == 3 ? 6 : 14);
  const V magnitude = abs<Single>(x);
  const V exponent = clamp(magnitude >> 23, 1, lowest_normal);
  const V significand = magnitude - ((exponent - 1) << 23);
  const V dropped = min(V(23 - mantissa_bits + lowest_normal) - exponent, V(26));
  const V result =
      (significand + rounding_increment(significand, dropped, has_sign(x), Rounding::NearestEven)) >> dropped;
  return select(is_nan<Single>(x), V(0x7f),
                (sign_of<Single>(x) >> 24) | min(result, V(mantissa_bits == 3 ? 0x7e : 0x7b)));
}

/// The low byte of `x` as an f16, which holds every value of both formats.
template <class V>
V widen_fp8(V x, unsigned mantissa_bits) {
  V half = x << 8;
  if (mantissa_bits == 3) {
    const V magnitude = x & 0x7f;
    const V scaled = narrow<Half>(to_host<Half>(magnitude << 7) * 256, {});
    half = sign_of<Half>(half) | select(magnitude == 0x7f, V(Half::kMagnitude), scaled);
  }
  return select(is_nan<Half>(half), V(Half::kMagnitude), half);
}

}  // namespace lanewise::alu
