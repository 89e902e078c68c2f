// The GFX11 function units against digests and samples of hardware results, published with AMD's rocjitsu, and all
// functions against MPFR within the manual's error bounds.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "support/exact.hpp"
#include "support/snippet.hpp"

namespace lanewise::test {
namespace {

constexpr u32 kMode = sim::amd::SingleWave::kDefaultMode;

/// FNV-1a over whole results, for `count` inputs from `input`.
void expect_digest(std::string_view text, u32 mode, u32 count, auto input, u64 expected) {
  const Snippet snippet(text);
  for (const sim::HostSimd simd : sim::available_simd()) {
    u64 digest = 14695981039346656037U;
    std::vector<Sources> sources(1 << 16);
    for (u32 next = 0; next < count;) {
      for (Sources& x : sources) x[0] = input(next++);
      for (const u64 result : snippet.apply(sources, mode, simd)) digest = (digest ^ result) * 1099511628211U;
    }
    EXPECT_EQ(digest, expected) << text << " in mode " << mode << " with " << name_of(simd);
  }
}

TEST(Transcendentals, SingleDigests) {
  const auto from = [](u32 first) { return [first](u32 i) { return first + i; }; };
  const auto fractions = [](float unit) {
    return [unit](u32 i) { return std::bit_cast<u32>(static_cast<float>(i) * unit); };
  };
  expect_digest("v_rcp_f32 v0, v2", kMode, 1 << 23, from(0x3f800000), 0xd54ec24992572df9);
  expect_digest("v_rsq_f32 v0, v2", kMode, 1 << 24, from(0x3f800000), 0x010bc79eb6e48caf);
  expect_digest("v_sqrt_f32 v0, v2", kMode, 1 << 24, from(0x3f800000), 0x514d49d31f12176b);
  expect_digest("v_log_f32 v0, v2", kMode, 1 << 24, from(0x3f000000), 0xc33a54efbae098be);
  expect_digest("v_exp_f32 v0, v2", kMode, 1 << 24, fractions(0x1p-24F), 0x68959bb684f42e5f);
  expect_digest("v_exp_f32 v0, v2", kMode, 1 << 24, fractions(-0x1p-24F), 0x88b75684494db8d3);
}

TEST(Transcendentals, HalfDigests) {
  for (const auto& [mode, log, exp] : {std::array<u64, 3>{kMode, 0xab561022e31ba143, 0x7a49d8175530c589},
                                       {kMode | 0x80'0000, 0xab21f15c2191eb2b, 0x36d64dcb7d64d589},
                                       {0x300, 0x7b139780c1becc29, 0xa9b68cfe7b8372d8},
                                       {0x1f0, 0x1a7dc0df37544143, 0x590d5c6485394589}}) {
    expect_digest("v_log_f16 v0.l, v2.l", mode, 1 << 16, std::identity(), log);
    expect_digest("v_exp_f16 v0.l, v2.l", mode, 1 << 16, std::identity(), exp);
  }
}

TEST(Transcendentals, SineAndCosineSamples) {
  const std::vector<Sources> samples{
      {0x00000001, 0x00000006, 0x3f800000}, {0x007fffff, 0x01c90fd3, 0x3f800000}, {0x39bfffff, 0x3b16cbdf, 0x3f7fffd3},
      {0x39c00000, 0x3b16cbdf, 0x3f7fffd3}, {0x39ffffff, 0x3b490fbe, 0x3f7fffb1}, {0x3a000000, 0x3b490fcb, 0x3f7fffb1},
      {0x3e000000, 0x3f3504f4, 0x3f3504f3}, {0x3e7fffff, 0x3f800000, 0x33c90fd9}, {0x3e800000, 0x3f800000, 0x00000000},
      {0x3f000000, 0x00000000, 0xbf800000}, {0x7f7fffff, 0x00000000, 0x3f800000}, {0x3aab9885, 0x3c06c500, 0x3f7ffdc8},
      {0x3b8419b1, 0x3ccf7b0d, 0x3f7feaf9}, {0x3bcf188b, 0x3d229c2d, 0x3f7fcc55}, {0x3c98be2d, 0x3def6125, 0x3f7e3ec8},
      {0x3d2001fb, 0x3e78d2d0, 0x3f7853c7}, {0x3d6002f3, 0x3eac7f01, 0x3f7108a3}, {0x3dc084ad, 0x3f0e9072, 0x3f54a13b},
      {0x3df0010d, 0x3f2bebe5, 0x3f3dae6b}, {0x3e7f2800, 0x3f7fff1f, 0x3ba9a533}, {0x3e7ff600, 0x3f7fffff, 0x397b53d7},
      {0x3e7fff08, 0x3f800000, 0x37c2c761}, {0x3e7ffff1, 0x3f800000, 0x35bc7ee2}, {0x3e7ffa50, 0x3f800000, 0x390ef149},
      {0x3efffd28, 0x390ef149, 0xbf800000}, {0x3f3ffe94, 0xbf800000, 0xb90ef149}, {0x3f7ffe94, 0xb90ef149, 0x3f800000}};
  const Snippet snippet("v_sin_f32 v0, v2; v_cos_f32 v1, v2");
  for (const sim::HostSimd simd : sim::available_simd()) {
    const std::vector<u64> results = snippet.apply(samples, kMode, simd);
    for (size_t i = 0; i < samples.size(); ++i) {
      EXPECT_EQ(results[i], samples[i][1] | (samples[i][2] << 32)) << std::hex << samples[i][0];
    }
  }
}

int reciprocal(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) { return mpfr_ui_div(result, 1, x, rounding); }
int sine(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) { return mpfr_sinu(result, x, 1, rounding); }
int cosine(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) { return mpfr_cosu(result, x, 1, rounding); }

/// MPFR's reciprocal root of -0 is positive, against IEEE 754.
int reciprocal_root(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_sqrt(result, x, rounding);
  return reciprocal(result, result, rounding);
}

void expect_within_an_ulp(std::string_view name, decltype(&reciprocal) function, Format f,
                          const std::vector<Sources>& sources) {
  const Rules rules(f, 0x3c0);  // the f32 functions always flush
  std::vector<u64> expected;
  for (const Sources& x : sources) {
    Exact value(rules, x[0]);
    mpfr_prec_round(value, 120, MPFR_RNDN);
    function(value, value, MPFR_RNDN);
    expected.push_back(value.rounded(rules));
  }
  for (const std::string_view target : {"gfx1100", "gfx900"}) {
    const std::string_view half = target == "gfx900" ? "v0, v2" : "v0.l, v2.l";
    const std::string text = fmt::format("v_{}_f{} {}", name, f.width,
                                         f.width == 16   ? half
                                         : f.width == 32 ? "v0, v2"
                                                         : "v[0:1], v[2:3]");
    const Snippet snippet(text, target);
    for (const sim::HostSimd simd : sim::available_simd()) {
      const std::vector<u64> results = snippet.apply(sources, kMode, simd);
      for (size_t i = 0; i < sources.size(); ++i) {
        const bool both_zero = f.magnitude(results[i] | expected[i]) == 0;
        if (f.is_nan(expected[i]) ? f.is_nan(results[i]) : both_zero || results[i] - expected[i] + 1 <= 2) continue;
        FAIL() << fmt::format("{} of {:#x} on {}: {:#x}, not near {:#x}", text, sources[i][0], target, results[i],
                              expected[i]);
      }
    }
  }
}

TEST(Transcendentals, WithinAnUlp) {
  std::mt19937_64 random(1);
  for (const Format f : {kHalf, kSingle, kDouble}) {
    std::vector<Sources> sources{{0}, {f.sign()}, {f.infinity()}, {f.sign() | f.infinity()}, {f.one()}};
    for (u64 i = 0; i < 0x10000; ++i) sources.push_back({f.width == 16 ? i : random() >> (64 - f.width)});
    expect_within_an_ulp("rcp", reciprocal, f, sources);
    expect_within_an_ulp("rsq", reciprocal_root, f, sources);
    expect_within_an_ulp("sqrt", mpfr_sqrt, f, sources);
    if (f.width == 64) continue;
    expect_within_an_ulp("exp", mpfr_exp2, f, sources);
    expect_within_an_ulp("log", mpfr_log2, f, sources);
    if (f.width == 32) continue;  // the manual gives sin and cos no bound in ulps
    expect_within_an_ulp("sin", sine, f, sources);
    expect_within_an_ulp("cos", cosine, f, sources);
  }
}

}  // namespace
}  // namespace lanewise::test
