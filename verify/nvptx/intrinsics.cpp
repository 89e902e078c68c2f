// The nvvm intrinsics, by the PTX manual's wording.
#include "verify/ir/intrinsics.hpp"

#include <llvm/IR/IntrinsicsNVPTX.h>

#include "verify/nvptx/backend.hpp"

namespace lanewise::verify {
namespace {

using namespace llvm::Intrinsic;
using llvm::Instruction;
using llvm::KnownBits;
using llvm::RoundingMode;
using Lanes = std::span<const std::vector<Scalar>>;
using enum Signedness;

/// Whether the first operand is a mask of the lanes that take part, as in the .sync forms.
enum class Members : u8 { Implied, Named };
enum class Shuffle : u8 { Up, Down, Butterfly, Index };
enum class Vote : u8 { All, Any, Uniform, Ballot };

/// The member mask must name just the lanes that are there.
void check_members(Lanes lanes, const Scalar& mask) {
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    if (!mask.is_known() || mask.bits[lane] == lanes[lane].empty())
      throw Discarded{"a member mask that is not the lanes that take part"};
  }
}

/// Nothing if the source is outside the lane's segment. `control` has the clamp, and from bit 8 the segment mask.
std::optional<unsigned> shuffle_source(Shuffle mode, int lane, int value, int control) {
  const int segment = control >> 8 & 31;
  const int limit = (lane & segment) | (control & 31 & ~segment);
  int source = 0;
  switch (mode) {
    case Shuffle::Up: source = lane - value; break;
    case Shuffle::Down: source = lane + value; break;
    case Shuffle::Butterfly: source = lane ^ value; break;
    case Shuffle::Index: source = (lane & segment) | (value & ~segment); break;
  }
  const bool is_valid = mode == Shuffle::Up ? source >= limit : source <= limit;
  return is_valid ? std::optional(static_cast<unsigned>(source)) : std::nullopt;
}

/// The result is the value, or a struct of that and whether its source was valid.
Translation shuffle(Shuffle mode, Members members) {
  const size_t data = members == Members::Named ? 1 : 0;
  const auto rule = [=](bool gives_validity) {
    return [=](Lanes lanes, unsigned lane) {
      if (members == Members::Named) check_members(lanes, lanes[lane][0]);
      const Scalar& value = lanes[lane][data + 1];
      const Scalar& control = lanes[lane][data + 2];
      if (!value.is_known() || !control.is_known()) return Scalar::poisoned(gives_validity ? 1 : 32);
      const std::optional<unsigned> source =
          shuffle_source(mode, static_cast<int>(lane), static_cast<int>(value.bits.getZExtValue() & 31),
                         static_cast<int>(control.bits.getZExtValue() & 0xffff));
      if (gives_validity) return Scalar::known(1, source ? 1 : 0);
      const std::vector<Scalar>& other = lanes[source.value_or(lane)];
      return other.empty() ? Scalar::poisoned(32) : other[data];
    };
  };
  return [=](IntrinsicCall& call) {
    const Places inputs = llvm::map_to_vector<4>(call.operands, [](const Places& operand) { return operand[0]; });
    Places results = call.across_lanes(rule(/*gives_validity=*/false), inputs);
    if (call.result_scalars() == 2) results.append(call.across_lanes(rule(/*gives_validity=*/true), inputs));
    return results;
  };
}

Translation vote(Vote mode, Members members) {
  const auto rule = [=](Lanes lanes, unsigned lane) {
    if (members == Members::Named) check_members(lanes, lanes[lane][1]);
    Scalar ballot = ballot_rule(32)(lanes, lane);
    if (mode == Vote::Ballot) return ballot;
    if (!ballot.is_known()) return Scalar::poisoned(1);
    const bool none = ballot.bits.isZero();
    const bool all =
        std::cmp_equal(ballot.bits.popcount(), llvm::count_if(lanes, [](const auto& each) { return !each.empty(); }));
    const bool holds = mode == Vote::Any ? !none : all || (mode == Vote::Uniform && none);
    return Scalar::known(1, holds ? 1 : 0);
  };
  // The predicate is the last operand, and a ballot wants it first.
  return [=](IntrinsicCall& call) { return call.across_lanes(rule, {call.operands.back()[0], call.operands[0][0]}); };
}

/// The second operand is the member mask.
Translation redux(Rule step) {
  const auto rule = [fold = reduction_rule(std::move(step))](Lanes lanes, unsigned lane) {
    check_members(lanes, lanes[lane][1]);
    return fold(lanes, lane);
  };
  return [=](IntrinsicCall& call) { return call.across_lanes(rule, {call.operands[0][0], call.operands[1][0]}); };
}

Places lane_id(IntrinsicCall& call) { return call.lane_number(); }

Places numbered_barrier(IntrinsicCall& call) {
  constexpr u64 kBarriers = 16;
  if (call.immediate(0) >= kBarriers) throw call.not_modelled();
  return barrier(Fencing::ReleaseAndAcquire)(call);
}

void add_thread_intrinsics(IntrinsicTable& table) {
  table.add({
      {nvvm_read_ptx_sreg_tid_x, position(&Position::thread, 0)},
      {nvvm_read_ptx_sreg_tid_y, position(&Position::thread, 1)},
      {nvvm_read_ptx_sreg_tid_z, position(&Position::thread, 2)},
      {nvvm_read_ptx_sreg_ntid_x, position(&Position::block, 0)},
      {nvvm_read_ptx_sreg_ntid_y, position(&Position::block, 1)},
      {nvvm_read_ptx_sreg_ntid_z, position(&Position::block, 2)},
      {nvvm_read_ptx_sreg_ctaid_x, position(&Position::group, 0)},
      {nvvm_read_ptx_sreg_ctaid_y, position(&Position::group, 1)},
      {nvvm_read_ptx_sreg_ctaid_z, position(&Position::group, 2)},
      {nvvm_read_ptx_sreg_nctaid_x, position(&Position::grid, 0)},
      {nvvm_read_ptx_sreg_nctaid_y, position(&Position::grid, 1)},
      {nvvm_read_ptx_sreg_nctaid_z, position(&Position::grid, 2)},
      {nvvm_read_ptx_sreg_warpsize, wave_size},
      {nvvm_read_ptx_sreg_laneid, lane_id},
      {{nvvm_barrier_cta_sync_aligned_all, nvvm_barrier_cta_sync_all}, numbered_barrier},
      {{nvvm_shfl_up_i32, nvvm_shfl_up_f32, nvvm_shfl_up_i32p, nvvm_shfl_up_f32p},
       shuffle(Shuffle::Up, Members::Implied)},
      {{nvvm_shfl_sync_up_i32, nvvm_shfl_sync_up_f32, nvvm_shfl_sync_up_i32p, nvvm_shfl_sync_up_f32p},
       shuffle(Shuffle::Up, Members::Named)},
      {{nvvm_shfl_down_i32, nvvm_shfl_down_f32, nvvm_shfl_down_i32p, nvvm_shfl_down_f32p},
       shuffle(Shuffle::Down, Members::Implied)},
      {{nvvm_shfl_sync_down_i32, nvvm_shfl_sync_down_f32, nvvm_shfl_sync_down_i32p, nvvm_shfl_sync_down_f32p},
       shuffle(Shuffle::Down, Members::Named)},
      {{nvvm_shfl_bfly_i32, nvvm_shfl_bfly_f32, nvvm_shfl_bfly_i32p, nvvm_shfl_bfly_f32p},
       shuffle(Shuffle::Butterfly, Members::Implied)},
      {{nvvm_shfl_sync_bfly_i32, nvvm_shfl_sync_bfly_f32, nvvm_shfl_sync_bfly_i32p, nvvm_shfl_sync_bfly_f32p},
       shuffle(Shuffle::Butterfly, Members::Named)},
      {{nvvm_shfl_idx_i32, nvvm_shfl_idx_f32, nvvm_shfl_idx_i32p, nvvm_shfl_idx_f32p},
       shuffle(Shuffle::Index, Members::Implied)},
      {{nvvm_shfl_sync_idx_i32, nvvm_shfl_sync_idx_f32, nvvm_shfl_sync_idx_i32p, nvvm_shfl_sync_idx_f32p},
       shuffle(Shuffle::Index, Members::Named)},
      {nvvm_vote_all, vote(Vote::All, Members::Implied)},
      {nvvm_vote_all_sync, vote(Vote::All, Members::Named)},
      {nvvm_vote_any, vote(Vote::Any, Members::Implied)},
      {nvvm_vote_any_sync, vote(Vote::Any, Members::Named)},
      {nvvm_vote_uni, vote(Vote::Uniform, Members::Implied)},
      {nvvm_vote_uni_sync, vote(Vote::Uniform, Members::Named)},
      {nvvm_vote_ballot, vote(Vote::Ballot, Members::Implied)},
      {nvvm_vote_ballot_sync, vote(Vote::Ballot, Members::Named)},
      {nvvm_redux_sync_add, redux(binary_rule(Instruction::Add))},
      {nvvm_redux_sync_and, redux(binary_rule(Instruction::And))},
      {nvvm_redux_sync_or, redux(binary_rule(Instruction::Or))},
      {nvvm_redux_sync_xor, redux(binary_rule(Instruction::Xor))},
      {nvvm_redux_sync_min, redux(known_bits_rule(KnownBits::smin))},
      {nvvm_redux_sync_max, redux(known_bits_rule(KnownBits::smax))},
      {nvvm_redux_sync_umin, redux(known_bits_rule(KnownBits::umin))},
      {nvvm_redux_sync_umax, redux(known_bits_rule(KnownBits::umax))},
  });
}

/// Widens an operand, as APInt::sext or APInt::zext.
using Extension = APInt (APInt::*)(unsigned) const;

Translation multiply_high(Extension extend) {
  return [=](IntrinsicCall& call) {
    const unsigned width = call.result().bits;
    return call.each(plain_rule(width, [=](Bits in) {
      return ((in[0].*extend)(2 * width) * (in[1].*extend)(2 * width)).extractBits(width, width);
    }));
  };
}

Translation multiply_24(Extension extend) {
  return elementwise(
      plain_rule(32, [=](Bits in) { return (in[0].trunc(24).*extend)(32) * (in[1].trunc(24).*extend)(32); }));
}

Translation sum_of_absolute_difference(Extension extend) {
  return [=](IntrinsicCall& call) {
    const unsigned width = call.result().bits;
    return call.each(plain_rule(width, [=](Bits in) {
      return ((in[0].*extend)(width + 1) - (in[1].*extend)(width + 1)).abs().trunc(width) + in[2];
    }));
  };
}

APInt permute_bytes(Bits in) {
  APInt result(32, 0);
  for (unsigned index = 0; index < 4; ++index) {
    const auto selector = static_cast<unsigned>(in[2].extractBitsAsZExtValue(4, 4 * index));
    const APInt byte = in[1].concat(in[0]).extractBits(8, selector % 8 * 8);
    result.insertBits(selector >= 8 ? byte.ashr(7) : byte, 8 * index);
  }
  return result;
}

void add_integer_intrinsics(IntrinsicTable& table) {
  table.add({
      {{nvvm_mulhi_s, nvvm_mulhi_i, nvvm_mulhi_ll}, multiply_high(&APInt::sext)},
      {{nvvm_mulhi_us, nvvm_mulhi_ui, nvvm_mulhi_ull}, multiply_high(&APInt::zext)},
      {nvvm_mul24_i, multiply_24(&APInt::sext)},
      {nvvm_mul24_ui, multiply_24(&APInt::zext)},
      {{nvvm_sad_s, nvvm_sad_i, nvvm_sad_ll}, sum_of_absolute_difference(&APInt::sext)},
      {{nvvm_sad_us, nvvm_sad_ui, nvvm_sad_ull}, sum_of_absolute_difference(&APInt::zext)},
      {nvvm_prmt, elementwise(plain_rule(32, permute_bytes))},
  });
}

// These stand for PTX's modifiers of the same names.
FloatRule ftz(FloatRule make_rule) {
  return [make_rule = std::move(make_rule)](FloatSetting setting) {
    setting.result_mode = setting.source_mode = llvm::DenormalMode::getPreserveSign();
    return make_rule(setting);
  };
}

FloatRule approx(FloatRule make_rule) {
  return [make_rule = std::move(make_rule)](FloatSetting setting) {
    setting.flags.setApproxFunc();
    return make_rule(setting);
  };
}

/// `signedness` is that of the integer, if there is one.
FloatRule conversion(Signedness signedness) {
  return [=](FloatSetting setting) {
    // What a NaN converts to depends on the types, and counts as poison here.
    if (!setting.result.is_float()) setting.flags.setNoNaNs();
    return convert_rule(setting, signedness == Signed, /*saturates=*/true);
  };
}

/// Each row has an operation's four roundings.
void add_rounded_intrinsics(IntrinsicTable& table) {
  constexpr std::array kRoundings{RoundingMode::NearestTiesToEven, RoundingMode::TowardZero,
                                  RoundingMode::TowardNegative, RoundingMode::TowardPositive};
  const auto add = [&](const std::array<ID, 4>& ids, const FloatRule& make_rule) {
    for (const auto [id, rounding] : llvm::zip(ids, kRoundings)) {
      table.add({{id, on_floats([=](FloatSetting setting) {
                    setting.rounding = rounding;
                    return make_rule(setting);
                  })}});
    }
  };
  add({nvvm_add_rn_f, nvvm_add_rz_f, nvvm_add_rm_f, nvvm_add_rp_f}, arithmetic(Instruction::FAdd));
  add({nvvm_add_rn_ftz_f, nvvm_add_rz_ftz_f, nvvm_add_rm_ftz_f, nvvm_add_rp_ftz_f}, ftz(arithmetic(Instruction::FAdd)));
  add({nvvm_add_rn_d, nvvm_add_rz_d, nvvm_add_rm_d, nvvm_add_rp_d}, arithmetic(Instruction::FAdd));
  add({nvvm_mul_rn_f, nvvm_mul_rz_f, nvvm_mul_rm_f, nvvm_mul_rp_f}, arithmetic(Instruction::FMul));
  add({nvvm_mul_rn_ftz_f, nvvm_mul_rz_ftz_f, nvvm_mul_rm_ftz_f, nvvm_mul_rp_ftz_f}, ftz(arithmetic(Instruction::FMul)));
  add({nvvm_mul_rn_d, nvvm_mul_rz_d, nvvm_mul_rm_d, nvvm_mul_rp_d}, arithmetic(Instruction::FMul));
  add({nvvm_div_rn_f, nvvm_div_rz_f, nvvm_div_rm_f, nvvm_div_rp_f}, arithmetic(Instruction::FDiv));
  add({nvvm_div_rn_ftz_f, nvvm_div_rz_ftz_f, nvvm_div_rm_ftz_f, nvvm_div_rp_ftz_f}, ftz(arithmetic(Instruction::FDiv)));
  add({nvvm_div_rn_d, nvvm_div_rz_d, nvvm_div_rm_d, nvvm_div_rp_d}, arithmetic(Instruction::FDiv));
  add({nvvm_fma_rn_f, nvvm_fma_rz_f, nvvm_fma_rm_f, nvvm_fma_rp_f}, fma_rule);
  add({nvvm_fma_rn_ftz_f, nvvm_fma_rz_ftz_f, nvvm_fma_rm_ftz_f, nvvm_fma_rp_ftz_f}, ftz(fma_rule));
  add({nvvm_fma_rn_d, nvvm_fma_rz_d, nvvm_fma_rm_d, nvvm_fma_rp_d}, fma_rule);
  add({nvvm_sqrt_rn_f, nvvm_sqrt_rz_f, nvvm_sqrt_rm_f, nvvm_sqrt_rp_f}, sqrt_rule);
  add({nvvm_sqrt_rn_ftz_f, nvvm_sqrt_rz_ftz_f, nvvm_sqrt_rm_ftz_f, nvvm_sqrt_rp_ftz_f}, ftz(sqrt_rule));
  add({nvvm_sqrt_rn_d, nvvm_sqrt_rz_d, nvvm_sqrt_rm_d, nvvm_sqrt_rp_d}, sqrt_rule);
  add({nvvm_d2f_rn, nvvm_d2f_rz, nvvm_d2f_rm, nvvm_d2f_rp}, conversion(Signed));
  add({nvvm_d2f_rn_ftz, nvvm_d2f_rz_ftz, nvvm_d2f_rm_ftz, nvvm_d2f_rp_ftz}, ftz(conversion(Signed)));
  add({nvvm_i2f_rn, nvvm_i2f_rz, nvvm_i2f_rm, nvvm_i2f_rp}, conversion(Signed));
  add({nvvm_i2d_rn, nvvm_i2d_rz, nvvm_i2d_rm, nvvm_i2d_rp}, conversion(Signed));
  add({nvvm_d2i_rn, nvvm_d2i_rz, nvvm_d2i_rm, nvvm_d2i_rp}, conversion(Signed));
  add({nvvm_f2i_rn, nvvm_f2i_rz, nvvm_f2i_rm, nvvm_f2i_rp}, conversion(Signed));
  add({nvvm_f2i_rn_ftz, nvvm_f2i_rz_ftz, nvvm_f2i_rm_ftz, nvvm_f2i_rp_ftz}, ftz(conversion(Signed)));
  add({nvvm_ui2f_rn, nvvm_ui2f_rz, nvvm_ui2f_rm, nvvm_ui2f_rp}, conversion(Unsigned));
  add({nvvm_ui2d_rn, nvvm_ui2d_rz, nvvm_ui2d_rm, nvvm_ui2d_rp}, conversion(Unsigned));
  add({nvvm_d2ui_rn, nvvm_d2ui_rz, nvvm_d2ui_rm, nvvm_d2ui_rp}, conversion(Unsigned));
  add({nvvm_f2ui_rn, nvvm_f2ui_rz, nvvm_f2ui_rm, nvvm_f2ui_rp}, conversion(Unsigned));
  add({nvvm_f2ui_rn_ftz, nvvm_f2ui_rz_ftz, nvvm_f2ui_rm_ftz, nvvm_f2ui_rp_ftz}, ftz(conversion(Unsigned)));
  add({nvvm_ll2f_rn, nvvm_ll2f_rz, nvvm_ll2f_rm, nvvm_ll2f_rp}, conversion(Signed));
  add({nvvm_ll2d_rn, nvvm_ll2d_rz, nvvm_ll2d_rm, nvvm_ll2d_rp}, conversion(Signed));
  add({nvvm_d2ll_rn, nvvm_d2ll_rz, nvvm_d2ll_rm, nvvm_d2ll_rp}, conversion(Signed));
  add({nvvm_f2ll_rn, nvvm_f2ll_rz, nvvm_f2ll_rm, nvvm_f2ll_rp}, conversion(Signed));
  add({nvvm_f2ll_rn_ftz, nvvm_f2ll_rz_ftz, nvvm_f2ll_rm_ftz, nvvm_f2ll_rp_ftz}, ftz(conversion(Signed)));
  add({nvvm_ull2f_rn, nvvm_ull2f_rz, nvvm_ull2f_rm, nvvm_ull2f_rp}, conversion(Unsigned));
  add({nvvm_ull2d_rn, nvvm_ull2d_rz, nvvm_ull2d_rm, nvvm_ull2d_rp}, conversion(Unsigned));
  add({nvvm_d2ull_rn, nvvm_d2ull_rz, nvvm_d2ull_rm, nvvm_d2ull_rp}, conversion(Unsigned));
  add({nvvm_f2ull_rn, nvvm_f2ull_rz, nvvm_f2ull_rm, nvvm_f2ull_rp}, conversion(Unsigned));
  add({nvvm_f2ull_rn_ftz, nvvm_f2ull_rz_ftz, nvvm_f2ull_rm_ftz, nvvm_f2ull_rp_ftz}, ftz(conversion(Unsigned)));
}

void add_float_intrinsics(IntrinsicTable& table) {
  table.add({
      {{nvvm_fma_rn_f16, nvvm_fma_rn_f16x2, nvvm_fma_rn_bf16, nvvm_fma_rn_bf16x2}, on_floats(fma_rule)},
      {{nvvm_fma_rn_ftz_f16, nvvm_fma_rn_ftz_f16x2, nvvm_fma_rn_ftz_bf16, nvvm_fma_rn_ftz_bf16x2},
       on_floats(ftz(fma_rule))},
      {{nvvm_fmin_f, nvvm_fmin_d, nvvm_fmin_f16, nvvm_fmin_f16x2, nvvm_fmin_bf16, nvvm_fmin_bf16x2},
       on_floats(extreme(Extreme::Minimum, NanOperand::Loses))},
      {{nvvm_fmin_ftz_f, nvvm_fmin_ftz_f16, nvvm_fmin_ftz_f16x2, nvvm_fmin_ftz_bf16, nvvm_fmin_ftz_bf16x2},
       on_floats(ftz(extreme(Extreme::Minimum, NanOperand::Loses)))},
      {{nvvm_fmax_f, nvvm_fmax_d, nvvm_fmax_f16, nvvm_fmax_f16x2, nvvm_fmax_bf16, nvvm_fmax_bf16x2},
       on_floats(extreme(Extreme::Maximum, NanOperand::Loses))},
      {{nvvm_fmax_ftz_f, nvvm_fmax_ftz_f16, nvvm_fmax_ftz_f16x2, nvvm_fmax_ftz_bf16, nvvm_fmax_ftz_bf16x2},
       on_floats(ftz(extreme(Extreme::Maximum, NanOperand::Loses)))},
      {{nvvm_floor_f, nvvm_floor_d}, on_floats(whole_number(RoundingMode::TowardNegative))},
      {nvvm_floor_ftz_f, on_floats(ftz(whole_number(RoundingMode::TowardNegative)))},
      {{nvvm_ceil_f, nvvm_ceil_d}, on_floats(whole_number(RoundingMode::TowardPositive))},
      {nvvm_ceil_ftz_f, on_floats(ftz(whole_number(RoundingMode::TowardPositive)))},
      {{nvvm_trunc_f, nvvm_trunc_d}, on_floats(whole_number(RoundingMode::TowardZero))},
      {nvvm_trunc_ftz_f, on_floats(ftz(whole_number(RoundingMode::TowardZero)))},
      {{nvvm_round_f, nvvm_round_d}, on_floats(whole_number(RoundingMode::NearestTiesToEven))},
      {nvvm_round_ftz_f, on_floats(ftz(whole_number(RoundingMode::NearestTiesToEven)))},
      {nvvm_sqrt_f, on_floats(sqrt_rule)},
      {nvvm_sqrt_approx_f, on_floats(approx(sqrt_rule))},
      {nvvm_sqrt_approx_ftz_f, on_floats(approx(ftz(sqrt_rule)))},
      {{nvvm_div_approx_f, nvvm_div_full}, on_floats(approx(arithmetic(Instruction::FDiv)))},
      {{nvvm_div_approx_ftz_f, nvvm_div_full_ftz}, on_floats(approx(ftz(arithmetic(Instruction::FDiv))))},
      // An approximate library function may flush, with or without .ftz.
      {{nvvm_rcp_approx_ftz_f, nvvm_rcp_approx_ftz_d}, on_floats(approx(library(kRcp)))},
      {{nvvm_rsqrt_approx_f, nvvm_rsqrt_approx_d, nvvm_rsqrt_approx_ftz_f, nvvm_rsqrt_approx_ftz_d},
       on_floats(approx(library(kRsqrt)))},
      {{nvvm_ex2_approx, nvvm_ex2_approx_ftz}, on_floats(approx(library(kExp2)))},
      {{nvvm_lg2_approx_f, nvvm_lg2_approx_d, nvvm_lg2_approx_ftz_f}, on_floats(approx(library(kLog2)))},
      {{nvvm_sin_approx_f, nvvm_sin_approx_ftz_f}, on_floats(approx(library(kSin)))},
      {{nvvm_cos_approx_f, nvvm_cos_approx_ftz_f}, on_floats(approx(library(kCos)))},
  });
}

/// The second operand is the alignment.
Places load_uniform(IntrinsicCall& call) {
  return call.with_flags(call.translator.load(
      {.operands = call.operands[0], .alignment = std::max<u64>(call.immediate(1), 1)}, call.instruction.getType()));
}

IntrinsicTable all_intrinsics() {
  IntrinsicTable table = generic_intrinsics();
  table.add({
      {{nvvm_membar_cta, nvvm_membar_gl, nvvm_membar_sys}, no_effect},
      {{nvvm_ldu_global_i, nvvm_ldu_global_f, nvvm_ldu_global_p}, load_uniform},
  });
  add_thread_intrinsics(table);
  add_integer_intrinsics(table);
  add_rounded_intrinsics(table);
  add_float_intrinsics(table);
  return table;
}

}  // namespace

const IntrinsicTable& NvptxBackend::intrinsics() const {
  static const IntrinsicTable table = all_intrinsics();
  return table;
}

}  // namespace lanewise::verify
