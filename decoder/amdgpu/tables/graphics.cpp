// Graphics opcodes: they decode and print, and stop a run.
#include "decoder/amdgpu/tables/tables.hpp"

namespace lanewise::amdgpu {
namespace {

using enum Type;
using O = Operation;
using S = Shape;

// clang-format off
// name, name on GFX9, {GFX11, GFX9}, shape, types, operation, variant, flags
constexpr auto kMimg = std::to_array<Opcode>({
    {"image_load", "", {0, 0}, S::Graphics},
    {"image_load_mip", "", {1, 1}, S::Graphics, {}, O::Unset, kLevel},
    {"image_load_pck", "", {2, 2}, S::Graphics},
    {"image_load_pck_sgn", "", {3, 3}, S::Graphics},
    {"image_load_mip_pck", "", {4, 4}, S::Graphics, {}, O::Unset, kLevel},
    {"image_load_mip_pck_sgn", "", {5, 5}, S::Graphics, {}, O::Unset, kLevel},
    {"image_store", "", {6, 8}, S::Graphics},
    {"image_store_mip", "", {7, 9}, S::Graphics, {}, O::Unset, kLevel},
    {"image_store_pck", "", {8, 10}, S::Graphics},
    {"image_store_mip_pck", "", {9, 11}, S::Graphics, {}, O::Unset, kLevel},
    {"image_atomic_swap", "", {10, 16}, S::Graphics},
    {"image_atomic_cmpswap", "", {11, 17}, S::Graphics},
    {"image_atomic_add", "", {12, 18}, S::Graphics},
    {"image_atomic_sub", "", {13, 19}, S::Graphics},
    {"image_atomic_smin", "", {14, 20}, S::Graphics},
    {"image_atomic_umin", "", {15, 21}, S::Graphics},
    {"image_atomic_smax", "", {16, 22}, S::Graphics},
    {"image_atomic_umax", "", {17, 23}, S::Graphics},
    {"image_atomic_and", "", {18, 24}, S::Graphics},
    {"image_atomic_or", "", {19, 25}, S::Graphics},
    {"image_atomic_xor", "", {20, 26}, S::Graphics},
    {"image_atomic_inc", "", {21, 27}, S::Graphics},
    {"image_atomic_dec", "", {22, 28}, S::Graphics},
    {"image_get_resinfo", "", {23, 14}, S::Graphics, {}, O::Unset, kLevel | kNoCoordinates},
    {"image_msaa_load", "", {24, kAbsent}, S::Graphics, {}, O::Unset, kFourResults},
    {"image_bvh_intersect_ray", "", {25, kAbsent}, S::Graphics},
    {"image_bvh64_intersect_ray", "", {26, kAbsent}, S::Graphics},
    {"image_sample", "", {27, 32}, S::Graphics, {}, O::Unset, kSampler},
    {"image_sample_d", "", {28, 34}, S::Graphics, {}, O::Unset, kSampler | kGradients},
    {"image_sample_l", "", {29, 36}, S::Graphics, {}, O::Unset, kSampler | kLevel},
    {"image_sample_b", "", {30, 37}, S::Graphics, {}, O::Unset, 1 | kSampler},
    {"image_sample_lz", "", {31, 39}, S::Graphics, {}, O::Unset, kSampler},
    {"image_sample_c", "", {32, 40}, S::Graphics, {}, O::Unset, 1 | kSampler},
    {"image_sample_c_d", "", {33, 42}, S::Graphics, {}, O::Unset, 1 | kSampler | kGradients},
    {"image_sample_c_l", "", {34, 44}, S::Graphics, {}, O::Unset, 1 | kSampler | kLevel},
    {"image_sample_c_b", "", {35, 45}, S::Graphics, {}, O::Unset, 2 | kSampler},
    {"image_sample_c_lz", "", {36, 47}, S::Graphics, {}, O::Unset, 1 | kSampler},
    {"image_sample_o", "", {37, 48}, S::Graphics, {}, O::Unset, 1 | kSampler},
    {"image_sample_d_o", "", {38, 50}, S::Graphics, {}, O::Unset, 1 | kSampler | kGradients},
    {"image_sample_l_o", "", {39, 52}, S::Graphics, {}, O::Unset, 1 | kSampler | kLevel},
    {"image_sample_b_o", "", {40, 53}, S::Graphics, {}, O::Unset, 2 | kSampler},
    {"image_sample_lz_o", "", {41, 55}, S::Graphics, {}, O::Unset, 1 | kSampler},
    {"image_sample_c_o", "", {42, 56}, S::Graphics, {}, O::Unset, 2 | kSampler},
    {"image_sample_c_d_o", "", {43, 58}, S::Graphics, {}, O::Unset, 2 | kSampler | kGradients},
    {"image_sample_c_l_o", "", {44, 60}, S::Graphics, {}, O::Unset, 2 | kSampler | kLevel},
    {"image_sample_c_b_o", "", {45, 61}, S::Graphics, {}, O::Unset, 3 | kSampler},
    {"image_sample_c_lz_o", "", {46, 63}, S::Graphics, {}, O::Unset, 2 | kSampler},
    {"image_gather4", "", {47, 64}, S::Graphics, {}, O::Unset, kSampler | kFourResults},
    {"image_gather4_l", "", {48, 68}, S::Graphics, {}, O::Unset, kSampler | kLevel | kFourResults},
    {"image_gather4_b", "", {49, 69}, S::Graphics, {}, O::Unset, 1 | kSampler | kFourResults},
    {"image_gather4_lz", "", {50, 71}, S::Graphics, {}, O::Unset, kSampler | kFourResults},
    {"image_gather4_c", "", {51, 72}, S::Graphics, {}, O::Unset, 1 | kSampler | kFourResults},
    {"image_gather4_c_lz", "", {52, 79}, S::Graphics, {}, O::Unset, 1 | kSampler | kFourResults},
    {"image_gather4_o", "", {53, 80}, S::Graphics, {}, O::Unset, 1 | kSampler | kFourResults},
    {"image_gather4_lz_o", "", {54, 87}, S::Graphics, {}, O::Unset, 1 | kSampler | kFourResults},
    {"image_gather4_c_lz_o", "", {55, 95}, S::Graphics, {}, O::Unset, 2 | kSampler | kFourResults},
    {"image_get_lod", "", {56, 96}, S::Graphics, {}, O::Unset, kSampler},
    {"image_sample_d_g16", "", {57, kAbsent}, S::Graphics, {}, O::Unset, kSampler | kHalfGradients},
    {"image_sample_c_d_g16", "", {58, kAbsent}, S::Graphics, {}, O::Unset, 1 | kSampler | kHalfGradients},
    {"image_sample_d_o_g16", "", {59, kAbsent}, S::Graphics, {}, O::Unset, 1 | kSampler | kHalfGradients},
    {"image_sample_c_d_o_g16", "", {60, kAbsent}, S::Graphics, {}, O::Unset, 2 | kSampler | kHalfGradients},
    {"image_sample_cl", "", {64, 33}, S::Graphics, {}, O::Unset, kSampler | kLevel},
    {"image_sample_d_cl", "", {65, 35}, S::Graphics, {}, O::Unset, kSampler | kGradients | kLevel},
    {"image_sample_b_cl", "", {66, 38}, S::Graphics, {}, O::Unset, 1 | kSampler | kLevel},
    {"image_sample_c_cl", "", {67, 41}, S::Graphics, {}, O::Unset, 1 | kSampler | kLevel},
    {"image_sample_c_d_cl", "", {68, 43}, S::Graphics, {}, O::Unset, 1 | kSampler | kGradients | kLevel},
    {"image_sample_c_b_cl", "", {69, 46}, S::Graphics, {}, O::Unset, 2 | kSampler | kLevel},
    {"image_sample_cl_o", "", {70, 49}, S::Graphics, {}, O::Unset, 1 | kSampler | kLevel},
    {"image_sample_d_cl_o", "", {71, 51}, S::Graphics, {}, O::Unset, 1 | kSampler | kGradients | kLevel},
    {"image_sample_b_cl_o", "", {72, 54}, S::Graphics, {}, O::Unset, 2 | kSampler | kLevel},
    {"image_sample_c_cl_o", "", {73, 57}, S::Graphics, {}, O::Unset, 2 | kSampler | kLevel},
    {"image_sample_c_d_cl_o", "", {74, 59}, S::Graphics, {}, O::Unset, 2 | kSampler | kGradients | kLevel},
    {"image_sample_c_b_cl_o", "", {75, 62}, S::Graphics, {}, O::Unset, 3 | kSampler | kLevel},
    {"image_sample_c_d_cl_g16", "", {84, kAbsent}, S::Graphics, {}, O::Unset, 1 | kSampler | kHalfGradients | kLevel},
    {"image_sample_d_cl_o_g16", "", {85, kAbsent}, S::Graphics, {}, O::Unset, 1 | kSampler | kHalfGradients | kLevel},
    {"image_sample_c_d_cl_o_g16", "", {86, kAbsent}, S::Graphics, {}, O::Unset, 2 | kSampler | kHalfGradients | kLevel},
    {"image_sample_d_cl_g16", "", {95, kAbsent}, S::Graphics, {}, O::Unset, kSampler | kHalfGradients | kLevel},
    {"image_gather4_cl", "", {96, 65}, S::Graphics, {}, O::Unset, kSampler | kLevel | kFourResults},
    {"image_gather4_b_cl", "", {97, 70}, S::Graphics, {}, O::Unset, 1 | kSampler | kLevel | kFourResults},
    {"image_gather4_c_cl", "", {98, 73}, S::Graphics, {}, O::Unset, 1 | kSampler | kLevel | kFourResults},
    {"image_gather4_c_l", "", {99, 76}, S::Graphics, {}, O::Unset, 1 | kSampler | kLevel | kFourResults},
    {"image_gather4_c_b", "", {100, 77}, S::Graphics, {}, O::Unset, 2 | kSampler | kFourResults},
    {"image_gather4_c_b_cl", "", {101, 78}, S::Graphics, {}, O::Unset, 2 | kSampler | kLevel | kFourResults},
    {"image_gather4h", "", {144, 66}, S::Graphics, {}, O::Unset, kSampler | kFourResults},
    {"image_gather4_cl_o", "", {kAbsent, 81}, S::Graphics, {}, O::Unset, 1 | kSampler | kLevel | kFourResults},
    {"image_gather4_l_o", "", {kAbsent, 84}, S::Graphics, {}, O::Unset, 1 | kSampler | kLevel | kFourResults},
    {"image_gather4_b_o", "", {kAbsent, 85}, S::Graphics, {}, O::Unset, 2 | kSampler | kFourResults},
    {"image_gather4_b_cl_o", "", {kAbsent, 86}, S::Graphics, {}, O::Unset, 2 | kSampler | kLevel | kFourResults},
    {"image_gather4_c_o", "", {kAbsent, 88}, S::Graphics, {}, O::Unset, 2 | kSampler | kFourResults},
    {"image_gather4_c_cl_o", "", {kAbsent, 89}, S::Graphics, {}, O::Unset, 2 | kSampler | kLevel | kFourResults},
    {"image_gather4_c_l_o", "", {kAbsent, 92}, S::Graphics, {}, O::Unset, 2 | kSampler | kLevel | kFourResults},
    {"image_gather4_c_b_o", "", {kAbsent, 93}, S::Graphics, {}, O::Unset, 3 | kSampler | kFourResults},
    {"image_gather4_c_b_cl_o", "", {kAbsent, 94}, S::Graphics, {}, O::Unset, 3 | kSampler | kLevel | kFourResults},
    {"image_sample_cd", "", {kAbsent, 104}, S::Graphics, {}, O::Unset, kSampler | kGradients},
    {"image_sample_cd_cl", "", {kAbsent, 105}, S::Graphics, {}, O::Unset, kSampler | kGradients | kLevel},
    {"image_sample_c_cd", "", {kAbsent, 106}, S::Graphics, {}, O::Unset, 1 | kSampler | kGradients},
    {"image_sample_c_cd_cl", "", {kAbsent, 107}, S::Graphics, {}, O::Unset, 1 | kSampler | kGradients | kLevel},
    {"image_sample_cd_o", "", {kAbsent, 108}, S::Graphics, {}, O::Unset, 1 | kSampler | kGradients},
    {"image_sample_cd_cl_o", "", {kAbsent, 109}, S::Graphics, {}, O::Unset, 1 | kSampler | kGradients | kLevel},
    {"image_sample_c_cd_o", "", {kAbsent, 110}, S::Graphics, {}, O::Unset, 2 | kSampler | kGradients},
    {"image_sample_c_cd_cl_o", "", {kAbsent, 111}, S::Graphics, {}, O::Unset, 2 | kSampler | kGradients | kLevel},
});

constexpr auto kExport = std::to_array<Opcode>({
    {"exp", "", {0, 0}, S::Graphics},
});

constexpr auto kInterp = std::to_array<Opcode>({
    {"v_interp_p10_f32", "", {0, kAbsent}, S::Graphics, {F32, F32, F32, F32}},
    {"v_interp_p2_f32", "", {1, 1}, S::Graphics, {F32, F32, F32, F32}},
    {"v_interp_p10_f16_f32", "", {2, kAbsent}, S::Graphics, {F32, F16, F32, F16}},
    {"v_interp_p2_f16_f32", "", {3, kAbsent}, S::Graphics, {F16, F16, F32, F32}},
    {"v_interp_p10_rtz_f16_f32", "", {4, kAbsent}, S::Graphics, {F32, F16, F32, F16}},
    {"v_interp_p2_rtz_f16_f32", "", {5, kAbsent}, S::Graphics, {F16, F16, F32, F32}},
    {"v_interp_p1_f32", "", {kAbsent, 0}, S::Graphics, {F32, F32}},
    {"v_interp_mov_f32", "", {kAbsent, 2}, S::Graphics, {F32, None}},
});

constexpr auto kLdsDirect = std::to_array<Opcode>({
    {"lds_param_load", "", {0, kAbsent}, S::Graphics},
    {"lds_direct_load", "", {1, kAbsent}, S::Graphics},
});
// clang-format on

}  // namespace

constinit const std::span<const Opcode> kMimgTable = checked(kMimg);
constinit const std::span<const Opcode> kExportTable = checked(kExport);
constinit const std::span<const Opcode> kInterpTable = checked(kInterp);
constinit const std::span<const Opcode> kLdsDirectTable = checked(kLdsDirect);

}  // namespace lanewise::amdgpu
