// Logic, shifts and bit fields.
#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

using enum Operation;

void logic(Lowering& lowering, Operation operation, const Slot& b = {}) {
  const Slot a = lowering.in(1);
  lowering.finish(a.type == Type::Bool ? lowering.combine(operation, a, b) : lowering.apply(operation, {a, b}));
}

/// A position or width, after .clamp or .wrap.
Slot limited(Lowering& lowering, unsigned position) {
  return lowering.has("clamp") ? lowering.apply(Min, {lowering.in(position), word(32)})
                               : lowering.apply(And, {lowering.in(position), word(31)});
}

/// All ones if no bit differs from the sign, or for a type with no sign if none is set.
Slot leading_bits(Lowering& lowering) {
  return lowering.compute(Type::U32, lowering.type().is_signed() ? LeadingSigns : LeadingZeros, {lowering.in(1)});
}

}  // namespace

void lower_and(Lowering& lowering) { logic(lowering, And, lowering.in(2)); }

void lower_or(Lowering& lowering) { logic(lowering, Or, lowering.in(2)); }

void lower_xor(Lowering& lowering) { logic(lowering, Xor, lowering.in(2)); }

void lower_not(Lowering& lowering) { logic(lowering, Not); }

void lower_cnot(Lowering& lowering) {
  const Slot a = lowering.in(1);
  lowering.finish(lowering.choose(lowering.test(a, kEqual, word(0)), Slot::constant(1, a.type), word(0)));
}

void lower_lop3(Lowering& lowering) {
  const Slot result = lowering.apply(LogicByTable, {lowering.in(1), lowering.in(2), lowering.in(3)},
                                     {.variant = static_cast<u8>(lowering.in(4).value)});
  if (lowering.operands(0).size() == 2) {
    const Slot any = lowering.test(result, kGreater, word(0));
    const auto combination = lowering.meaning<Operation>({{"and", And}, {"or", Or}});
    lowering.set(lowering.operands(0)[1], lowering.combine(combination, any, lowering.in(5)));
  }
  lowering.finish(result);
}

void lower_shl(Lowering& lowering) {
  lowering.finish(lowering.apply(ShiftLeftClamped, {lowering.in(1), lowering.in(2)}));
}

void lower_shr(Lowering& lowering) {
  lowering.finish(lowering.apply(ShiftRightClamped, {lowering.in(1), lowering.in(2)}));
}

void lower_shf(Lowering& lowering) {
  const unsigned variant = (lowering.has("l") ? kFunnelLeft : 0) | (lowering.has("clamp") ? kFunnelClamps : 0);
  lowering.finish(lowering.apply(FunnelShift, {lowering.in(1), lowering.in(2), lowering.in(3)},
                                 {.variant = static_cast<u8>(variant)}));
}

void lower_popc(Lowering& lowering) { lowering.finish(lowering.compute(Type::U32, CountOnes, {lowering.in(1)})); }

void lower_clz(Lowering& lowering) {
  lowering.finish(lowering.apply(Min, {leading_bits(lowering), word(lowering.type().bits)}));
}

void lower_bfind(Lowering& lowering) {
  const Slot leading = leading_bits(lowering);
  if (lowering.has("shiftamt")) return lowering.finish(leading);
  const u64 width = lowering.type().bits;
  const Slot found = lowering.test(leading, kLess, word(width));
  lowering.finish(lowering.choose(found, lowering.apply(Xor, {leading, word(width - 1)}), leading));
}

void lower_fns(Lowering& lowering) {
  lowering.finish(lowering.apply(FindNthOne, {lowering.in(1), lowering.in(2), lowering.in(3)}));
}

void lower_brev(Lowering& lowering) { lowering.finish(lowering.apply(BitReverse, {lowering.in(1)})); }

void lower_bfe(Lowering& lowering) {
  lowering.finish(lowering.apply(FieldExtract, {lowering.in(1), lowering.in(2), lowering.in(3)}));
}

void lower_bfi(Lowering& lowering) {
  lowering.finish(lowering.apply(FieldInsert, {lowering.in(1), lowering.in(2), lowering.in(3), lowering.in(4)}));
}

void lower_szext(Lowering& lowering) {
  lowering.finish(lowering.apply(FieldExtract, {lowering.in(1), word(0), limited(lowering, 2)}));
}

void lower_bmsk(Lowering& lowering) {
  lowering.finish(lowering.apply(FieldInsert, {word(~0U), word(0), limited(lowering, 1), limited(lowering, 2)}));
}

void lower_prmt(Lowering& lowering) {
  // The selectors of each named mode, for each value of the last operand's low two bits.
  const auto mode = ptx::find_meaning<u64>(lowering.form(), {{"f4e", 0x6543'5432'4321'3210},
                                                             {"b4e", 0x0123'7012'6701'5670},
                                                             {"rc8", 0x3333'2222'1111'0000},
                                                             {"ecl", 0x3333'3222'3211'3210},
                                                             {"ecr", 0x3210'2210'1110'0000},
                                                             {"rc16", 0x3232'1010'3232'1010}});
  Slot selectors = lowering.in(3);
  if (mode) {
    const Slot shift = lowering.apply(ShiftLeft, {selectors, word(4)});
    selectors = lowering.apply(ShiftRight, {Slot::constant(*mode, Type::U64), shift}).as(Type::U32);
  }
  lowering.finish(lowering.apply(PermuteNibbles, {lowering.in(1), lowering.in(2), selectors}));
}

}  // namespace lanewise::sim::nv
