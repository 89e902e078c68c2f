// Each vendor's own intrinsics.
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "verify/fuzz/writer.hpp"

namespace lanewise::verify::fuzz {
namespace {

using namespace llvm::Intrinsic;

Value* small(Writer& w) { return w.one_in(4) ? w.value(w.getInt32Ty()) : w.getInt32(w.below(33)); }

Value* amd_bits(Writer& w, Type* type) {
  if (w.build.is_ptx() || !type->isIntegerTy(32)) return nullptr;
  Value* const a = w.value(type);
  switch (w.below(5)) {
    case 0: return w.call(w.pick({amdgcn_ubfe, amdgcn_sbfe}), type, {a, small(w), small(w)});
    case 1:
      return w.call(w.pick({amdgcn_mul_u24, amdgcn_mul_i24, amdgcn_mulhi_u24, amdgcn_mulhi_i24}), type,
                    {a, w.operand(type)});
    case 2: return w.call(amdgcn_perm, type, {a, w.operand(type), w.getInt32(w.below(u64{1} << 32) & 0x0f07'0f07)});
    case 3: return w.call(amdgcn_sffbh, type, {a});
    default:
      return w.call(w.pick({amdgcn_alignbyte, amdgcn_lerp, amdgcn_sad_u8, amdgcn_sad_u16, amdgcn_msad_u8}), type,
                    {a, w.operand(type), w.operand(type)});
  }
}

Value* amd_dot(Writer& w, Type* type) {
  if (!w.is_gfx11() || !type->isIntegerTy(32)) return nullptr;
  Value* const clamps = w.getInt1(w.one_in(2));
  if (w.one_in(2))
    return w.call(w.pick({amdgcn_udot4, amdgcn_udot8}), type,
                  {w.value(type), w.operand(type), w.operand(type), clamps});
  return w.call(
      w.pick({amdgcn_sudot4, amdgcn_sudot8}), type,
      {w.getInt1(w.one_in(2)), w.value(type), w.getInt1(w.one_in(2)), w.operand(type), w.operand(type), clamps});
}

Value* amd_float(Writer& w, Type* type) {
  if (w.build.is_ptx() || !(type->isFloatTy() || type->isHalfTy())) return nullptr;
  if (w.one_in(2)) return w.call(w.pick({amdgcn_fract, amdgcn_frexp_mant}), type, {w.value(type)});
  if (type->isFloatTy() && w.one_in(3)) return w.call(amdgcn_fmul_legacy, type, {w.value(type), w.operand(type)});
  if (type->isHalfTy()) {
    Value* const pair = w.call(amdgcn_cvt_pkrtz, llvm::FixedVectorType::get(type, 2),
                               {w.value(w.getFloatTy()), w.operand(w.getFloatTy())});
    return w.CreateExtractElement(pair, w.below(2));
  }
  Type* const halves = llvm::FixedVectorType::get(w.getHalfTy(), 2);
  return w.is_gfx11() ? w.call(amdgcn_fdot2, type, {w.value(halves), w.operand(halves), w.operand(type), w.getFalse()})
                      : nullptr;
}

Value* moved_by_dpp(Writer& w, Type* type) {
  const u64 pattern =
      w.pick<u64>({w.below(256), 0x101 + w.below(15), 0x111 + w.below(15), 0x121 + w.below(15), 0x140, 0x141});
  const auto mask = [&] { return w.getInt32(w.one_in(4) ? w.below(16) : 15); };
  Value* const old =
      w.one_in(2) ? Writer::number(type, w.pick<u64>({0, 0, ~u64{0}, 1, 0x7fff'ffff, 0x8000'0000})) : w.value(type);
  return w.call(amdgcn_update_dpp, type,
                {old, w.value(type), w.getInt32(pattern), mask(), mask(), w.getInt1(w.one_in(2))});
}

Value* amd_lanes(Writer& w, Type* type) {
  if (w.build.is_ptx() || w.nesting != 0 || type->getPrimitiveSizeInBits() != 32 || is_flag(type)) return nullptr;
  Type* const word = w.getInt32Ty();
  const bool is_wide = !w.is_gfx11() || w.build.features().find("+wavefrontsize64") != std::string::npos;
  switch (w.below(5)) {
    case 0: return w.CreateBitCast(w.call(amdgcn_readfirstlane, word, {w.CreateBitCast(w.value(type), word)}), type);
    case 1:
      return w.CreateBitCast(
          w.CreateTrunc(w.call(amdgcn_ballot, w.getIntNTy(is_wide ? 64 : 32), {w.value(w.getInt1Ty())}), word), type);
    default: return w.CreateBitCast(moved_by_dpp(w, word), type);
  }
}

Value* nvidia_bits(Writer& w, Type* type) {
  if (!w.build.is_ptx() || !type->isIntegerTy(32)) return nullptr;
  if (w.one_in(2))
    return w.call(w.pick({nvvm_mul24_i, nvvm_mul24_ui, nvvm_mulhi_i, nvvm_mulhi_ui}), type,
                  {w.value(type), w.operand(type)});
  return w.call(nvvm_prmt, type,
                {w.value(type), w.operand(type), w.getInt32(w.below(1 << 16) & w.pick({0x7777, 0xffff}))});
}

Value* nvidia_lanes(Writer& w, Type* type) {
  if (!w.build.is_ptx() || w.thread == nullptr || w.nesting != 0 || !type->isIntegerTy(32)) return nullptr;
  if (w.one_in(3)) return w.call(nvvm_vote_ballot_sync, type, {w.getInt32(~0U), w.value(w.getInt1Ty())});
  return w.call(w.pick({nvvm_shfl_sync_bfly_i32, nvvm_shfl_sync_down_i32, nvvm_shfl_sync_idx_i32}), type,
                {w.getInt32(~0U), w.value(type), w.getInt32(w.below(32)), w.getInt32(31)});
}

}  // namespace

std::span<const Recipe> target_recipes() {
  static constexpr auto kRecipes = std::to_array<Recipe>(
      {{2, amd_bits}, {1, amd_dot}, {1, amd_float}, {1, amd_lanes}, {2, nvidia_bits}, {1, nvidia_lanes}});
  return kRecipes;
}

}  // namespace lanewise::verify::fuzz
