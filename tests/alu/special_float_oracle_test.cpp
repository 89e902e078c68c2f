// The float operations that IEEE 754 lacks, against their definitions worked out with MPFR and in integers.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "support/oracle.hpp"

namespace lanewise::test {
namespace {

double value_of(Format f, u32 mode, u64 x) { return Exact({f, mode}, x).as_double(); }

u64 bits_for(const Rules& rules, double value) {
  return Exact({kDouble, 0xf0}, std::bit_cast<u64>(value)).rounded(rules);
}

TEST(FloatOracle, ClassAndExponent) {
  for (const Format f : kFormats) {
    std::vector<Sources> sources = inputs(f, f.width == 16 ? 1 : 2);
    std::mt19937 random(1);
    for (Sources& x : sources) x[1] = random() % 1024;
    const int narrow = std::min(f.width, 32);
    check(fmt::format("v_cmp_class_f{} vcc_lo, {}, {}; v_cndmask_b32 v0, 0, 1, vcc_lo", f.width, operand(f.width, 2),
                      operand(narrow, 4)),
          32, sources, [&](u32, auto x) -> u64 {
            if (f.is_nan(x[0])) return bit(x[1], f.is_signalling(x[0]) ? 0 : 1);
            const u64 size = f.magnitude(x[0]);
            const unsigned step = (size != 0) + (size >= f.least_normal()) + (size == f.infinity());
            return bit(x[1], size == x[0] ? 6 + step : 5 - step);
          });
    check(fmt::format("v_frexp_exp_i{}_f{} {}, {}", narrow, f.width, operand(narrow, 0), operand(f.width, 2)), narrow,
          sources, [&](u32 mode, auto x) -> u64 {
            Exact value({f, mode}, x[0]);
            const mpfr_srcptr number = value;
            return mpfr_regular_p(number) ? mpfr_get_exp(number) & low_bits(narrow) : 0;
          });
  }
}

TEST(FloatOracle, ZeroTimesAnythingIsZero) {
  const auto has_zero = [](u32 mode, const Sources& x) {
    return value_of(kSingle, mode, x[0]) == 0 || value_of(kSingle, mode, x[1]) == 0;
  };
  check("v_mul_dx9_zero_f32 v0, v2, v4", 32, inputs(kSingle, 2),
        [&](u32 mode, auto x) { return has_zero(mode, x) ? 0 : binary(mpfr_mul, {kSingle, mode}, x[0], x[1]); });
  check("v_fma_dx9_zero_f32 v0, v2, v4, v6", 32, inputs(kSingle, 3), [&](u32 mode, auto x) {
    const Rules rules(kSingle, mode & ~0xf0U);
    return has_zero(0, x) ? fused(rules, 0, 0, x[2]) : fused(rules, x[0], x[1], x[2]);
  });
}

TEST(FloatOracle, ScaleAndClamp) {
  for (const Format f : kFormats) {
    check(instruction("mul", f, 2) + " clamp", f.width, inputs(f, 2), [&](u32 mode, auto x) -> u64 {
      const u64 product = binary(mpfr_mul, {f, mode}, x[0], x[1]);
      return f.is_nan(product) || (product & f.sign()) != 0 ? 0 : std::min(product, f.one());
    });
    for (const auto& [text, power] : {std::pair{" mul:4", 2}, {" div:2", -1}}) {
      check(instruction("add", f, 2) + text, f.width, inputs(f, 2), [&](u32 mode, auto x) -> u64 {
        const Rules rules(f, mode);
        const u64 sum = binary(mpfr_add, rules, x[0], x[1]);
        if (rules.ieee || !rules.flushes_outputs || f.is_nan(sum)) return sum;
        if (f.magnitude(sum) == 0) return 0;
        Exact value(rules, sum);
        mpfr_mul_2si(value, value, power, MPFR_RNDN);
        return value.rounded(rules);
      });
    }
  }
}

TEST(FloatOracle, MixToHalfRoundsOnce) {
  check("v_fma_mixlo_f16 v0, v2, v4, v6", 16, inputs(kSingle, 3), [](u32 mode, auto x) -> std::optional<u64> {
    const Rules single{kSingle, mode};
    const Rules half{kHalf, mode};
    if (kSingle.is_nan(fused(single, x[0], x[1], x[2]))) return std::nullopt;
    Exact sum(single, x[0]);
    mpfr_fma(sum, sum, Exact(single, x[1]), Exact(single, x[2]), half.rounding);
    return sum.rounded(half);
  });
}

TEST(FloatOracle, RoundingConversions) {
  const auto whole = [](const std::string& text, Format f, int width, double lowest, double highest, auto round) {
    check(text, width, inputs(f, 1), [&](u32 mode, auto x) -> std::optional<u64> {
      if (f.is_nan(x[0])) return std::nullopt;
      Exact value({f, mode}, x[0]);
      round(value, mode);
      return static_cast<i64>(std::clamp(value.as_double(), lowest, highest)) & low_bits(width);
    });
  };
  whole("v_cvt_floor_i32_f32 v0, v2", kSingle, 32, -0x1p31, 0x1p31 - 1,
        [](Exact& x, u32) { mpfr_rint(x, x, MPFR_RNDD); });
  whole("v_cvt_nearest_i32_f32 v0, v2", kSingle, 32, -0x1p31, 0x1p31 - 1, [](Exact& x, u32) {
    mpfr_add_d(x, x, 0.5, MPFR_RNDN);
    mpfr_rint(x, x, MPFR_RNDD);
  });
  whole("v_cvt_pk_u8_f32 v0, v2, 0, 0", kSingle, 32, 0, 255,
        [](Exact& x, u32 mode) { mpfr_rint(x, x, Rules(kSingle, mode).rounding); });
  for (const auto& [kind, highest] : {std::pair{'i', 32767.0}, {'u', 65535.0}}) {
    const auto scale = [&](Exact& x, u32) {
      mpfr_mul_d(x, x, highest, MPFR_RNDN);
      mpfr_rint(x, x, MPFR_RNDN);
    };
    const double lowest = kind == 'i' ? -highest : 0;
    whole(fmt::format("v_cvt_norm_{}16_f16 v0.l, v2.l", kind), kHalf, 16, lowest, highest, scale);
    whole(fmt::format("v_cvt_pk_norm_{}16_f32 v0, v2, 0", kind), kSingle, 16, lowest, highest, scale);
  }
  check("v_cvt_pk_rtz_f16_f32 v0, v2, v4", 16, inputs(kSingle, 1), [](u32 mode, auto x) -> std::optional<u64> {
    if (kSingle.is_nan(x[0])) return std::nullopt;
    return Exact({kSingle, mode}, x[0]).rounded({kHalf, mode | 15});
  });
}

TEST(FloatOracle, CubeFaceAndMajorAxis) {
  for (const bool face : {true, false}) {
    check(instruction(face ? "cubeid" : "cubema", kSingle, 3), 32, inputs(kSingle, 3),
          [&](u32 mode, auto x) -> std::optional<u64> {
            const Rules rules(kSingle, mode);
            if (mode != sim::amd::SingleWave::kDefaultMode || first_nan(rules, {x[0], x[1], x[2]})) return std::nullopt;
            int axis = 0;
            for (const int other : {1, 2})
              axis = kSingle.magnitude(x[other]) >= kSingle.magnitude(x[axis]) ? other : axis;
            const double major = value_of(kSingle, mode, x[axis]);
            return bits_for(rules, face ? (2 * axis) + (major < 0 ? 1 : 0) : 2 * major);
          });
  }
}

/// 53 bits of 2/pi, of which the hardware holds 1,184.
TEST(FloatOracle, TrigPreop) {
  std::vector<Sources> sources;
  for (u64 exponent = 1; exponent < 2047; exponent += 7) {
    for (u64 segment = 0; segment < 4; ++segment) sources.push_back({exponent << 52, segment});
  }
  check("v_trig_preop_f64 v[0:1], v[2:3], v4", 64, sources, [](u32 mode, auto x) -> std::optional<u64> {
    if (mode != sim::amd::SingleWave::kDefaultMode) return std::nullopt;
    const Rules rules(kDouble, mode);
    const auto exponent = static_cast<long>(x[0] >> 52);
    const long shift = (53 * static_cast<long>(x[1])) + std::max(exponent - 1077, 0L);
    Exact bits(rules, 0);
    const auto keep_whole_part_of = [&](long power) {
      mpfr_mul_2si(bits, bits, power, MPFR_RNDN);
      mpfr_rint(bits, bits, MPFR_RNDZ);
    };
    mpfr_const_pi(bits, MPFR_RNDN);
    mpfr_ui_div(bits, 2, bits, MPFR_RNDN);
    keep_whole_part_of(1184);
    mpfr_mul_2si(bits, bits, shift - 1184, MPFR_RNDN);
    mpfr_frac(bits, bits, MPFR_RNDN);
    keep_whole_part_of(53);
    const long scale = -53 - shift + (exponent >= 1968 ? 128 : 0);
    if (scale < -1074) return std::nullopt;  // no source says how a denormal result is rounded
    mpfr_mul_2si(bits, bits, scale, MPFR_RNDN);
    return bits.rounded(rules);
  });
}

/// The terms are cut to a common unit, and one whose sign differs from the addend's counts a unit less.
u64 dot2_of_finite(Format f, const Sources& x) {
  const auto factor = [&](int source, int half) {
    const u64 bits = (x[source] >> (16 * half)) & 0xffff;
    return f.mantissa == 10 ? value_of(f, 0xf0, bits) : value_of(kSingle, 0, bits << 16);
  };
  const auto exponent = [&](double value) { return std::max(std::ilogb(value), 1 - f.bias()); };
  const std::array terms{factor(0, 0) * factor(1, 0), factor(0, 1) * factor(1, 1), value_of(kSingle, 0, x[2])};
  int unit = -1000;
  for (int i = 0; i < 3; ++i) {
    if (terms[i] == 0) continue;
    unit = std::max(unit, std::ilogb(terms[i]) - 26);
    if (i < 2) unit = std::max(unit, exponent(factor(0, i)) + exponent(factor(1, i)) - 24);
  }
  double total = 0;
  for (const double term : terms) {
    const double units = std::floor(std::ldexp(std::abs(term), -unit));
    total += std::signbit(term) == std::signbit(terms[2]) ? units : -units - 1;
  }
  const u64 result = bits_for({kSingle, 0}, std::ldexp(total, unit) * std::copysign(1, terms[2]));
  return kSingle.magnitude(result) == 0 ? 0 : result;
}

TEST(FloatOracle, Dot2) {
  for (const auto& [name, f] : {std::pair{"f16", kHalf}, {"bf16", Format{16, 7}}}) {
    const std::vector<Sources> halves = inputs(f, 2);
    const std::vector<Sources> singles = inputs(kSingle, 1);
    std::mt19937 random(1);
    std::vector<Sources> sources;
    while (sources.size() < 20'000) {
      const Sources low = halves[random() % halves.size()];
      const Sources high = halves[random() % halves.size()];
      const u64 addend = singles[random() % singles.size()][0];
      const auto finite = [&](u64 x) { return f.magnitude(x) < f.infinity(); };
      if (std::ranges::all_of(std::array{low[0], low[1], high[0], high[1]}, finite) &&
          kSingle.magnitude(addend) < kSingle.infinity()) {
        sources.push_back({low[0] | (high[0] << 16), low[1] | (high[1] << 16), addend});
      }
    }
    check(fmt::format("v_dot2_f32_{} v0, v2, v4, v6", name), 32, sources,
          [&](u32, auto x) { return dot2_of_finite(f, x); });
  }
}

}  // namespace
}  // namespace lanewise::test
