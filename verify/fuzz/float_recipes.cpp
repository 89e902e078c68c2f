// Float idioms: source modifiers, clamps, mixed precision and conversions.
#include "verify/fuzz/writer.hpp"

namespace lanewise::verify::fuzz {
namespace {

using llvm::CmpInst;
using llvm::Instruction;
namespace named = llvm::Intrinsic;

Value* real(Type* type, double value) { return llvm::ConstantFP::get(type, value); }

/// Now and then lets the compiler assume more.
Value* flagged(Writer& w, Value* result) {
  if (!w.one_in(6)) return result;
  llvm::FastMathFlags flags;
  flags.setNoNaNs(w.one_in(2));
  flags.setNoSignedZeros(w.one_in(2));
  flags.setAllowContract(w.one_in(2));
  llvm::cast<Instruction>(result)->setFastMathFlags(flags);
  return result;
}

Value* arithmetic(Writer& w, Type* type) {
  if (!is_real(type)) return nullptr;
  const auto operation = w.pick({Instruction::FAdd, Instruction::FSub, Instruction::FMul});
  return flagged(w, w.one_in(5) ? w.CreateBinOp(operation, w.constant(type), w.value(type))
                                : w.CreateBinOp(operation, w.value(type), w.operand(type)));
}

Value* long_operation(Writer& w, Type* type) {
  if (!is_real(type) || elements_of(type) > 2) return nullptr;
  if (w.one_in(3)) return w.call(named::sqrt, type, {w.value(type)});
  return w.CreateBinOp(w.one_in(8) ? Instruction::FRem : Instruction::FDiv, w.operand(type), w.value(type));
}

Value* multiply_add(Writer& w, Type* type) {
  if (!is_real(type)) return nullptr;
  Type* const inner = w.one_in(2) ? type : w.float_like(type);
  const auto source = [&] { return w.one_in(2) ? w.operand(inner) : w.coerce(w.value(w.float_like(type)), inner); };
  if (w.one_in(3))
    return w.coerce(flagged(w, w.CreateFAdd(flagged(w, w.CreateFMul(source(), source())), source())), type);
  return w.coerce(w.call(w.pick({named::fma, named::fmuladd}), inner, {source(), source(), source()}), type);
}

Value* signs(Writer& w, Type* type) {
  if (!is_real(type)) return nullptr;
  if (w.one_in(4)) return w.call(named::copysign, type, {w.operand(type), w.coerce(w.value(w.float_like(type)), type)});
  return w.one_in(2) ? w.CreateFNeg(w.value(type)) : w.call(named::fabs, type, {w.value(type)});
}

/// A sign operation on integers, which back ends also fold into modifiers.
Value* signs_in_bits(Writer& w, Type* type) {
  if (width_of(type) < 16 || !std::has_single_bit(width_of(type)) || width_of(type) > 64) return nullptr;
  Type* const bits = type->getWithNewType(w.getIntNTy(width_of(type)));
  const u64 sign = u64{1} << (width_of(type) - 1);
  Value* const source = w.CreateBitCast(w.value(type), bits);
  return w.CreateBitCast(w.one_in(3)   ? w.CreateAnd(source, sign - 1)
                         : w.one_in(3) ? w.CreateOr(source, sign)
                                       : w.CreateXor(source, sign),
                         type);
}

Value* extremes(Writer& w, Type* type) {
  if (!is_real(type)) return nullptr;
  constexpr std::array<std::array<named::ID, 2>, 3> kFamilies{
      {{named::minnum, named::maxnum}, {named::minimum, named::maximum}, {named::minimumnum, named::maximumnum}}};
  const auto family = kFamilies[w.below(w.has(21) ? 3 : w.has(19) ? 2 : 1)];
  const auto one = [&](Value* a, Value* b, size_t which) { return flagged(w, w.call(family[which], type, {a, b})); };
  const size_t first = w.below(2);
  Value* const a = w.value(type);
  switch (w.below(4)) {
    case 0: return one(a, w.operand(type), first);
    case 1: return one(one(a, real(type, first == 0 ? 1 : 0), first), real(type, first == 0 ? 0 : 1), 1 - first);
    case 2: return one(one(a, w.constant(type), first), w.constant(type), 1 - first);
    default: return one(one(a, w.value(type), first), w.operand(type), w.below(2));
  }
}

Value* compare(Writer& w, Value* a, Value* b) {
  return w.CreateFCmp(static_cast<CmpInst::Predicate>(1 + w.below(14)), a, b);
}

Value* compared_choice(Writer& w, Type* type) {
  if (!is_real(type)) return nullptr;
  Value* const a = w.value(type);
  Value* const b = w.operand(type);
  const auto arm = [&](Value* usual) {
    return w.one_in(4) ? w.CreateFNeg(usual) : w.one_in(5) ? w.constant(type) : usual;
  };
  Value* const condition = compare(w, a, b);
  return flagged(w,
                 w.one_in(2) ? w.CreateSelect(condition, arm(a), arm(b)) : w.CreateSelect(condition, arm(b), arm(a)));
}

Value* test(Writer& w, Type* type) {
  if (!is_flag(type)) return nullptr;
  Value* const a = w.value(w.float_like(type));
  const auto one = [&] {
    if (w.has(16) && w.one_in(3))
      return w.call(named::is_fpclass, type,
                    {a, w.getInt32(w.one_in(2) ? w.below(1024) : w.pick({3, 0x60, 0xf0, 0x204, 0x1f8, 0x90}))});
    return compare(w, w.one_in(3) ? w.call(named::fabs, a->getType(), {a}) : a,
                   w.one_in(6) ? a : w.operand(a->getType()));
  };
  return w.one_in(3) ? w.CreateBinOp(w.pick({Instruction::And, Instruction::Or}), one(), one()) : one();
}

Value* rounding(Writer& w, Type* type) {
  if (!is_real(type)) return nullptr;
  return w.call(w.pick({named::floor, named::ceil, named::trunc, named::rint, named::round, named::nearbyint,
                        w.backend.facts.selects_exponent_intrinsics ? named::canonicalize : named::rint}),
                type, {w.value(type)});
}

Value* exponents(Writer& w, Type* type) {
  if (!is_real(type) || !w.has(17) || !w.backend.facts.selects_exponent_intrinsics) return nullptr;
  Type* const integer = type->getWithNewType(w.getInt32Ty());
  if (!w.one_in(3)) return w.call(named::ldexp, type, {w.value(type), w.operand(integer)});
  return w.CreateExtractValue(w.CreateIntrinsic(named::frexp, {type, integer}, {w.value(type)}), 0);
}

Value* precision(Writer& w, Type* type) {
  return is_real(type) ? w.coerce(w.value(w.float_like(type)), type) : nullptr;
}

Value* from_integer(Writer& w, Type* type) {
  if (!is_real(type)) return nullptr;
  Value* const integer = w.narrow(w.integer_like(type), w.pick({8, 8, 16, 24, 25, 32, 64}), w.one_in(2));
  return w.one_in(2) ? w.CreateSIToFP(integer, type) : w.CreateUIToFP(integer, type);
}

Value* to_integer(Writer& w, Type* type) {
  if (!type->isIntOrIntVectorTy() || width_of(type) > 64) return nullptr;
  Value* const source = w.value(w.float_like(type));
  Type* const its = source->getType();
  const bool is_signed = w.one_in(2);
  if (w.one_in(2) && !w.build.enables("global-isel"))
    return w.call(is_signed ? named::fptosi_sat : named::fptoui_sat, type, {source});
  const double beyond = std::ldexp(1, static_cast<int>(width_of(type)) - (is_signed ? 1 : 0));
  Value* const fits =
      w.CreateAnd(w.CreateFCmpOLT(source, real(its, beyond)),
                  is_signed && width_of(type) < 16 ? w.CreateFCmpOGE(source, real(its, -beyond))
                                                   : w.CreateFCmpOGT(source, real(its, is_signed ? -beyond : -1)));
  Value* const safe = w.CreateSelect(fits, source, real(its, 0));
  return is_signed ? w.CreateFPToSI(safe, type) : w.CreateFPToUI(safe, type);
}

Value* reinterpreted(Writer& w, Type* type) {
  const u64 bits = type->getPrimitiveSizeInBits();
  Type* const element = w.pick<Type*>(
      {w.getInt8Ty(), w.getInt16Ty(), w.getInt32Ty(), w.getInt64Ty(), w.getHalfTy(), w.getFloatTy(), w.getDoubleTy()});
  const u64 count = bits / width_of(element);
  if (bits % width_of(element) != 0 || count > 8 || is_flag(type)) return nullptr;
  return w.CreateBitCast(w.value(count == 1 ? element : llvm::FixedVectorType::get(element, count)), type);
}

}  // namespace

std::span<const Recipe> float_recipes() {
  static constexpr auto kRecipes = std::to_array<Recipe>({{4, arithmetic},
                                                          {3, arithmetic},
                                                          {1, long_operation},
                                                          {3, multiply_add},
                                                          {4, signs},
                                                          {2, signs_in_bits},
                                                          {3, extremes},
                                                          {3, compared_choice},
                                                          {4, test},
                                                          {2, rounding},
                                                          {1, exponents},
                                                          {3, precision},
                                                          {2, from_integer},
                                                          {1, to_integer},
                                                          {2, reinterpreted}});
  return kRecipes;
}

}  // namespace lanewise::verify::fuzz
