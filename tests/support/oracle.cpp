#include "support/oracle.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace lanewise::test {
namespace {

std::vector<u64> edges(Format f) {
  const u64 unit = f.least_normal();
  std::vector<u64> values;
  for (const u64 x :
       {u64{0}, u64{1}, unit - 1, unit, f.one() - 1, f.one(), f.one() + 1, f.infinity() - 1, f.infinity(),
        f.infinity() + 1, f.infinity() + f.quiet() + 2, unit + 1, f.one() - unit, f.one() + f.quiet(),
        f.one() + unit + (unit / 4), f.one() - ((f.mantissa + 1) * unit), f.one() + (f.mantissa * unit)}) {
    values.insert(values.end(), {x, x | f.sign()});
  }
  return values;
}

/// Few set bits make ties, and exponents near the ends and near each other make underflow and cancellation.
u64 random_value(Format f, std::mt19937_64& random) {
  const u64 top = f.infinity() >> f.mantissa;
  const std::array<u64, 4> exponents{random() % top, random() % 4, top - 1 - (random() % 3),
                                     f.bias() - 8 + (random() % 20)};
  const u64 sparse = (random() << (random() % f.mantissa)) - (random() % 2);
  return (random() & f.sign()) | (exponents[random() % 4] << f.mantissa) | (sparse % f.least_normal());
}

}  // namespace

std::vector<Sources> inputs(Format f, int count) {
  std::vector<Sources> all;
  if (count == 1 && f.width == 16) {
    for (u64 x = 0; x < 0x10000; ++x) all.push_back({x});
    return all;
  }
  std::vector<u64> crossed = edges(f);
  if (count == 3) crossed.resize(22);
  const std::vector<u64> none{0};
  for (const u64 a : crossed) {
    for (const u64 b : count > 1 ? crossed : none) {
      for (const u64 c : count > 2 ? crossed : none) all.push_back({a, b, c});
    }
  }
  std::mt19937_64 random(f.width + count);
  for (int i = 0; i < 3000; ++i) {
    all.push_back({random_value(f, random), random_value(f, random), random_value(f, random)});
  }
  return all;
}

/// Every rounding and denormal setting, each with IEEE and FP16_OVFL on and off. The f32 fields differ from the others.
static std::vector<u32> modes() {
  std::vector<u32> all;
  for (u32 i = 0; i < 16; ++i) {
    const u32 rounding = i % 4;
    const u32 denormals = i / 4;
    const u32 overflow = (rounding + denormals) % 2 << 23;
    all.push_back(0x300 | (rounding * 5) | (denormals * 0x50) | overflow);
    all.push_back(0x100 | rounding | ((3 - rounding) << 2) | (denormals << 4) | ((3 - denormals) << 6) | overflow);
  }
  all.push_back(sim::amd::SingleWave::kDefaultMode);
  return all;
}

void check(const std::string& text, int result_width, const std::vector<Sources>& sources, const Oracle& oracle,
           std::string_view target) {
  const Snippet snippet(text, target);
  std::vector<std::optional<u64>> expected(sources.size());
  for (const u32 mode : modes()) {
    std::ranges::transform(sources, expected.begin(), [&](const Sources& x) { return oracle(mode, x); });
    for (const sim::HostSimd simd : sim::available_simd()) {
      const std::vector<u64> results = snippet.apply(sources, mode, simd);
      for (size_t i = 0; i < sources.size(); ++i) {
        const u64 got = results[i] & (~u64{0} >> (64 - result_width));
        if (got == expected[i].value_or(got)) continue;
        FAIL() << fmt::format("{} on {:#x}, {:#x}, {:#x} in mode {:#x} with {}: {:#x}, not {:#x}", text, sources[i][0],
                              sources[i][1], sources[i][2], mode, name_of(simd), got, expected[i].value_or(got));
      }
    }
  }
}

std::string operand(int width, int index) {
  return width == 64 ? fmt::format("v[{}:{}]", index, index + 1) : fmt::format("v{}{}", index, width == 16 ? ".l" : "");
}

std::string instruction(std::string_view name, Format f, int count) {
  std::string text = fmt::format("v_{}_f{} {}", name, f.width, operand(f.width, 0));
  for (int source = 1; source <= count; ++source) text += ", " + operand(f.width, 2 * source);
  return text;
}

std::optional<u64> first_nan(const Rules& rules, std::initializer_list<u64> sources) {
  for (const u64 x : sources) {
    if (rules.format.is_nan(x)) return rules.passed_nan(x);
  }
  return std::nullopt;
}

u64 binary(decltype(&mpfr_add) function, const Rules& rules, u64 a, u64 b) {
  if (const auto nan = first_nan(rules, {a, b})) return *nan;
  Exact result(rules, a);
  function(result, result, Exact(rules, b), rules.rounding);
  return result.rounded(rules);
}

u64 fused(const Rules& rules, u64 a, u64 b, u64 c) {
  Exact result(rules, a);
  mpfr_mul(result, result, Exact(rules, b), rules.rounding);
  const bool invalid = std::isnan(result.as_double()) && !first_nan(rules, {a, b});
  if (const auto nan = first_nan(rules, {a, b, c}); nan && !invalid) return *nan;
  mpfr_add(result, result, Exact(rules, c), rules.rounding);
  return result.rounded(rules);
}

}  // namespace lanewise::test
