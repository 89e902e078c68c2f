// Operations on a float's exponent, or on its whole and fractional parts.
#pragma once

#include <array>

#include "alu/float_arithmetic.hpp"

namespace lanewise::alu {

/// x = mantissa * 2^exponent, with the mantissa's magnitude in [0.5, 1).
template <class V>
struct Parts {
  V mantissa;
  Signed<V> exponent;
};

/// A zero, an infinity or a NaN is its own mantissa, with exponent 0.
template <class F, class V>
Parts<V> split(V x) {
  const V shift = select(is_tiny<F>(x), leading_zeros(abs<F>(x)) - (F::kBits - F::kMantissaBits - 1), V(0));
  const V mantissa = sign_of<F>(x) | F::power_of_two(-1) | ((x << shift) & F::kMantissa);
  const Signed<V> exponent = max(exponent_field<F>(x), Signed<V>(1)) - as_signed(shift) - (F::kBias - 1);
  const auto special = is_zero<F>(x) | ~is_finite<F>(x);
  return {select(special, x, mantissa), select(special, Signed<V>(0), exponent)};
}

template <class F, class V>
V frexp_mantissa(V x, FloatPolicy policy) {
  return select(is_nan<F>(x), pass_nan<F>(x, policy), split<F>(flush_input<F>(x, policy)).mantissa);
}

/// 2^exponent, for an exponent in F's normal range.
template <class F, class Exponent>
As<typename F::Host, Exponent> host_power_of_two(Exponent exponent) {
  return to_host<F>(convert<typename F::Bits>(exponent + F::kBias) << F::kMantissaBits);
}

template <class F, class V, class Exponent>
V ldexp(V x, Exponent exponent, FloatPolicy policy) {
  x = flush_input<F>(x, policy);
  const auto nan = [&] { return pass_nan<F>(x, policy); };
  // Beyond this every result has overflowed or vanished.
  constexpr int kFar = F::kBias + F::kMantissaBits + 3;
  exponent = clamp(exponent, -2 * kFar, 2 * kFar);
  if constexpr (F::kIsHost) {
    const auto [mantissa, own] = split<F>(x);
    const Signed<V> total = clamp(own + convert_to<Signed<V>>(exponent), -kFar, kFar);
    // The first of two steps is exact.
    const auto halfway = to_host<F>(mantissa) * host_power_of_two<F>(total >> 1);
    V result = host_bits(rounded(
        policy.rounding, [](auto a, auto b) { return a * b; }, halfway, host_power_of_two<F>(total - (total >> 1))));
    if (policy.flush_outputs) result = select((total < 2 - F::kBias) & is_finite<F>(x), sign_of<F>(x), result);
    return rarely(is_nan<F>(x), result, nan);
  } else {
    return rarely(is_nan<F>(x), narrow<F>(to_host<F>(x) * host_power_of_two<Single>(exponent), policy), nan);
  }
}

/// AMD's omod: 1 doubles, 2 quadruples and 3 halves. Zeros and denormals become +0.
template <class F, class V>
V scale_output(V x, unsigned omod, FloatPolicy policy) {
  const V sign = sign_of<F>(x);
  const V magnitude = omod == 3 ? abs<F>(x) - F::kMinNormal : abs<F>(x) + (omod * F::kMinNormal);
  const V scaled = select(magnitude < F::kInfinity, flush<F>(sign | magnitude), overflowed<F>(sign, policy));
  return select(is_finite<F>(x), select(is_tiny<F>(x), V(0), scaled), x);
}

template <class H>
H host_round(H x, unsigned direction) {
  switch (direction) {
    case kUp: return ceil(x);
    case kDown: return floor(x);
    case kTruncate: return trunc(x);
    default: return round_even(x);
  }
}

template <class F, class V>
V round_to_integral(V x, unsigned direction, FloatPolicy policy) {
  const V whole = from_host<F>(host_round(to_host<F>(flush_input<F>(x, policy)), direction), {});
  return rarely(is_nan<F>(x), whole, [&] { return pass_nan<F>(x, policy); });
}

/// x - floor(x), and below 1 even where that rounds to 1.
template <class F, class V>
V fract(V x, FloatPolicy policy) {
  const V difference = sub<F>(x, round_to_integral<F>(x, kDown, policy), policy);
  return select(difference == F::kOne, V(F::kOne - 1), difference);
}

/// The first 1,184 bits of 2/pi, which is as many as the hardware has.
inline constexpr std::array<u32, 40> kTwoOverPi{
    0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab, 0xdebbc561,
    0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5, 0x2ebb4484,
    0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f,
    0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b,
    0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046};

/// 53 bits of 2/pi for reducing x: the `segment`th group after those that only add whole turns.
template <class V, class Index>
V trig_preop(V x, Index segment, FloatPolicy policy) {
  const Index exponent = convert<u32>(exponent_field<Double>(x));
  const Index skipped = ((segment & 31) * 53) + max(exponent, Index(1077)) - 1077;
  const auto word = [&](int index) { return convert<u64>(lookup(kTwoOverPi, min((skipped >> 5) + index, Index(39)))); };
  const V within = convert<u64>(skipped & 31);
  const V window = ((((word(0) << 32) | word(1)) << within) | ((word(2) << within) >> 32)) >> 11;
  const Index scale = select(exponent >= 1968, Index(128), Index(0)) - 53 - skipped;
  policy.rounding = Rounding::TowardZero;
  return ldexp<Double>(host_bits(convert<double>(as_signed(window))), as_signed(scale), policy);
}

}  // namespace lanewise::alu
