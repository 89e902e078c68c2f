// The three helpers of AMD's division sequence. The manuals' pseudocode for them is wrong; these
// rules are the ones that AMD's rocjitsu project measured on gfx1100.
#pragma once

#include "alu/float_parts.hpp"

namespace lanewise::alu {

template <class F>
constexpr int kDivisionScale = F::kBits == 32 ? 64 : 128;

/// Scales `value`, which is the denominator or the numerator, so that the iteration meets no denormal.
/// The flag says that the quotient must be scaled back.
template <class F, class V>
WithFlag<V> div_scale(V value, V denominator, V numerator, FloatPolicy policy) {
  constexpr int kFarApart = F::kBits == 32 ? 96 : 768;
  constexpr int kSmallNumerator = F::kMantissaBits + 1;
  value = flush_input<F>(value, policy);
  denominator = flush_input<F>(denominator, policy);
  numerator = flush_input<F>(numerator, policy);
  const auto low = exponent_field<F>(denominator);
  const auto high = exponent_field<F>(numerator);
  const auto is_denominator = value == denominator;
  const auto large_quotient = high - low >= kFarApart;
  const auto small_quotient = high - low <= -kFarApart;
  const auto large_denominator = low >= (2 * F::kBias) - 1;

  const auto up =
      select(large_quotient, is_denominator,
             (low == 0) | (~large_denominator & select(small_quotient, ~is_denominator, high <= kSmallNumerator)));
  const auto down = large_denominator & (is_denominator | ~small_quotient);
  const auto exponent = (convert<i32>(up) - convert<i32>(down)) * kDivisionScale<F>;
  const auto invalid = is_zero<F>(denominator) | is_zero<F>(numerator);
  return {select(invalid, V(F::kDefaultNan), ldexp<F>(value, exponent, policy)), large_quotient | small_quotient};
}

/// (a * b + c) * 2^-K with one rounding, given the sum rounded to F.
template <class F, class H>
H fma_scaled_down(H a, H b, H c, H sum, Rounding rounding) {
  constexpr int kScale = kDivisionScale<F>;
  const H down = host_power_of_two<F>(As<i32, H>(-kScale));
  H result = rounded(rounding, [](H x, H y) { return x * y; }, sum, down);
  if (rounding == Rounding::NearestEven) {
    // If the first rounding landed on a tie of the second, the exact sum's other neighbour breaks it.
    const H below = rounded(Rounding::Down, kHostFma, a, b, c);
    const H above = rounded(Rounding::Up, kHostFma, a, b, c);
    const H lost = sum - (result * host_power_of_two<F>(As<i32, H>(kScale)));
    const auto tie = abs<F>(host_bits(lost)) == F::power_of_two(kScale - F::kBias - F::kMantissaBits);
    result = select(tie, select(sum == below, above, below) * down, result);
  }
  // Where the unscaled sum overflows, c is too small to do more than break a tie.
  const auto a_is_larger = abs<F>(host_bits(a)) > abs<F>(host_bits(b));
  const H huge = rounded(rounding, kHostFma, select(a_is_larger, a, b) * down, select(a_is_larger, b, a), c);
  return select(abs<F>(host_bits(sum)) >= F::kMaxFinite, huge, result);
}

/// An fma that undoes div_scale's scaling before it rounds. It never flushes its inputs.
template <class F, class V>
V div_fmas(V a, V b, V c, Mask<V> scaled, FloatPolicy policy) {
  const auto sum = rounded(policy.rounding, kHostFma, to_host<F>(a), to_host<F>(b), to_host<F>(c));
  const V result = rarely(scaled, host_bits(sum), [&] {
    const auto larger = rounded(
        policy.rounding, [](auto x, auto y) { return x * y; }, sum, to_host<F>(V(F::power_of_two(kDivisionScale<F>))));
    const auto smaller = fma_scaled_down<F>(to_host<F>(a), to_host<F>(b), to_host<F>(c), sum, policy.rounding);
    return host_bits(select(exponent_field<F>(c) > F::kBias, larger, smaller));
  });
  return rarely(host_is_nan(sum), flush_output<F>(result, policy), [&] { return fma_nan<F>(a, b, c, {}); });
}

/// Gives the quotient its sign, and replaces it where the operands make it a special case.
template <class F, class V>
V div_fixup(V quotient, V denominator, V numerator, FloatPolicy policy) {
  denominator = flush_input<F>(denominator, policy);
  numerator = flush_input<F>(numerator, policy);
  const V sign = sign_of<F>(denominator ^ numerator);
  V result = select(is_finite<F>(quotient), sign | abs<F>(quotient), overflowed<F>(sign, policy));
  if constexpr (F::kIsHost) {
    const auto underflows =
        exponent_field<F>(numerator) - exponent_field<F>(denominator) < -(F::kBias + F::kMantissaBits);
    const V least = sign | convert_to<V>(rounds_away(sign != 0, policy.rounding));
    result = select(underflows, flush_output<F>(least, policy), result);
  }
  const auto vanishes = is_zero<F>(numerator) | is_infinite<F>(denominator);
  const auto explodes = is_zero<F>(denominator) | is_infinite<F>(numerator);
  result = select(explodes, sign | F::kInfinity, select(vanishes, sign, result));
  const auto invalid = (vanishes & explodes) | is_nan<F>(numerator) | is_nan<F>(denominator);
  return rarely(invalid, result, [&] { return first_nan<F>({}, numerator, denominator); });
}

}  // namespace lanewise::alu
