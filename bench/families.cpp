// The time of one wave instruction of each family, with denormals kept and flushed, and its ratio to an f32 add.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "sim/amdgpu/single_wave.hpp"
#include "toolchain/toolchain.hpp"

namespace lanewise {
namespace {

constexpr int kCopies = 32;
constexpr int kRounds = 500;

struct Family {
  const char* name;
  const char* instruction;
};

constexpr auto kFamilies = std::to_array<Family>({
    {"f32_add", "v_add_f32 v0, v8, v10"},
    {"f32_fma", "v_fma_f32 v0, v8, v10, v12"},
    {"f32_modifiers", "v_mul_f32 v0, -v8, |v10| clamp"},
    {"f32_max", "v_max_f32 v0, v8, v10"},
    {"integer_add", "v_add_nc_u32 v0, v8, v10"},
    {"integer_mul_hi", "v_mul_hi_u32 v0, v8, v10"},
    {"integer_mad64", "v_mad_u64_u32 v[0:1], null, v8, v10, v[12:13]"},
    {"f16_add", "v_add_f16 v0.l, v8.l, v10.l"},
    {"f16_fma", "v_fma_f16 v0.l, v8.l, v10.l, v12.l"},
    {"f64_add", "v_add_f64 v[0:1], v[8:9], v[10:11]"},
    {"f64_fma", "v_fma_f64 v[0:1], v[8:9], v[10:11], v[12:13]"},
    {"packed_integer", "v_pk_mad_u16 v0, v8, v10, v12"},
    {"packed_add", "v_pk_add_f16 v0, v8, v10"},
    {"packed_fma", "v_pk_fma_f16 v0, v8, v10, v12"},
    {"mix", "v_fma_mix_f32 v0, v8, v10, v12 op_sel_hi:[1,1,0]"},
    {"mix_to_half", "v_fma_mixlo_f16 v0, v8, v10, v12 op_sel_hi:[1,1,0]"},
    {"compare", "v_cmp_lt_f32 vcc_lo, v8, v10"},
    {"convert_to_half", "v_cvt_f16_f32 v0.l, v8"},
    {"convert_to_integer", "v_cvt_i32_f32 v0, v8"},
    {"dpp", "v_add_f32 v0, v8, v10 row_shr:1"},
    {"scalar", "s_mul_i32 s2, s4, s6"},
    {"lds_load", "ds_load_b32 v0, v4"},
    {"global_load", "global_load_b32 v0, v4, s[8:9]"},
    {"global_store", "global_store_b32 v4, v8, s[8:9]"},
    {"global_atomic", "global_atomic_add_u32 v4, v8, s[8:9]"},
    {"buffer_load", "buffer_load_b32 v0, v4, s[8:11], 0 offen"},
    {"buffer_load_wide", "buffer_load_b128 v[0:3], v5, s[8:11], 0 offen"},
    {"scratch_load", "scratch_load_b32 v0, off, off"},
    {"lds_atomic", "ds_max_u32 v4, v8"},
    {"rcp", "v_rcp_f32 v0, v8"},
    {"exp", "v_exp_f32 v0, v8"},
    {"log", "v_log_f32 v0, v8"},
    {"sin", "v_sin_f32 v0, v8"},
    {"dot_integer", "v_dot4_u32_u8 v0, v8, v10, v12"},
    {"dot_f16", "v_dot2_f32_f16 v0, v8, v10, v12"},
    {"dot_bf16", "v_dot2_f32_bf16 v0, v8, v10, v12"},
    {"wmma", "v_wmma_f32_16x16x16_f16 v[32:39], v[8:15], v[16:23], v[24:31]"},
});

class Loop {
 public:
  Loop(const char* instruction, u32 mode) : wave_({&amdgpu::find_target("gfx1100"), 32}) {
    const std::string text =
        fmt::format("s_mov_b32 s0, {}; again:; .rept {}; {}; .endr; s_sub_u32 s0, s0, 1; s_cbranch_scc0 again",
                    kRounds - 1, kCopies, instruction);
    code_ = toolchain::assemble(text, wave_.isa(), toolchain::Toolchain::from_environment());
    wave_.scalar(sim::amd::kModeIndex) = mode;
    const u64 data = wave_.memory.allocate("data", 4096).address;
    const std::array<u32, 4> descriptor{static_cast<u32>(data), static_cast<u32>(data >> 32), 4096, 0x30014fac};
    std::ranges::copy(descriptor, &wave_.scalar(8));
    std::mt19937 random(1);
    for (unsigned lane = 0; lane < 32; ++lane) {
      wave_.vgpr(4, lane) = 4 * lane;
      wave_.vgpr(5, lane) = 16 * lane;
      // Ordinary numbers, whichever float format they are read in.
      for (unsigned index = 8; index < 32; ++index) wave_.vgpr(index, lane) = 0x3c003c00 | (random() & 0x03ff03ff);
    }
  }

  double seconds() {
    const auto start = std::chrono::steady_clock::now();
    wave_.run(code_, [left = kRuns]() mutable { return left-- > 0; });
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
           (kCopies * kRounds * kRuns);
  }

 private:
  static constexpr int kRuns = 10;
  sim::amd::SingleWave wave_;
  std::vector<u8> code_;
};

void time_family(benchmark::State& state, Family family, u32 mode) {
  Loop loop(family.instruction, mode);
  Loop add(kFamilies[0].instruction, mode);
  double least = 1;
  double least_add = 1;
  while (state.KeepRunning()) {
    const double seconds = loop.seconds();
    state.SetIterationTime(seconds);
    least = std::min(least, seconds);
    least_add = std::min(least_add, add.seconds());
  }
  state.counters["f32_adds"] = least / least_add;
}

}  // namespace
}  // namespace lanewise

int main(int argc, char** argv) {
  for (const auto& family : lanewise::kFamilies) {
    for (const auto& [setting, mode] : {std::pair{"keep", 0x3f0U}, {"flush", 0x300U}}) {
      benchmark::RegisterBenchmark(fmt::format("{}/{}", family.name, setting).c_str(), lanewise::time_family, family,
                                   mode)
          ->UseManualTime()
          ->Iterations(10);
    }
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
