// Rules from the ISA manuals and from published hardware results, each with values worked out from its wording.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "support/snippet.hpp"

namespace lanewise::test {
namespace {

constexpr u32 kKeep = 0x3f0;
constexpr u32 kFlush = 0x300;
constexpr u32 kNoIeee = 0x1f0;
constexpr u32 kScaling = 0x100;  // omod works: IEEE is off and results are flushed
constexpr u32 kUntouched = 0xdddd'dddd;

/// v0 starts as kUntouched, v1 to v3 as `sources`, v8 as the lane number and v9 as 100 more than that.
/// s[4:7] is a raw descriptor, and s[4:5] the address, of 16 words that hold 1000, 1001 and so on.
struct Fact {
  const char* code;
  std::array<u32, 3> sources;
  u32 expected;  ///< in v0
  u32 mode = kKeep;
  unsigned lane = 0;
};

void check(std::string_view target, std::initializer_list<Fact> facts) {
  const amdgpu::Isa isa = isa_of(target);
  for (const Fact& fact : facts) {
    SCOPED_TRACE(
        fmt::format("{} on {:#x}, {:#x}, {:#x}", fact.code, fact.sources[0], fact.sources[1], fact.sources[2]));
    EXPECT_NO_THROW({
      const std::vector<u8> code = toolchain::assemble(fact.code, isa, toolchain::Toolchain::from_environment());
      for (const sim::HostSimd simd : sim::available_simd()) {
        sim::amd::SingleWave wave(isa, {.simd = simd});
        const memory::Allocation& data = wave.memory.allocate("data", 64);
        for (u32 word = 0; word < 16; ++word) reinterpret_cast<u32*>(data.host)[word] = 1000 + word;
        wave.scalar(4) = static_cast<u32>(data.address);
        wave.scalar(5) = static_cast<u32>(data.address >> 32);
        wave.scalar(6) = 64;
        wave.scalar(7) = raw_descriptor_word(isa);
        wave.scalar(sim::amd::kModeIndex) = fact.mode;
        for (unsigned lane = 0; lane < isa.wave_size; ++lane) {
          wave.vgpr(0, lane) = kUntouched;
          for (unsigned index = 0; index < 3; ++index) wave.vgpr(1 + index, lane) = fact.sources[index];
          wave.vgpr(8, lane) = lane;
          wave.vgpr(9, lane) = 100 + lane;
        }
        wave.run(code);
        ASSERT_EQ(fmt::format("{:#x}", wave.vgpr(0, fact.lane)), fmt::format("{:#x}", fact.expected)) << name_of(simd);
      }
    });
  }
}

// clang-format off
TEST(Facts, Mode) {
  check("gfx1100", {
      {"v_mul_f32 v0, v1, v2", {0x3f7fffff, 0x00800000}, 0x00800000},
      {"v_mul_f32 v0, v1, v2", {0x3f7fffff, 0x00800000}, 0, kFlush},
      {"v_mul_f32 v0, v1, v2", {0x3f000000, 0x80800000}, 0x80000000, kFlush},
      {"s_denorm_mode 15; v_add_f32 v0, v1, v1", {1}, 2, kFlush},
      {"s_round_mode 1; v_add_f32 v0, v1, v2", {0x3f800000, 1}, 0x3f800001},
      {"v_add_f16 v0.l, v1.l, v1.l", {0x7bff}, 0xdddd7bff, kKeep | 1 << 23},
      {"v_rcp_f32 v0, v1", {0x007fffff}, 0x7f800000},
      {"v_rcp_iflag_f32 v0, v1", {0x7f000000}, 0},
      {"v_sqrt_f32 v0, v1", {0x807fffff}, 0x80000000},
      {"v_log_f32 v0, v1", {0x007fffff}, 0xff800000},
      {"v_exp_f32 v0, v1", {0xc2fe0000}, 0},
      {"v_fma_dx9_zero_f32 v0, v1, v2, v3", {0, 0x7fc00000, 1}, 0},
      {"v_sin_f32 v0, v1", {1}, 0, kFlush},
      {"s_mov_b32 vcc_lo, 0; v_div_fmas_f32 v0, v1, v2, v3", {0x00400000, 0x40800000, 0}, 0x01000000, kFlush},
      {"v_cvt_pk_rtz_f16_f32 v0, v1, v2", {0x3f801fff, 0x7f7fffff}, 0x7bff3c00, kKeep | 5},
      {"v_rcp_f32 v2, v1; s_round_mode 1; v_rcp_f32 v3, v1; v_xor_b32 v0, v2, v3", {0x40400000}, 0},
  });
  check("gfx900", {
      {"v_mad_f32 v0, v1, v2, v3", {0x00400000, 0x40800000, 0}, 0},
      {"v_mad_f16 v0, v1, v2, v3", {0x0200, 0x4400, 0}, 0xdddd0000},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3; v_add_f32 v0, v1, v1", {1}, 2, kFlush},
  });
}

TEST(Facts, NansAndConversions) {
  check("gfx1100", {
      {"v_mul_f32 v0, v1, v2", {0, 0x7f800000}, 0xffc00000},
      {"v_max_f32 v0, v1, v2", {0x7fc00001, 0x7fc00002}, 0x7fc00001},
      {"v_minmax_f32 v0, v1, v2, v3", {0x7f800001, 0x3f800000, 0x40000000}, 0x40000000},
      {"v_maxmin_f32 v0, v1, v2, v3", {0x3f800000, 0x40400000, 0x40000000}, 0x40000000},
      {"v_med3_f32 v0, v1, v2, v3", {0x80000000, 0, 0x80000000}, 0x80000000},
      {"v_cvt_floor_i32_f32 v0, v1", {0x7fc00000}, 0x7fffffff},
      {"v_cvt_nearest_i32_f32 v0, v1", {0xffc00000}, 0x80000000},
      {"v_cvt_pk_u8_f32 v0, v1, 0, 0", {0x40200000}, 2},
      {"v_cvt_pk_u8_f32 v0, v1, 0, 0", {0x40200000}, 3, kKeep | 1},
      {"v_cvt_norm_i16_f16 v0.l, v1.l", {0xbc00}, 0xdddd8001},
      {"v_pack_b32_f16 v0, -v1.l, v2.l", {1, 0x7c01}, 0x7e018000, kFlush},
      {"v_fract_f32 v0, v1", {0x80000001}, 0x3f7fffff},
      {"s_mov_b32 s0, 0; v_cndmask_b32 v0, -|v1|, v2, s0", {5}, 0x80000005},
  });
  check("gfx900", {{"v_max_f32 v0, v1, v2", {0x7fc00001, 0x7fc00002}, 0x7fc00002}});
}

TEST(Facts, OutputModifiers) {
  check("gfx1100", {
      {"v_add_f32 v0, v1, v1 mul:2", {0x3f800000}, 0x40000000, kFlush},
      {"v_add_f32 v0, v1, v1 mul:2", {0x3f800000}, 0x40000000, kNoIeee},
      {"v_add_f32 v0, v1, v1 mul:4", {0x3f800000}, 0x41000000, kScaling},
      {"v_add_f32 v0, v1, v1 mul:2", {0x80000000}, 0, kScaling},
      {"v_mul_f32 v0, v1, 1.0 div:2", {0x80800000}, 0x80000000, kScaling},
      {"v_mul_f32 v0, v1, 1.0 mul:2", {0x7f000000}, 0x7f7fffff, kScaling | 3},
      {"v_mul_f32 v0, v1, 1.0 clamp div:2", {0x3fc00000}, 0x3f400000, kScaling},
      {"v_add_f32 v0, v1, v1 clamp", {0x80000000}, 0},
      {"v_add_f32 v0, v1, v1 clamp", {0x7fc00001}, 0},
      {"v_add_f32 v0, v1, v1 clamp", {0x7fc00001}, 0x7fc00001, 0x2f0},
      {"v_add_nc_u32 v0, v1, v1 clamp", {0x80000000}, 0xffffffff},
      {"v_sub_nc_i32 v0, v1, v2 clamp", {0x80000000, 1}, 0x80000000},
      {"v_dot2_f32_f16 v0, v1, v2, v3 clamp", {0x48004200, 0x44004800, 0x3f800000}, 0x42640000},
  });
}

TEST(Facts, MultiplyAddAndMix) {
  check("gfx1100", {
      {"v_fma_mix_f32 v0, v1, v2, v3 op_sel:[1,0,0] op_sel_hi:[1,0,1]", {0x40000000, 0x40400000, 0x3c00}, 0x40e00000},
      {"v_fma_mix_f32 v0, |v1|, v2, v3", {0xc0000000, 0x40400000, 0}, 0x40c00000},
      {"v_fma_mix_f32 v0, v1, v2, v3 op_sel_hi:[1,0,0]", {1, 0x3f800000, 0}, 0, 0x330},
      {"v_fma_mixlo_f16 v0, v1, v2, v3", {0x3f801000, 0x3f800000, 0x30800000}, 0xdddd3c01},
      // Captured, with f16 rounding down and f32 to nearest.
      {"v_fma_mixlo_f16 v0, v1, v2, v3", {0x3b333333, 0x42b90000, 0}, 0xdddd340b, 0x3f8},
      {"v_fma_mixhi_f16 v0, v1, v2, v3", {0x80000000, 0x3f800000, 0}, 0x0000dddd},
      {"v_fma_mixhi_f16 v0, v1, v2, v3", {0x80000000, 0x3f800000, 0x80000000}, 0x8000dddd},
      {"v_mul_dx9_zero_f32 v0, v1, v2", {0x80000000, 0x7fc00000}, 0},
      {"v_mul_hi_i32_i24 v0, v1, v2", {0x12800000, 0x400000}, 0xffffe000},
      {"v_mul_hi_u32_u24 v0, v1, v2", {0x12800000, 0x400000}, 0x2000},
      {"v_mad_u32_u24 v0, v1, v2, v3", {0xff000002, 3, 0x70000000}, 0x70000006},
  });
  check("gfx900", {{"v_mad_mix_f32 v0, v1, v1, v2", {0x3f800001, 0xbf800002}, 0, kFlush}});
  check("gfx900", {{"v_mad_mixlo_f16 v0, v1, v2, v3", {0x35800000, 0x3f800000, 0}, 0xdddd0000}});
  check("gfx906", {{"v_fma_mix_f32 v0, v1, v1, v2", {0x3f800001, 0xbf800002}, 0x28800000, kFlush}});
}

TEST(Facts, Dots) {
  check("gfx1100", {
      {"v_dot2_f32_f16 v0, v1, v2, v3", {0x48004200, 0x44004800, 0xbf800000}, 0x425c0001},
      {"v_dot2_f32_f16 v0, v1, v2, v3", {0x48004200, 0x44004800, 0xbf800000}, 0x425c0001, kFlush | 15},
      {"v_dot2_f32_f16 v0, v1, v2, v3 neg_hi:[0,0,1]", {0x48004200, 0x44004800, 0xbf800000}, 0x42640000},
      {"v_dot2_f32_f16 v0, v1, v2, v3 op_sel:[1,0,0]", {0x48004200, 0x44004800, 0}, 0x42c00000},
      {"v_dot2_f32_f16 v0, v1, v2, v3", {1, 0x3c00, 0}, 0x33800000, kFlush},
      {"v_dot2_f32_bf16 v0, v1, v2, v3", {0x40, 0x7f00, 1}, 0},
      {"v_dot2_f32_f16 v0, v1, v2, v3", {0x7e00, 0, 0x7fc00001}, 0xffc00a3d},
      {"v_dot2_f32_f16 v0, v1, v2, v3", {0x7c00, 0, 0x7fc00001}, 0xffc00000},
      {"v_dot2_f32_f16 v0, v1, v2, v3", {0, 0, 0x7f800001}, 0x7fc00001},
      {"v_dot2_bf16_bf16 v0.l, v1, v2, v3.l", {0x3bc03f80, 0x3f803f80, 0}, 0xdddd3f80},
      {"v_dot2_f16_f16 v0.l, v1, v2, v3.l", {0x3e006400, 0x3c003c00, 0x8001}, 0xdddd6402},
      {"v_dot2_f16_f16 v0.l, v1, v2, v3.l", {0x80008000, 0x3c003c00, 0}, 0xdddd0000},
      {"v_dot2_f16_f16 v0.l, v1, v2, v3.l", {0, 0x3c003c00, 0x8000}, 0xdddd0000},
      {"v_dot2_f32_f16 v0, v1, v2, v3", {0x80008000, 0x3c003c00, 0}, 0},
      {"v_dot2_f16_f16 v0.l, 2.0, v2, v3.l", {0, 0x3c003c00, 0}, 0xdddd4400},
      {"v_dot2_bf16_bf16 v0.l, 2.0, v2, v3.l", {0, 0x3f803f80, 0}, 0xdddd4080},
      {"v_dot4_i32_iu8 v0, v1, v2, v3 neg_lo:[1,0,0]", {0xff, 0xff, 0}, 0xffffff01},
      {"v_dot4_u32_u8 v0, -1, v2, v3", {0, 0x01010101, 0}, 1020},
      // Only lane 0 is active, yet lane 5 gets 16 products of 1 and 2, and then 1.
      {"v_mov_b32 v16, v1; v_mov_b32 v24, v2; .irp n, 1, 2, 3, 4, 5, 6, 7; v_mov_b32 v[16+\\n], v1;"
       "v_mov_b32 v[24+\\n], v2; .endr; s_mov_b32 exec_lo, 1; v_wmma_f32_16x16x16_f16 v[0:7], v[16:23], v[24:31], 1.0",
       {0x3c003c00, 0x40004000}, 0x42040000, kKeep, 5},
      {"v_mov_b32 v16, v1; v_mov_b32 v24, v2; v_wmma_f16_16x16x16_f16 v[0:7], v[16:23], v[24:31], 1.0 op_sel:[0,0,1]",
       {0x3c003c00, 0x40004000}, 0x4500dddd},
      {"v_mov_b32 v16, v1; v_mov_b32 v24, v2; v_wmma_f32_16x16x16_f16 v[0:7], v[16:23], v[24:31], 1.0 neg_lo:[1,1,0]",
       {0x3c003c00, 0x40004000}, 0x40a00000},
      // Lane 19 holds D[1][3] in its first register: A[1][0] * B[0][3].
      {"v_and_b32 v10, 15, v8; v_add_nc_u32 v12, 1, v10; v_add_nc_u32 v16, 10, v10;"
       "v_wmma_i32_16x16x16_iu8 v[0:7], v[12:15], v[16:19], 0", {}, 26, kKeep, 19},
  });
}

TEST(Facts, DivisionHelpers) {
  check("gfx1100", {
      {"v_div_scale_f32 v0, vcc_lo, v1, v1, v2", {0x3f800000, 0x6f800000}, 0x5f800000},
      {"v_div_scale_f32 v4, vcc_lo, v1, v1, v2; v_mov_b32 v0, vcc_lo", {0x3f800000, 0x6f800000}, 0xffffffff},
      {"v_div_scale_f32 v0, vcc_lo, v2, v1, v2", {0x00400000, 0x20000000}, 0x40000000},
      {"v_div_scale_f32 v0, vcc_lo, v1, v1, v2", {0x7e800000, 0x3f800000}, 0x5e800000},
      {"v_div_scale_f32 v0, vcc_lo, v2, v1, v2", {0x7e800000, 0x7e000000}, 0x5e000000},
      {"v_div_scale_f32 v0, vcc_lo, v2, v1, v2", {0x6f800000, 0x3f800000}, 0x5f800000},
      {"v_div_scale_f32 v0, vcc_lo, v2, v1, v2", {0x20000000, 0x0c000000}, 0x2c000000},
      {"v_div_scale_f32 v0, vcc_lo, v2, v1, v2", {0, 0x3f800000}, 0xffc00000},
      {"s_mov_b32 vcc_lo, -1; v_div_fmas_f32 v0, v1, v1, v2", {0, 0x40000000}, 0x60000000},
      {"s_mov_b32 vcc_lo, -1; v_div_fmas_f32 v0, v1, v1, v2", {0, 0x3f800000}, 0x1f800000},
      {"v_div_fixup_f32 v0, v1, v2, v3", {0x7fc00000, 0xbf800000, 0x3f800000}, 0xff800000},
      {"v_div_fixup_f32 v0, v1, v2, v3", {0, 0x7f800001, 0x7f800002}, 0x7fc00002},
  });
}

TEST(Facts, HalvesAndConstants) {
  check("gfx900", {
      {"v_add_u16 v0, v1, v2", {1, 2}, 3},
      {"v_mad_u16 v0, v1, v2, v3", {2, 3, 1}, 0xdddd0007},
      {"v_mad_legacy_u16 v0, v1, v2, v3", {2, 3, 1}, 7},
      {"v_sad_u32 v0, v1, v2, 0", {0xffffffff, 1}, 0xfffffffe},
      {"v_bcnt_u32_b32 v0, v1, v2", {7, 10}, 13},
      {"v_alignbyte_b32 v0, v1, v2, 5", {0x11223344, 0x55667788}, 0x44556677},
      {"s_bfe_u32 s0, 6, 0x10001; s_cselect_b32 s0, 7, 8; v_mov_b32 v0, s0", {}, 7},
      {"v_mov_b32_sdwa v0, sext(v1) dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1", {0x8000}, 0xff80dddd},
      {"v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:DWORD", {0x80}, 0xffff8000},
      {"v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PAD src0_sel:DWORD", {0x80}, 0x8000},
  });
  check("gfx1100", {
      {"v_ldexp_f16 v0.l, v1.l, 2.0", {0x3c00}, 0xdddd7c00},  // the exponent is 0x4000
      {"v_add_f16 v0.h, v1.h, v2.l", {0x3c000000, 0x3c00}, 0x4000dddd},
      {"v_mov_b32 v4, 0; global_load_d16_hi_b16 v0, v4, s[4:5]", {}, 0x03e8dddd},
      {"s_mov_b64 s[0:1], 1.0; v_mov_b32 v0, s1", {}, 0x3ff00000},
      {"v_add_f32 v0, 3, v1", {0}, 3},
      {"v_pk_add_f16 v0, 1.0, v1", {0}, 0x3c00},
      {"v_pk_add_u16 v0, 1.0, v1", {0}, 0x3f800000},
      {"v_pk_add_u16 v0, -5, v1", {0}, 0xfffffffb},
      {"s_mov_b64 s[0:1], 0x80000000; v_mov_b32 v0, s1", {}, 0},
      {"s_ashr_i64 s[0:1], 0x80000000, 0; v_mov_b32 v0, s1", {}, 0xffffffff},
      {"v_add_f64 v[4:5], 0x40450000, 0; v_mov_b32 v0, v5", {}, 0x40450000},
  });
}

TEST(Facts, Lanes) {
  check("gfx1100", {
      {"s_mov_b32 vcc_lo, -1; s_mov_b32 exec_lo, 5; v_cmp_eq_u32 vcc_lo, v1, v1; v_mov_b32 v0, vcc_lo", {}, 5},
      {"s_mov_b32 vcc_lo, 9; v_cmpx_gt_u32 2, v8; s_add_u32 s0, vcc_lo, exec_lo; v_mov_b32 v0, s0", {}, 12},
      {"s_mov_b32 vcc_hi, 9; v_cmp_eq_u32 vcc_lo, v1, v1; v_mov_b32 v0, vcc_hi", {}, 9},
      {"v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v0, v1", {7, 8}, 7},
      {"s_mov_b32 exec_lo, 0; v_readfirstlane_b32 s0, v9; s_mov_b32 exec_lo, 1; v_mov_b32 v0, s0", {}, 100},
      {"v_readlane_b32 s0, v9, 35; v_mov_b32 v0, s0", {}, 103},
      {"s_mov_b32 exec_lo, 0; v_writelane_b32 v0, 7, 33", {}, 7, kKeep, 1},
      {"v_mov_b32 v0, v9 row_shl:3", {}, 103},
      {"v_mov_b32 v0, v9 row_shr:1", {}, kUntouched, kKeep, 16},
      {"v_mov_b32 v0, v9 row_shr:1 bound_ctrl:1", {}, 0, kKeep, 16},
      {"v_mov_b32 v0, v9 row_shl:1 bank_mask:1", {}, 104, kKeep, 3},
      {"v_mov_b32 v0, v9 row_shl:1 bank_mask:1", {}, kUntouched, kKeep, 4},
      {"s_mov_b32 exec_lo, 1; v_mov_b32 v0, v9 row_shl:1", {}, kUntouched},
      {"s_mov_b32 exec_lo, 1; v_mov_b32 v0, v9 row_shl:1 fi:1", {}, 101},
      {"s_mov_b32 vcc_lo, -1; v_cmp_ne_u32 vcc_lo, v9, v1 row_shr:1; v_mov_b32 v0, vcc_lo", {}, 0xfffefffe},
      {"s_mov_b32 exec_lo, 1; v_mov_b32 v0, v9 dpp8:[7,0,0,0,0,0,0,0]", {}, 0},
      {"s_mov_b32 exec_lo, 1; v_mov_b32 v0, v9 dpp8:[7,0,0,0,0,0,0,0] fi:1", {}, 107},
      {"v_permlane16_b32 v0, v9, 0, 5", {}, 121, kKeep, 24},
      {"v_permlanex16_b32 v0, v9, 3, 0", {}, 119},
      {"s_mov_b32 exec_lo, 1; v_permlane16_b32 v0, v9, 3, 0 op_sel:[1,0]", {}, 103},
      {"s_mov_b32 exec_lo, 1; v_permlane16_b32 v0, v9, 3, 0 op_sel:[0,1]", {}, 0},
      {"v_permlane64_b32 v0, v9", {}, kUntouched},
      {"ds_bpermute_b32 v0, v1, v9 offset:8", {4}, 103},
      {"s_mov_b32 exec_lo, 1; ds_bpermute_b32 v0, v1, v9", {4}, 0},
  });
  check("gfx1100/64", {
      {"s_mov_b64 exec, 1; v_permlane64_b32 v0, v9", {}, 132},
      {"ds_bpermute_b32 v0, v1, v9", {4}, 133, kKeep, 40},
      {"s_mov_b32 s0, 40; v_cmp_gt_u32 s[0:1], s0, v8; v_mov_b32 v0, s1", {}, 0xff},
  });
  check("gfx900", {
      {"v_cmpx_gt_u32 vcc, 2, v8; v_mov_b32 v0, vcc_lo", {}, 3},
      {"v_mov_b32 v0, v9 wave_shr:1", {}, 131, kKeep, 32},
      {"v_mov_b32 v0, v9 wave_rol:1", {}, 100, kKeep, 63},
      {"v_mov_b32 v0, v9 row_bcast:15", {}, 131, kKeep, 40},
      {"v_mov_b32 v0, v9 row_bcast:31", {}, 131, kKeep, 60},
      {"ds_bpermute_b32 v0, v1, v9", {4}, 101, kKeep, 40},
  });
}

#define ONE_LANE "s_mov_b32 exec_lo, 1; ds_store_b32 v8, v1;"

TEST(Facts, Memory) {
  check("gfx1100", {
      {ONE_LANE "ds_add_f32 v8, v2; ds_load_b32 v0, v8", {0x3f800000, 0x30000000}, 0x3f800000, kKeep | 1},
      {ONE_LANE "ds_add_f32 v8, v2; ds_load_b32 v0, v8", {0x7f800000, 0xff800000}, 0xffc00000},
      {ONE_LANE "ds_add_f32 v8, v2; ds_load_b32 v0, v8", {0, 0x7f800001}, 0x7fc00001},
      {ONE_LANE "ds_add_f32 v8, v2; ds_load_b32 v0, v8", {1, 1}, 2},
      {ONE_LANE "ds_add_f32 v8, v2; ds_load_b32 v0, v8", {1, 1}, 0, kFlush},
      {ONE_LANE "ds_max_f32 v8, v2; ds_load_b32 v0, v8", {0xbf800000, 1}, 0, kFlush},
      {ONE_LANE "ds_max_f32 v8, v2; ds_load_b32 v0, v8", {0x3f800000, 0x7f800001}, 0x7fc00001},
      {ONE_LANE "ds_max_f32 v8, v2; ds_load_b32 v0, v8", {0x3f800000, 0x7fc00000}, 0x3f800000},
      {ONE_LANE "ds_min_f32 v8, v2; ds_load_b32 v0, v8", {0, 0x80000000}, 0x80000000},
      {ONE_LANE "ds_cmpstore_f32 v8, v3, v2; ds_load_b32 v0, v8", {0, 0x80000000, 1}, 1, kFlush},
      {ONE_LANE "ds_cmpstore_f32 v8, v3, v2; ds_load_b32 v0, v8", {0x7fc00000, 0x7fc00000, 1}, 0x7fc00000},
      {ONE_LANE "global_atomic_add_f32 v8, v2, s[4:5]; global_load_b32 v0, v8, s[4:5]", {0, 1}, 0},
      {"ds_add_rtn_u64 v[0:1], v1, v[8:9]", {8}, 10, kKeep, 5},
      {"global_atomic_max_u32 v0, v1, v9, s[4:5] glc", {4}, 1001, kKeep, 5},
      {"global_atomic_add_u32 v0, v1, v8, s[4:5] glc", {4}, 1011, kKeep, 5},
      // Only the last lane is out of range, and gets 0.
      {"v_lshl_add_u32 v1, v8, 2, v1; ds_store_b32 v1, v9; ds_max_rtn_u32 v0, v1, v8", {0xff84}, 130, kKeep, 30},
      {"v_lshl_add_u32 v1, v8, 2, v1; ds_store_b32 v1, v9; ds_max_rtn_u32 v0, v1, v8", {0xff84}, 0, kKeep, 31},
      {"ds_store_b32 v1, v9; ds_load_b32 v0, v1", {0x10000}, 0},
      {"ds_store_b32 v1, v9; ds_load_b64 v[0:1], v1", {0xfffc}, 0},
      {ONE_LANE "ds_store_b32 v8, v2 offset:16; ds_load_2addr_b64 v[0:3], v8 offset0:2", {1, 2}, 2},
      {"buffer_load_b32 v0, v1, s[4:7], 0 offen", {64}, 0},
      {"buffer_store_b32 v9, v1, s[4:7], 0 offen; buffer_load_b64 v[0:1], v2, s[4:7], 0 offen", {64, 60}, 1015},
      {"buffer_load_b32 v0, v1, s[4:7], 8 offen", {56}, 0},
      {"s_or_b32 s5, s5, 8 << 16; s_mov_b32 s6, 2; s_mov_b32 s7, 0x00014fac; buffer_load_b32 v0, v1, s[4:7], 0 idxen offset:8", {0}, 0},
      {"s_or_b32 s5, s5, 8 << 16; s_mov_b32 s6, 2; s_mov_b32 s7, 0x10014fac; buffer_load_b32 v0, v1, s[4:7], 0 idxen offset:8", {1}, 1004},
      {"s_mov_b32 s6, 1; s_mov_b32 s7, 0x20014fac; buffer_load_b32 v0, v1, s[4:7], 0 offen", {20}, 1005},
      {"s_sub_u32 s5, s5, 2; s_or_b32 s5, s5, 16 << 16; s_mov_b32 s7, 0x20014fac;"
       "buffer_load_b32 v0, v1, s[4:7], 0 idxen offset:4", {0x20000000}, 1001},
      {"s_sub_u32 s4, s4, 256; s_subb_u32 s5, s5, 0; s_mov_b32 s6, -1; buffer_load_b32 v0, v1, s[4:7], 0 offen", {264}, 1002},
      {"s_mov_b64 s[0:1], src_shared_base; v_mov_b32 v4, 0; ds_store_b32 v4, v1 offset:8; v_mov_b32 v5, s1;"
       "flat_load_b32 v0, v[4:5] offset:8", {7}, 7},
      {"s_mov_b32 s1, 7; s_load_b32 s0, s[4:5], s1; v_mov_b32 v0, s0", {}, 1001},
      {"global_load_b32 v0, v1, s[4:5] offset:-4", {12}, 1002},
      {"s_sub_u32 s4, s4, 0x80000000; s_subb_u32 s5, s5, 0; global_load_b32 v0, v1, s[4:5]", {0x80000004}, 1001},
      {"s_mov_b32 s0, 4; scratch_store_b32 v1, v9, s0 offset:4; scratch_load_b32 v0, off, off offset:12", {4}, 103, kKeep, 3},
  });
  check("gfx900", {
      {"s_mov_b32 s6, 16; buffer_load_dword v0, v1, s[4:7], 16 offen", {12}, 1007},
      {"buffer_load_dword v0, v1, s[4:7], 0 offen offset:4", {60}, 0},
      {"s_mov_b32 m0, 0; ds_write_b32 v1, v2; ds_read_b32 v0, v1", {256, 7}, 7},
  });
}
// clang-format on

}  // namespace
}  // namespace lanewise::test
