// Division and square root as single, correctly rounded operations.
#pragma once

#include "alu/float_arithmetic.hpp"
#include "alu/integer.hpp"

namespace lanewise::alu {

/// Truncates, and wraps where it overflows. A zero divisor gives all ones.
template <class V>
V integer_quotient(V a, V b) {
  const auto special = (b == 0) | (kIsSigned<V> ? b == ~V(0) : Mask<V>(false));
  const V divisor = select(special, V(1), b);
  V quotient = 0;
  if constexpr (kWidth<V> == 32) {
    // Hosts divide vectors of floats but not of integers, and f64 has the precision to give the same.
    quotient = convert_to<V>(convert<double>(a) / convert<double>(divisor));
  } else {
    quotient = a / divisor;
  }
  return select(special, select(b == 0, ~V(0), -a), quotient);
}

/// Has the dividend's sign. A zero divisor gives all ones.
template <class V>
V integer_remainder(V a, V b) {
  return select(b == 0, ~V(0), a - (integer_quotient(a, b) * b));
}

/// The upper half of a 128-bit product.
template <class V>
V mul_high_long(V a, V b) {
  constexpr u64 kLow = 0xffff'ffff;
  const auto x = as_unsigned(a);
  const auto y = as_unsigned(b);
  const auto middle = ((x >> 32) * (y & kLow)) + (((x & kLow) * (y & kLow)) >> 32);
  const auto other = ((x & kLow) * (y >> 32)) + (middle & kLow);
  const V high = convert_to<V>(((x >> 32) * (y >> 32)) + (middle >> 32) + (other >> 32));
  if constexpr (kIsSigned<V>) return high - (b & (a >> 63)) - (a & (b >> 63));
  return high;
}

template <class F, class V>
V divide(V a, V b, FloatPolicy policy) {
  a = flush_input<F>(a, policy);
  b = flush_input<F>(b, policy);
  const auto quotient = [&](auto x, auto y) {
    return rounded(policy.rounding, [](auto p, auto q) { return p / q; }, x, y);
  };
  const auto nan = [&] { return first_nan<F>(policy, a, b); };
  if constexpr (F::kBits == 32) {
    if (policy.flush_outputs) {
      const auto wide = quotient(convert<double>(to_host<F>(a)), convert<double>(to_host<F>(b)));
      return rarely(host_is_nan(wide), narrow<F>(wide, policy), nan);
    }
  }
  const auto result = quotient(to_host<F>(a), to_host<F>(b));
  return rarely(host_is_nan(result), host_bits(result), nan);
}

template <class F, class V>
V square_root(V a, FloatPolicy policy) {
  a = flush_input<F>(a, policy);
  const auto root = rounded(policy.rounding, [](auto x) { return sqrt(x); }, to_host<F>(a));
  return rarely(host_is_nan(root), host_bits(root), [&] { return first_nan<F>(policy, a); });
}

}  // namespace lanewise::alu
