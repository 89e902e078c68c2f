// Add, multiply and their fused and unfused combinations.
#pragma once

#include "alu/rounding.hpp"

namespace lanewise::alu {

template <class H>
Mask<H> host_is_nan(H x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

template <class F, class V>
V nan_of_two(V a, V b, FloatPolicy policy) {
  return policy.later_nan_wins ? first_nan<F>(policy, b, a) : first_nan<F>(policy, a, b);
}

/// A sum in the denormal range is exact, and f32 holds a sum of two halves well enough to round it twice.
/// `nan_flip` is applied to b where it comes out as a NaN.
template <class F, class V, class Function>
V sum_by(Function function, V a, V b, typename F::Bits nan_flip, FloatPolicy policy) {
  a = flush_input<F>(a, policy);
  b = flush_input<F>(b, policy);
  const auto sum = rounded(policy.rounding, function, to_host<F>(a), to_host<F>(b));
  return rarely(host_is_nan(sum), from_host<F>(sum, policy), [&] { return nan_of_two<F>(a, b ^ nan_flip, policy); });
}

template <class F, class V>
V add(V a, V b, FloatPolicy policy) {
  return sum_by<F>([](auto x, auto y) { return x + y; }, a, b, 0, policy);
}

template <class F, class V>
V sub(V a, V b, FloatPolicy policy) {
  return sum_by<F>([](auto x, auto y) { return x - y; }, a, b, policy.negates_subtracted_nan ? F::kSign : 0, policy);
}

/// Flushes the result of `function`, a multiply or an fma in F's own host type. The host rounds a tiny result
/// as a denormal, which can carry it up to the least normal number. Working it out again at twice the size
/// shows whether it gets there at full precision.
template <class F, class V, class Function, class... Addend>
V flush_product(V result, Rounding rounding, Function function, V a, V b, Addend... c) {
  return rarely(abs<F>(result) == F::kMinNormal, flush<F>(result), [&] {
    const auto a_is_smaller = abs<F>(a) < abs<F>(b);
    const auto doubled = rounded(rounding, function, to_host<F>(select(a_is_smaller, a, b)) * 2,
                                 to_host<F>(select(a_is_smaller, b, a)), (to_host<F>(c) * 2)...);
    return select(abs<F>(host_bits(doubled)) < 2 * F::kMinNormal, sign_of<F>(result), result);
  });
}

/// A 16-bit float in a host type in which products are exact. Those of bf16 leave f32's range.
template <class F, class V>
auto to_factor(V x) {
  return convert<std::conditional_t<std::is_same_v<F, Brain>, double, float>>(to_host<F>(x));
}

template <class F, class V>
V mul(V a, V b, FloatPolicy policy) {
  a = flush_input<F>(a, policy);
  b = flush_input<F>(b, policy);
  const auto multiply = [](auto x, auto y) { return x * y; };
  const auto nan = [&] { return nan_of_two<F>(a, b, policy); };
  if constexpr (F::kIsHost) {
    const auto product = rounded(policy.rounding, multiply, to_host<F>(a), to_host<F>(b));
    V result = host_bits(product);
    if (policy.flush_outputs) result = flush_product<F>(result, policy.rounding, multiply, a, b);
    return rarely(host_is_nan(product), result, nan);
  } else {
    const auto exact = to_factor<F>(a) * to_factor<F>(b);
    return rarely(host_is_nan(exact), narrow<F>(exact, policy), nan);
  }
}

/// 0 * infinity gives the default NaN even if the addend is a NaN.
template <class F, class V>
V fma_nan(V a, V b, V c, FloatPolicy policy) {
  if (policy.later_nan_wins) return first_nan<F>(policy, b, c, a);
  const auto invalid = (is_zero<F>(a) & is_infinite<F>(b)) | (is_infinite<F>(a) & is_zero<F>(b));
  return select(invalid, first_nan<F>(policy, V(0)), first_nan<F>(policy, a, b, c));
}

inline constexpr auto kHostFma = [](auto x, auto y, auto z) { return fma(x, y, z); };

template <class F, class V>
V fused_multiply_add(V a, V b, V c, FloatPolicy policy) {
  a = flush_input<F>(a, policy);
  b = flush_input<F>(b, policy);
  c = flush_input<F>(c, policy);
  const auto nan = [&] { return fma_nan<F>(a, b, c, policy); };
  if constexpr (F::kIsHost) {
    const auto sum = rounded(policy.rounding, kHostFma, to_host<F>(a), to_host<F>(b), to_host<F>(c));
    V result = host_bits(sum);
    if (policy.flush_outputs) result = flush_product<F>(result, policy.rounding, kHostFma, a, b, c);
    return rarely(host_is_nan(sum), result, nan);
  } else {
    const auto sum = fma_before_narrowing(to_factor<F>(a), to_factor<F>(b), to_factor<F>(c), policy.rounding);
    return rarely(host_is_nan(sum), narrow<F>(sum, policy), nan);
  }
}

/// The product is rounded and flushed before the addition.
template <class F, class V>
V unfused_multiply_add(V a, V b, V c, FloatPolicy policy) {
  return add<F>(mul<F>(a, b, policy), c, policy);
}

/// Direct3D 9's rule: a zero factor makes the product +0, even against a NaN or an infinity.
template <class F, class V>
void apply_zero_rule(V& a, V& b, FloatPolicy policy) {
  const auto zero = is_zero<F>(flush_input<F>(a, policy)) | is_zero<F>(flush_input<F>(b, policy));
  a = select(zero, V(0), a);
  b = select(zero, V(0), b);
}

}  // namespace lanewise::alu
