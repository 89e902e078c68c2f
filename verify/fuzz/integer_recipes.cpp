// Integer idioms that back ends match, and the known bits that they rely on.
#include "verify/fuzz/writer.hpp"

namespace lanewise::verify::fuzz {
namespace {

using llvm::CmpInst;
using llvm::Instruction;
namespace named = llvm::Intrinsic;

unsigned edge_width(Writer& w, Type* type) {
  return 1 +
         ((w.pick<unsigned>({8, 8, 16, 16, 23, 24, 24, 25, 31, 32, 33, 1 + static_cast<unsigned>(w.below(64))}) - 1) %
          width_of(type));
}

Value* any_narrow(Writer& w, Type* type) { return w.narrow(type, edge_width(w, type), w.one_in(2)); }

Value* shift_count(Writer& w, Type* type) {
  const unsigned width = width_of(type);
  if (!w.one_in(3)) return Writer::number(type, w.one_in(2) ? w.below(width) : edge_width(w, type) % width);
  Value* const count = w.CreateAnd(w.value(type), Writer::number(type, (std::bit_floor(width) - 1) >> w.below(2)));
  return w.one_in(4) ? w.CreateSub(Writer::number(type, width - 1), count) : count;
}

Value* binary(Writer& w, Type* type) {
  if (!type->isIntOrIntVectorTy()) return nullptr;
  const auto operation = w.pick(
      {Instruction::Add, Instruction::Sub, Instruction::Mul, Instruction::And, Instruction::Or, Instruction::Xor});
  return w.one_in(6) ? w.CreateBinOp(operation, w.constant(type), w.value(type))
                     : w.CreateBinOp(operation, w.value(type), w.operand(type));
}

Value* shift(Writer& w, Type* type) {
  return is_integer(type) ? w.CreateBinOp(w.pick({Instruction::Shl, Instruction::LShr, Instruction::AShr}),
                                          w.value(type), shift_count(w, type))
                          : nullptr;
}

Value* narrow_value(Writer& w, Type* type) { return is_integer(type) ? any_narrow(w, type) : nullptr; }

Value* narrow_product(Writer& w, Type* type) {
  if (!is_integer(type)) return nullptr;
  Value* const product = w.CreateMul(any_narrow(w, type), w.one_in(4) ? w.constant(type) : any_narrow(w, type));
  if (w.one_in(3)) return w.CreateAdd(product, w.value(type));
  return w.one_in(2) ? w.CreateBinOp(w.pick({Instruction::LShr, Instruction::AShr}), product, shift_count(w, type))
                     : product;
}

/// The upper half of a product, or an average or a saturated result, worked out in twice the width.
Value* widened(Writer& w, Type* type) {
  if (!is_integer(type) || width_of(type) > 64 || (width_of(type) > 32 && !w.one_in(4))) return nullptr;
  Type* const wide = type->getWithNewBitWidth(2 * width_of(type));
  const bool is_signed = w.one_in(2);
  const auto operation = w.pick({Instruction::Mul, Instruction::Add, Instruction::Sub});
  const auto side = [&] {
    return w.CreateIntCast(w.one_in(2) ? any_narrow(w, type) : w.value(type), wide, is_signed != w.one_in(8));
  };
  Value* result = w.CreateBinOp(operation, side(), side());
  if (w.one_in(2)) return w.CreateTrunc(w.CreateLShr(result, w.pick({1U, width_of(type), width_of(type) - 1})), type);
  const u64 highest = low_bits(width_of(type) - (is_signed ? 1 : 0));
  result = w.call(named::smax, wide, {result, Writer::number(wide, is_signed ? ~highest : 0)});
  return w.CreateTrunc(w.call(named::smin, wide, {result, Writer::number(wide, highest)}), type);
}

Value* quotient(Writer& w, Type* type) {
  // Wide divisions expand to hundreds of instructions.
  if (!is_integer(type) || width_of(type) > 64 || (type->getPrimitiveSizeInBits() > 32 && !w.one_in(6))) return nullptr;
  const auto operation = w.pick({Instruction::UDiv, Instruction::URem, Instruction::SDiv, Instruction::SRem});
  const bool is_signed = operation == Instruction::SDiv || operation == Instruction::SRem;
  const unsigned bits = edge_width(w, type);
  Value* dividend = w.narrow(type, bits, is_signed != w.one_in(6));
  if (is_signed && bits == width_of(type)) dividend = w.CreateOr(dividend, 1);
  if (w.one_in(3))
    return w.CreateBinOp(operation, dividend,
                         Writer::number(type, w.pick<u64>({3, 7, 2, 10, 255, 641, 0 - u64{2}, 0 - u64{5}})));
  Value* const divisor = w.narrow(type, w.one_in(2) ? bits : edge_width(w, type), is_signed != w.one_in(6));
  return w.CreateBinOp(
      operation, dividend,
      w.one_in(2) ? w.CreateOr(divisor, 1) : w.CreateSelect(w.CreateIsNull(divisor), Writer::number(type, 1), divisor));
}

Value* bit_field(Writer& w, Type* type) {
  if (!is_integer(type)) return nullptr;
  Value* const one = Writer::number(type, 1);
  Value* const mask = w.one_in(2)   ? w.constant(type)
                      : w.one_in(2) ? w.value(type)
                                    : w.CreateSub(w.CreateShl(one, shift_count(w, type)), one);
  Value* const base = w.value(type);
  switch (w.below(4)) {
    case 0:
      return w.CreateAnd(w.CreateBinOp(w.pick({Instruction::LShr, Instruction::AShr}), base, shift_count(w, type)),
                         mask);
    case 1:
      return w.CreateBinOp(w.pick({Instruction::LShr, Instruction::AShr}), w.CreateShl(base, shift_count(w, type)),
                           shift_count(w, type));
    case 2: return w.CreateOr(w.CreateAnd(base, mask), w.CreateAnd(w.value(type), w.CreateNot(mask)));
    default: return w.CreateXor(w.CreateAnd(w.CreateXor(w.value(type), base), mask), base);
  }
}

Value* byte_of(Writer& w, Value* word, bool is_signed, u64 index) {
  Type* const type = word->getType();
  Value* const moved =
      index == 0 ? word
                 : w.CreateBinOp(w.pick({Instruction::LShr, Instruction::AShr}), word, Writer::number(type, 8 * index));
  return is_signed ? w.CreateSExt(w.CreateTrunc(moved, type->getWithNewBitWidth(8)), type) : w.CreateAnd(moved, 0xff);
}

Value* permuted_bytes(Writer& w, Type* type) {
  if (!is_integer(type) || width_of(type) % 16 != 0 || width_of(type) > 64) return nullptr;
  const std::array words{w.value(type), w.value(type)};
  Value* result = nullptr;
  for (unsigned place = 0; place < std::min(width_of(type), 32U); place += 8) {
    Value* part = byte_of(w, words[w.below(2)], w.one_in(12), w.below(width_of(type) / 8));
    if (place != 0) part = w.CreateShl(part, place);
    result = result != nullptr ? w.CreateOr(result, part) : part;
  }
  return result;
}

Value* dot_product(Writer& w, Type* type) {
  if (!type->isIntegerTy(32)) return nullptr;
  const std::array words{w.value(type), w.value(type)};
  const std::array is_signed{w.one_in(2), w.one_in(2)};
  Value* sum = w.operand(type);
  for (u64 index = 0, count = 2 + w.below(3); index < count; ++index) {
    const auto factor = [&](size_t side) {
      return byte_of(w, words[side], is_signed[side] != w.one_in(12), w.one_in(5) ? w.below(4) : index);
    };
    sum = w.CreateAdd(sum, w.CreateMul(factor(0), factor(1)));
  }
  return sum;
}

Value* extremes(Writer& w, Type* type) {
  if (!is_integer(type)) return nullptr;
  const bool is_signed = w.one_in(2);
  const auto one = [&](Value* a, Value* b, bool is_least) {
    const bool has_sign = is_signed != w.one_in(10);
    return w.call(is_least ? (has_sign ? named::smin : named::umin) : (has_sign ? named::smax : named::umax), type,
                  {a, b});
  };
  const bool first = w.one_in(2);
  Value* const a = w.value(type);
  Value* const b = w.one_in(2) ? w.constant(type) : w.value(type);
  switch (w.below(4)) {
    case 0: return one(a, b, first);
    case 1: return w.CreateSub(one(a, b, false), one(a, b, true));
    case 2: return one(one(a, b, first), one(one(a, b, !first), w.value(type), first), !first);
    default: return one(one(a, b, first), w.operand(type), first == w.one_in(3));
  }
}

Value* saturating(Writer& w, Type* type) {
  if (!is_integer(type)) return nullptr;
  if (w.one_in(5))
    return w.call(w.pick({named::ushl_sat, named::sshl_sat}), type, {w.value(type), shift_count(w, type)});
  return w.call(w.pick({named::uadd_sat, named::sadd_sat, named::usub_sat, named::ssub_sat}), type,
                {w.value(type), w.operand(type)});
}

Value* carrying(Writer& w, Type* type) {
  if (!is_integer(type) || width_of(type) > 64) return nullptr;
  const auto id = w.pick({named::uadd_with_overflow, named::usub_with_overflow, named::sadd_with_overflow,
                          named::ssub_with_overflow, named::umul_with_overflow, named::smul_with_overflow});
  Value* const pair = w.CreateBinaryIntrinsic(id, w.value(type), w.operand(type));
  Value* const carry = w.CreateIntCast(w.CreateExtractValue(pair, 1), type, w.one_in(3));
  return w.CreateBinOp(w.pick({Instruction::Add, Instruction::Sub, Instruction::Or}),
                       w.one_in(2) ? w.CreateExtractValue(pair, 0) : w.value(type), carry);
}

Value* bit_function(Writer& w, Type* type) {
  if (!is_integer(type)) return nullptr;
  Value* const a = w.value(type);
  switch (w.below(5)) {
    case 0:
      return w.call(width_of(type) % 16 == 0 && w.one_in(2) ? named::bswap : w.pick({named::ctpop, named::bitreverse}),
                    type, {a});
    case 1: return w.call(w.pick({named::ctlz, named::cttz, named::abs}), type, {a, w.getFalse()});
    case 2: {
      Value* const count = w.call(w.pick({named::ctlz, named::cttz}), type, {a, w.getInt1(w.one_in(2))});
      return w.CreateSelect(w.CreateIsNull(a), Writer::number(type, w.pick<u64>({~u64{0}, width_of(type), 0})), count);
    }
    default:
      return w.call(w.pick({named::fshl, named::fshr}), type, {a, w.one_in(3) ? a : w.operand(type), w.operand(type)});
  }
}

Value* comparison(Writer& w, Type* type) {
  if (!is_flag(type)) return nullptr;
  Type* const compared = w.integer_like(type);
  return w.CreateICmp(static_cast<CmpInst::Predicate>(CmpInst::FIRST_ICMP_PREDICATE + w.below(10)), w.value(compared),
                      w.operand(compared));
}

Value* three_way(Writer& w, Type* type) {
  if (!is_integer(type) || !w.has(19)) return nullptr;
  Type* const compared = w.integer_like(type);
  return w.call(w.pick({named::scmp, named::ucmp}), type, {w.value(compared), w.operand(compared)});
}

Value* choice(Writer& w, Type* type) {
  Type* const flags = w.one_in(3) ? w.getInt1Ty() : type->getWithNewType(w.getInt1Ty());
  return w.CreateSelect(w.one_in(2) ? comparison(w, flags) : w.value(flags), w.operand(type), w.operand(type));
}

Value* cast(Writer& w, Type* type) {
  return w.coerce(w.value(w.one_in(3)   ? w.any_type()
                          : w.one_in(5) ? type->getWithNewType(w.getInt1Ty())
                                        : w.integer_like(type)),
                  type);
}

}  // namespace

std::span<const Recipe> integer_recipes() {
  static constexpr auto kRecipes = std::to_array<Recipe>({{4, binary},
                                                          {4, binary},
                                                          {4, shift},
                                                          {3, narrow_value},
                                                          {3, narrow_product},
                                                          {2, widened},
                                                          {1, quotient},
                                                          {3, bit_field},
                                                          {2, permuted_bytes},
                                                          {1, dot_product},
                                                          {3, extremes},
                                                          {2, saturating},
                                                          {2, carrying},
                                                          {3, bit_function},
                                                          {4, comparison},
                                                          {1, three_way},
                                                          {3, choice},
                                                          {3, cast},
                                                          {2, cast}});
  return kRecipes;
}

}  // namespace lanewise::verify::fuzz
