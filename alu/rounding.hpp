// Between a format's bits and host floats: exact widening, and narrowing with one rounding.
// What these do to a NaN is up to the host, so callers set NaN results themselves.
#pragma once

#include "alu/float_format.hpp"

namespace lanewise::alu {

template <class F, class V>
As<typename F::Host, V> to_host(V x) {
  if constexpr (F::kIsHost) {
    return reinterpret<typename F::Host>(x);
  } else if constexpr (std::is_same_v<F, Brain>) {
    return reinterpret<float>(convert<u32>(x) << 16);
  } else if constexpr (V::kConvertsHalves) {
    return widen_half(x);
  } else {
    const auto bits = convert<u32>(x);
    const auto magnitude = bits & Half::kMagnitude;
    const auto normal = (magnitude << 13) + Single::power_of_two(-Half::kBias);
    const auto denormal = reinterpret<u32>(convert<float>(as_signed(magnitude)) * 0x1p-24F);
    const auto finite = select(magnitude < Half::kMinNormal, denormal, normal);
    return reinterpret<float>(select(magnitude < Half::kInfinity, finite, normal | Single::kInfinity) |
                              ((bits >> 15) << 31));
  }
}

template <class H>
using FormatOfHost = std::conditional_t<std::is_same_v<typename H::Element, float>, Single, Double>;

template <class H>
BitsOf<FormatOfHost<H>, H> host_bits(H x) {
  return reinterpret<typename FormatOfHost<H>::Bits>(x);
}

/// What to add to a magnitude so that dropping its low `dropped` bits rounds it.
template <class V>
V rounding_increment(V magnitude, V dropped, Mask<V> negative, Rounding rounding) {
  const V all = (V(1) << dropped) - 1;
  if (rounding == Rounding::NearestEven) return (all >> 1) + ((magnitude >> dropped) & 1);
  return select(rounds_away(negative, rounding), all, V(0));
}

/// Flushes what is below F's normal range after rounding to F's precision with an unbounded exponent.
template <class F, class H>
H flush_before_narrowing(H x, Rounding rounding) {
  using Wide = FormatOfHost<H>;
  const auto bits = host_bits(x);
  const auto magnitude = abs<Wide>(bits);
  using V = decltype(host_bits(x));
  const V increment =
      rounding_increment(magnitude, V(Wide::kMantissaBits - F::kMantissaBits), has_sign(bits), rounding);
  const auto tiny = magnitude + increment < Wide::power_of_two(1 - F::kBias);
  return reinterpret<typename H::Element>(select(tiny, sign_of<Wide>(bits), bits));
}

/// f32 to a 16-bit format in integer arithmetic.
template <class F, class V>
As<u16, V> narrow_bits(V bits, FloatPolicy policy) {
  constexpr int kLowestNormal = Single::kBias - F::kBias + 1;
  const V magnitude = abs<Single>(bits);
  // A result's exponent field rides above its mantissa, so that a carry out of the rounding lands in it.
  const V exponent = clamp(magnitude >> 23, 1, kLowestNormal);
  const V significand = magnitude - ((exponent - 1) << 23);
  const V dropped = min(V(23 - F::kMantissaBits + kLowestNormal) - exponent, V(26));
  const V result = (significand + rounding_increment(significand, dropped, has_sign(bits), policy.rounding)) >> dropped;
  const auto sign = convert<u16>(bits >> 16) & F::kSign;
  const auto too_large = select(is_finite<Single>(bits), overflowed<F>(sign, policy), sign | F::kInfinity);
  return select(result < F::kInfinity, sign | convert<u16>(result), too_large);
}

/// f64 to f32, rounded to odd, within the range that matters to f16. A second rounding is then harmless.
template <class H>
As<float, H> narrow_to_odd(H x) {
  constexpr u64 kDropped = low_bits(Double::kMantissaBits - Single::kMantissaBits);
  const auto bits = host_bits(x);
  const auto magnitude = abs<Double>(bits);
  const auto odd = (magnitude | ((magnitude & kDropped) + kDropped)) & ~kDropped;
  const auto in_range = clamp(odd, Double::power_of_two(-100), Double::power_of_two(100));
  const auto special = is_zero<Double>(bits) | ~is_finite<Double>(bits);
  return convert<float>(reinterpret<double>(select(special, bits, sign_of<Double>(bits) | in_range)));
}

/// The same over all of f32's range, which bf16 shares.
template <class H>
As<float, H> narrow_to_odd_in_full(H x) {
  const auto nearest = convert<float>(x);
  const H back = convert<double>(nearest);
  const auto truncated = host_bits(nearest) - convert<u32>(magnitude_of(back) > magnitude_of(x));
  return reinterpret<float>(truncated | convert<u32>(back != x));
}

/// Rounds a host float that is wider than F, by the policy's mode, flushing and overflow rule.
template <class F, class H>
BitsOf<F, H> narrow(H x, FloatPolicy policy) {
  if constexpr (!F::kIsHost && std::is_same_v<typename H::Element, double>) {
    return narrow<F>(std::is_same_v<F, Brain> ? narrow_to_odd_in_full(x) : narrow_to_odd(x), policy);
  } else {
    if (policy.flush_outputs) x = flush_before_narrowing<F>(x, policy.rounding);
    if constexpr (F::kIsHost) {
      return host_bits(rounded(policy.rounding, [](H wide) { return convert<float>(wide); }, x));
    } else {
      if constexpr (std::is_same_v<F, Half> && H::kConvertsHalves) {
        if (policy.rounding == Rounding::NearestEven && !policy.saturate_half_overflow) return narrow_half(x);
      }
      return narrow_bits<F>(host_bits(x), policy);
    }
  }
}

/// The bits of a result that was computed in F's host type, or in a wider one.
template <class F, class H>
BitsOf<F, H> from_host(H x, FloatPolicy policy) {
  if constexpr (sizeof(typename H::Element) == sizeof(typename F::Bits)) {
    return flush_output<F>(host_bits(x), policy);
  } else {
    return narrow<F>(x, policy);
  }
}

/// a * b + c, where the product is exact in H, rounded so that narrowing it rounds only once.
template <class H>
H fma_before_narrowing(H a, H b, H c, Rounding rounding) {
  if (rounding != Rounding::NearestEven) return rounded(rounding, [](H x, H y, H z) { return (x * y) + z; }, a, b, c);
  // Round to odd, from the sum's exact error (Knuth's two-sum). The error is NaN if the sum is not finite.
  const H product = a * b;
  const H sum = product + c;
  const H from_c = sum - product;
  const H error = (product - (sum - from_c)) + (c - from_c);
  const auto bits = host_bits(sum);
  const auto truncated = bits - ((bits ^ host_bits(error)) >> (FormatOfHost<H>::kBits - 1));
  return reinterpret<typename H::Element>(select((error < 0) | (error > 0), truncated | 1, bits));
}

}  // namespace lanewise::alu
