// Integer arithmetic, logic and bit fields.
#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

using enum Operation;

/// For operations that ignore the sign.
Slot unsigned_view(const Slot& slot) {
  return is_packed(slot.type) ? slot.as(Type::U16x2) : slot.as(bits_type(slot.type));
}

Slot sum(Lowering& lowering, Operation operation, const Slot& a, const Slot& b) {
  if (lowering.has("sat")) return lowering.apply(operation, {a.as(Type::I32), b.as(Type::I32)}, {.saturate = true});
  return lowering.apply(operation, {unsigned_view(a), unsigned_view(b)});
}

Slot product(Lowering& lowering, const Slot& a, const Slot& b) {
  const Type type = a.type;
  if (lowering.form().name.ends_with("24")) {
    const Slot low = lowering.apply(Mul24, {a, b}).as(Type::U32);
    return lowering.has("lo") ? low : lowering.apply(FunnelShift, {low, lowering.apply(MulHi24, {a, b}), word(16)});
  }
  if (lowering.has("lo")) return lowering.apply(Mul, {unsigned_view(a), unsigned_view(b)});
  if (bits_of(type) == 16) {
    const Slot wide = lowering.compute(is_signed(type) ? Type::I32 : Type::U32, Mad, {a, b, word(0)});
    return lowering.has("wide") ? wide : wide.as(Type::U16).in(Slot::Part::High);
  }
  return lowering.has("wide") ? lowering.compute(is_signed(type) ? Type::I64 : Type::U64, Mul, {a, b})
                              : lowering.apply(MulHi, {a, b});
}

/// As measured, a subtraction adds the complement, so the flag is set where it does not borrow.
void lower_with_carry(Lowering& lowering) {
  const Slot carry = Slot::scalar(kCarry, Type::Bool);
  const bool multiplies = lowering.form().name.starts_with("mad");
  const bool subtracts = lowering.form().name.starts_with("sub");
  const Slot a = unsigned_view(multiplies ? product(lowering, lowering.in(1), lowering.in(2)) : lowering.in(1));
  const Slot b = unsigned_view(lowering.in(multiplies ? 3 : 2));
  const Slot first_carry = subtracts ? all_lanes() : no_lanes();
  const Op op{.operation = AddWithCarry,
              .result = lowering.vector_temporary(a.type),
              .flag = lowering.scalar_temporary(Type::Bool),
              .sources = {a, subtracts ? lowering.apply(Not, {b}) : b,
                          lowering.form().name.ends_with('c') ? carry : first_carry}};
  lowering.add(op);
  if (lowering.has("cc")) lowering.merge(carry, op.flag);
  lowering.finish(op.result);
}

Slot dot_product(Lowering& lowering) {
  const bool second_signed = lowering.type(1).is_signed();
  Slot b = lowering.in(2).as(Type::U32);
  if (lowering.is("dp2a")) {
    const u64 selectors =
        (second_signed ? 0x9180 : 0x4140) + (lowering.has("hi") ? (second_signed ? 0x2222 : 0x0202) : 0);
    b = lowering.apply(PermuteNibbles, {b, word(0), word(selectors)});
  }
  const unsigned variant = (lowering.is("dp2a") ? 16 : 8) | (lowering.type(0).is_signed() ? kFirstSigned : 0) |
                           (second_signed ? kSecondSigned : 0);
  return lowering.apply(DotProduct, {lowering.in(1).as(Type::U32), b, lowering.in(3)},
                        {.variant = static_cast<u8>(variant)});
}

Slot integer_result(Lowering& lowering) {
  const Slot a = lowering.in(1);
  if (lowering.is("abs")) return lowering.apply(Abs, {a});
  if (lowering.is("neg")) return sum(lowering, Sub, Slot::constant(0, a.type), a);
  if (lowering.form().name.starts_with("dp")) return dot_product(lowering);
  const Slot b = lowering.in(2);
  if (lowering.is("add") || lowering.is("sub")) return sum(lowering, lowering.is("add") ? Add : Sub, a, b);
  if (lowering.form().name.starts_with("mul")) return product(lowering, a, b);
  if (lowering.is("mad") && lowering.has("lo")) return lowering.apply(Mad, {unsigned_view(a), b, lowering.in(3)});
  if (lowering.form().name.starts_with("mad")) return sum(lowering, Add, product(lowering, a, b), lowering.in(3));
  if (lowering.is("sad"))
    return sum(lowering, Add, sum(lowering, Sub, lowering.apply(Max, {a, b}), lowering.apply(Min, {a, b})),
               lowering.in(3));
  if (lowering.is("div") || lowering.is("rem")) {
    const DataType& type = lowering.type();
    return lowering.apply(lowering.is("div") ? Div : Rem,
                          {lowering.extend(a, type, type.bits), lowering.extend(b, type, type.bits)});
  }
  const Slot extreme = lowering.apply(lowering.is("min") ? Min : Max, {a, b});
  return lowering.has("relu") ? lowering.apply(Max, {extreme, Slot::constant(0, a.type)}) : extreme;
}

Slot permuted(Lowering& lowering) {
  // The selectors of each named mode, for each value of the last operand's low two bits.
  constexpr std::array<u64, 6> kModes{0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                                      0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  const unsigned mode = lowering.form().pick({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  Slot selectors = lowering.in(3);
  if (mode < kModes.size()) {
    const Slot shift = lowering.apply(ShiftLeft, {selectors, word(4)});
    selectors = lowering.apply(ShiftRight, {Slot::constant(kModes[mode], Type::U64), shift}).as(Type::U32);
  }
  return lowering.apply(PermuteNibbles, {lowering.in(1), lowering.in(2), selectors});
}

Slot scanned(Lowering& lowering, const Slot& a) {
  const u64 width = bits_of(a.type);
  const Slot leading = lowering.compute(Type::U32, is_signed(a.type) ? LeadingSigns : LeadingZeros, {a});
  if (lowering.is("clz")) return lowering.apply(Min, {leading, word(width)});
  if (lowering.has("shiftamt")) return leading;
  return lowering.choose(lowering.test(leading, kLess, word(width)), lowering.apply(Xor, {leading, word(width - 1)}),
                         leading);
}

void lower_table_logic(Lowering& lowering) {
  const Slot result = lowering.apply(LogicByTable, {lowering.in(1), lowering.in(2), lowering.in(3)},
                                     {.variant = static_cast<u8>(lowering.in(4).value)});
  if (lowering.operands(0).size() == 2) {
    const Slot any = lowering.test(result, kGreater, word(0));
    lowering.set(lowering.operands(0)[1], lowering.combine(lowering.has("and") ? And : Or, any, lowering.in(5)));
  }
  lowering.finish(result);
}

Slot bits_result(Lowering& lowering) {
  const Slot a = lowering.in(1);
  const auto logic = [&](Operation operation, const Slot& b) {
    return a.type == Type::Bool ? lowering.combine(operation, a, b) : lowering.apply(operation, {a, b});
  };
  const auto limited = [&](unsigned position) {
    return lowering.has("clamp") ? lowering.apply(Min, {lowering.in(position), word(32)})
                                 : lowering.apply(And, {lowering.in(position), word(31)});
  };
  if (lowering.is("not")) return logic(Not, {});
  if (lowering.is("and") || lowering.is("or")) return logic(lowering.is("and") ? And : Or, lowering.in(2));
  if (lowering.is("xor")) return logic(Xor, lowering.in(2));
  if (lowering.is("cnot"))
    return lowering.choose(lowering.test(a, kEqual, word(0)), Slot::constant(1, a.type), word(0));
  if (lowering.is("shl")) return lowering.apply(ShiftLeftClamped, {a, lowering.in(2)});
  if (lowering.is("shr")) return lowering.apply(ShiftRightClamped, {a, lowering.in(2)});
  if (lowering.is("popc")) return lowering.compute(Type::U32, CountOnes, {a});
  if (lowering.is("clz") || lowering.is("bfind")) return scanned(lowering, a);
  if (lowering.is("brev")) return lowering.apply(BitReverse, {a});
  if (lowering.is("fns")) return lowering.apply(FindNthOne, {a, lowering.in(2), lowering.in(3)});
  if (lowering.is("bfe")) return lowering.apply(FieldExtract, {a, lowering.in(2), lowering.in(3)});
  if (lowering.is("bfi")) return lowering.apply(FieldInsert, {a, lowering.in(2), lowering.in(3), lowering.in(4)});
  if (lowering.is("szext")) return lowering.apply(FieldExtract, {a, word(0), limited(2)});
  if (lowering.is("bmsk")) return lowering.apply(FieldInsert, {word(~0U), word(0), limited(1), limited(2)});
  if (lowering.is("prmt")) return permuted(lowering);
  const unsigned variant = (lowering.has("l") ? kFunnelLeft : 0) | (lowering.has("clamp") ? kFunnelClamps : 0);
  return lowering.apply(FunnelShift, {a, lowering.in(2), lowering.in(3)}, {.variant = static_cast<u8>(variant)});
}

}  // namespace

void lower_integer(Lowering& lowering) {
  if (lowering.has("cc") || lowering.form().name.ends_with('c')) return lower_with_carry(lowering);
  lowering.finish(integer_result(lowering));
}

void lower_bits(Lowering& lowering) {
  lowering.is("lop3") ? lower_table_logic(lowering) : lowering.finish(bits_result(lowering));
}

}  // namespace lanewise::sim::nv
