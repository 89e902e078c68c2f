// The IEEE 754 operations against MPFR.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "support/oracle.hpp"

namespace lanewise::test {
namespace {

u64 extreme(const Rules& rules, u64 a, u64 b, bool greatest) {
  const Format& f = rules.format;
  if (rules.ieee && f.is_signalling(a)) return a | f.quiet();
  if (rules.ieee && f.is_signalling(b)) return b | f.quiet();
  if (f.is_nan(b) || f.is_nan(a)) return rules.input(f.is_nan(b) ? a : b);
  Exact result(rules, a);
  (greatest ? mpfr_max : mpfr_min)(result, result, Exact(rules, b), MPFR_RNDN);
  return result.rounded(Rules(f, 0xf0));
}

TEST(FloatOracle, AddSubtractMultiply) {
  for (const Format f : kFormats) {
    check(instruction("add", f, 2), f.width, inputs(f, 2),
          [&](u32 mode, auto x) { return binary(mpfr_add, {f, mode}, x[0], x[1]); });
    check(instruction("mul", f, 2), f.width, inputs(f, 2),
          [&](u32 mode, auto x) { return binary(mpfr_mul, {f, mode}, x[0], x[1]); });
    if (f.width == 64) continue;
    check(instruction("sub", f, 2), f.width, inputs(f, 2),
          [&](u32 mode, auto x) { return binary(mpfr_add, {f, mode}, x[0], x[1] ^ (u64{1} << (f.width - 1))); });
  }
}

TEST(FloatOracle, FusedMultiplyAdd) {
  for (const Format f : kFormats) {
    check(instruction("fma", f, 3), f.width, inputs(f, 3),
          [&](u32 mode, auto x) { return fused({f, mode}, x[0], x[1], x[2]); });
  }
}

TEST(FloatOracle, UnfusedMultiplyAddAlwaysFlushes) {
  const auto oracle = [](u32 mode, const Sources& x) {
    const Rules rules(kSingle, mode & ~0xf0U);
    return binary(mpfr_add, rules, binary(mpfr_mul, rules, x[0], x[1]), x[2]);
  };
  check(instruction("mad", kSingle, 3), 32, inputs(kSingle, 3), oracle, "gfx900");
}

TEST(FloatOracle, Packed) {
  // The sources' low halves go to the result's high half.
  const std::string high = "; v_lshrrev_b32 v0, 16, v0";
  check("v_pk_fma_f16 v0, v2, v4, v6 op_sel:[1,1,1] op_sel_hi:[0,0,0]" + high, 16, inputs(kHalf, 3),
        [](u32 mode, auto x) { return fused({kHalf, mode}, x[0], x[1], x[2]); });
  check("v_pk_add_f16 v0, v2, v4", 16, inputs(kHalf, 2),
        [](u32 mode, auto x) { return binary(mpfr_add, {kHalf, mode}, x[0], x[1]); });
  check("v_pk_mul_f16 v0, v2, v4", 16, inputs(kHalf, 2),
        [](u32 mode, auto x) { return binary(mpfr_mul, {kHalf, mode}, x[0], x[1]); });
  check("v_pk_min_f16 v0, v2, v4", 16, inputs(kHalf, 2),
        [](u32 mode, auto x) { return extreme({kHalf, mode}, x[0], x[1], false); });
}

TEST(FloatOracle, Mix) {
  check("v_fma_mix_f32 v0, v2, v4, v6 op_sel_hi:[1,1,1]", 32, inputs(kHalf, 3),
        [](u32 mode, auto x) -> std::optional<u64> {
          const Rules half(kHalf, mode);
          const Rules single(kSingle, mode);
          if (first_nan(half, {x[0], x[1], x[2]})) return std::nullopt;
          const auto wide = [&](u64 value) { return Exact(half, value).rounded(single); };
          return fused(single, wide(x[0]), wide(x[1]), wide(x[2]));
        });
}

TEST(FloatOracle, MinAndMax) {
  for (const Format f : kFormats) {
    for (const bool greatest : {false, true}) {
      const std::string name = greatest ? "max" : "min";
      check(instruction(name, f, 2), f.width, inputs(f, 2),
            [&](u32 mode, auto x) { return extreme({f, mode}, x[0], x[1], greatest); });
      if (f.width == 64) continue;
      check(instruction(name + "3", f, 3), f.width, inputs(f, 3), [&](u32 mode, auto x) {
        return extreme({f, mode}, extreme({f, mode}, x[0], x[1], greatest), x[2], greatest);
      });
    }
  }
}

TEST(FloatOracle, Median) {
  for (const Format f : {kHalf, kSingle}) {
    check(instruction("med3", f, 3), f.width, inputs(f, 3), [&](u32 mode, auto x) {
      const Rules rules(f, mode);
      const u64 low = extreme(rules, x[0], x[1], false);
      if (first_nan(rules, {x[0], x[1], x[2]})) return extreme(rules, low, x[2], false);
      return extreme(rules, low, extreme(rules, extreme(rules, x[0], x[1], true), x[2], false), true);
    });
  }
}

TEST(FloatOracle, Compare) {
  const std::array<std::pair<const char*, decltype(&mpfr_less_p)>, 4> compares{
      {{"lt", mpfr_less_p}, {"ge", mpfr_greaterequal_p}, {"lg", mpfr_lessgreater_p}, {"u", mpfr_unordered_p}}};
  for (const Format f : kFormats) {
    for (const auto& [name, holds] : compares) {
      const std::string text = fmt::format("v_cmp_{}_f{} vcc_lo, {}, {}; v_cndmask_b32 v0, 0, 1, vcc_lo", name, f.width,
                                           operand(f.width, 2), operand(f.width, 4));
      check(text, 32, inputs(f, 2),
            [&](u32 mode, auto x) { return holds(Exact({f, mode}, x[0]), Exact({f, mode}, x[1])) != 0; });
    }
  }
}

TEST(FloatOracle, RoundToIntegral) {
  for (const Format f : kFormats) {
    for (const auto& [name, direction] :
         {std::pair{"floor", MPFR_RNDD}, {"ceil", MPFR_RNDU}, {"trunc", MPFR_RNDZ}, {"rndne", MPFR_RNDN}}) {
      check(instruction(name, f, 1), f.width, inputs(f, 1), [&](u32 mode, auto x) {
        const Rules rules(f, mode);
        Exact value(rules, x[0]);
        mpfr_rint(value, value, direction);
        return first_nan(rules, {x[0]}).value_or(value.rounded(rules));
      });
    }
  }
}

TEST(FloatOracle, FractionAndMantissa) {
  for (const Format f : kFormats) {
    check(instruction("fract", f, 1), f.width, inputs(f, 1), [&](u32 mode, auto x) {
      const Rules rules(f, mode);
      Exact value(rules, x[0]);
      Exact whole(rules, x[0]);
      mpfr_rint(whole, whole, MPFR_RNDD);
      mpfr_sub(value, value, whole, rules.rounding);
      const u64 result = value.rounded(rules);
      return first_nan(rules, {x[0]}).value_or(result == f.one() ? result - 1 : result);
    });
    check(instruction("frexp_mant", f, 1), f.width, inputs(f, 1), [&](u32 mode, auto x) {
      const Rules rules(f, mode);
      Exact value(rules, x[0]);
      mpfr_exp_t exponent = 0;
      mpfr_frexp(&exponent, value, value, MPFR_RNDN);
      return first_nan(rules, {x[0]}).value_or(value.rounded(rules));
    });
  }
}

TEST(FloatOracle, Ldexp) {
  for (const Format f : kFormats) {
    std::vector<Sources> sources = inputs(f, 2);
    std::mt19937_64 random(1);
    for (Sources& x : sources) {
      const std::array<u64, 3> reaches{30, u64{3} * f.bias(), 32000};
      const u64 reach = reaches[random() % 3];
      x[1] = (random() % (2 * reach)) - reach;
    }
    check(instruction("ldexp", f, 1) + ", " + operand(std::min(f.width, 32), 4), f.width, sources,
          [&](u32 mode, auto x) {
            const Rules rules(f, mode);
            Exact value(rules, x[0]);
            mpfr_mul_2si(value, value, static_cast<i64>(x[1]), MPFR_RNDN);
            return first_nan(rules, {x[0]}).value_or(value.rounded(rules));
          });
  }
}

TEST(FloatOracle, BetweenFormats) {
  for (const auto& [to, from] : {std::pair{kHalf, kSingle}, {kSingle, kHalf}, {kSingle, kDouble}, {kDouble, kSingle}}) {
    std::vector<Sources> sources = inputs(from, 1);
    if (to.width < from.width) {
      // Each side of the halfway points after the narrow format's values.
      for (const Sources& x : inputs(to, 1)) {
        if (to.magnitude(x[0]) >= to.infinity() || (to.width == 16 && x[0] % 31 != 0)) continue;
        Exact middle({to, 0xf0}, x[0]);
        mpfr_add(middle, middle, Exact({to, 0xf0}, x[0] + 1), MPFR_RNDN);
        mpfr_div_2si(middle, middle, 1, MPFR_RNDN);
        const u64 bits = middle.rounded({from, 0xf0});
        sources.insert(sources.end(), {{bits - 1}, {bits}, {bits + 1}});
      }
    }
    const std::string text =
        fmt::format("v_cvt_f{}_f{} {}, {}", to.width, from.width, operand(to.width, 0), operand(from.width, 2));
    check(text, to.width, sources, [&](u32 mode, auto x) -> std::optional<u64> {
      if (!from.is_nan(x[0])) return Exact({from, mode}, x[0]).rounded({to, mode});
      if (to.width > from.width) return std::nullopt;
      const u64 payload = x[0] % from.least_normal() >> (from.mantissa - to.mantissa);
      return ((x[0] & from.sign()) != 0 ? to.sign() : 0) | to.infinity() | to.quiet() | payload;
    });
  }
}

TEST(FloatOracle, ToAndFromIntegers) {
  for (const Format f : kFormats) {
    for (const char kind : {'i', 'u'}) {
      const int width = std::min(f.width, 32);
      const double lowest = kind == 'i' ? -std::ldexp(1, width - 1) : 0;
      const u64 mask = (u64{1} << width) - 1;
      std::vector<Sources> sources = inputs(f, 1);
      for (int power = 30; power < 34 && f.width > 16; ++power) {
        const u64 limit = f.one() + (power * f.least_normal());
        sources.insert(sources.end(), {{limit - 1}, {limit}, {limit | f.sign()}, {(limit + 1) | f.sign()}});
      }
      check(fmt::format("v_cvt_{}{}_f{} {}, {}", kind, width, f.width, operand(width, 0), operand(f.width, 2)), width,
            sources, [&](u32 mode, auto x) -> u64 {
              if (f.is_nan(x[0])) return 0;
              const double value = Exact({f, mode}, x[0]).as_double();
              return static_cast<i64>(std::clamp(value, lowest, lowest + static_cast<double>(mask))) & mask;
            });
      check(fmt::format("v_cvt_f{}_{}{} {}, {}", f.width, kind, width, operand(f.width, 0), operand(width, 2)), f.width,
            sources, [&](u32 mode, auto x) {
              const u64 offset = kind == 'i' ? (mask / 2) + 1 : 0;
              Exact value({f, mode}, 0);
              mpfr_set_si(value, static_cast<i64>(((x[0] + offset) & mask) - offset), MPFR_RNDN);
              return value.rounded({f, mode});
            });
    }
  }
}

/// LLVM's expansion of fdiv must be correctly rounded, which tests the three division helpers together.
TEST(FloatOracle, DivisionSequence) {
  for (const Format f : {kSingle, kDouble}) {
    const auto v = [&](int index) { return operand(f.width, index); };
    const std::string refine = f.width == 64 ? "v_fma_f{0} {7}, -{4}, {5}, 1.0; v_fma_f{0} {5}, {7}, {5}, {5};"
                                             : "v_fma_f{0} {7}, -{4}, {8}, {6}; v_fma_f{0} {8}, {7}, {5}, {8};";
    const std::string estimate = "v_mul_f{0} {8}, {6}, {5};";
    const std::string text = fmt::format(
        fmt::runtime(
            "v_div_scale_f{0} {4}, null, {3}, {3}, {2}; v_div_scale_f{0} {6}, vcc_lo, {2}, {3}, {2};"
            "v_rcp_f{0} {5}, {4}; v_fma_f{0} {7}, -{4}, {5}, 1.0; v_fma_f{0} {5}, {7}, {5}, {5};" +
            (f.width == 64 ? refine + estimate : estimate + refine) +
            "v_fma_f{0} {7}, -{4}, {8}, {6}; v_div_fmas_f{0} {7}, {7}, {5}, {8}; v_div_fixup_f{0} {1}, {7}, {3}, {2}"),
        f.width, v(0), v(2), v(4), v(8), v(10), v(12), v(14), v(16));
    check(text, f.width, inputs(f, 2), [&](u32 mode, auto x) -> std::optional<u64> {
      if (mode != sim::amd::SingleWave::kDefaultMode) return std::nullopt;
      return binary(mpfr_div, {f, mode}, x[0], x[1]);
    });
  }
}

}  // namespace
}  // namespace lanewise::test
