// Integer arithmetic.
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

/// Of the first two sources.
Slot product(Lowering& lowering) {
  const Slot a = lowering.in(1);
  const Slot b = lowering.in(2);
  if (lowering.has("lo")) return lowering.apply(Mul, {unsigned_view(a), unsigned_view(b)});
  const bool is_wide = lowering.meaning<bool>({{"wide", true}, {"hi", false}});
  if (bits_of(a.type) == 16) {
    const Slot wide = lowering.compute(is_signed(a.type) ? Type::I32 : Type::U32, Mad, {a, b, word(0)});
    return is_wide ? wide : wide.as(Type::U16).in(Slot::Part::High);
  }
  return is_wide ? lowering.compute(is_signed(a.type) ? Type::I64 : Type::U64, Mul, {a, b})
                 : lowering.apply(MulHi, {a, b});
}

Slot product24(Lowering& lowering) {
  const Slot a = lowering.in(1);
  const Slot b = lowering.in(2);
  const Slot low = lowering.apply(Mul24, {a, b}).as(Type::U32);
  return lowering.has("lo") ? low : lowering.apply(FunnelShift, {low, lowering.apply(MulHi24, {a, b}), word(16)});
}

Slot carry_flag() { return Slot::scalar(kCarry, Type::Bool); }

void add_with_carry(Lowering& lowering, const Slot& a, const Slot& b, const Slot& carry) {
  const Op op{.operation = AddWithCarry,
              .result = lowering.vector_temporary(bits_type(a.type)),
              .flag = lowering.scalar_temporary(Type::Bool),
              .sources = {unsigned_view(a), unsigned_view(b), carry}};
  lowering.add(op);
  if (lowering.has("cc")) lowering.merge(carry_flag(), op.flag);
  lowering.finish(op.result);
}

/// As measured, a subtraction adds the complement, so the flag is set where it does not borrow.
void subtract_with_carry(Lowering& lowering, const Slot& carry) {
  add_with_carry(lowering, lowering.in(1), lowering.apply(Not, {unsigned_view(lowering.in(2))}), carry);
}

void divide(Lowering& lowering, Operation operation) {
  const DataType& type = lowering.type();
  lowering.finish(lowering.apply(
      operation, {lowering.extend(lowering.in(1), type, type.bits), lowering.extend(lowering.in(2), type, type.bits)}));
}

void pick_extreme(Lowering& lowering, Operation operation) {
  const Slot extreme = lowering.apply(operation, {lowering.in(1), lowering.in(2)});
  lowering.finish(lowering.has("relu") ? lowering.apply(Max, {extreme, Slot::constant(0, extreme.type)}) : extreme);
}

void dot_product(Lowering& lowering, unsigned element_bits, const Slot& second) {
  const unsigned variant = element_bits | (lowering.type(0).is_signed() ? kFirstSigned : 0) |
                           (lowering.type(1).is_signed() ? kSecondSigned : 0);
  lowering.finish(lowering.apply(DotProduct, {lowering.in(1).as(Type::U32), second, lowering.in(3)},
                                 {.variant = static_cast<u8>(variant)}));
}

}  // namespace

void lower_integer_add(Lowering& lowering) { lowering.finish(sum(lowering, Add, lowering.in(1), lowering.in(2))); }

void lower_integer_sub(Lowering& lowering) { lowering.finish(sum(lowering, Sub, lowering.in(1), lowering.in(2))); }

void lower_integer_mul(Lowering& lowering) { lowering.finish(product(lowering)); }

void lower_integer_mad(Lowering& lowering) {
  if (lowering.has("lo"))
    return lowering.finish(lowering.apply(Mad, {unsigned_view(lowering.in(1)), lowering.in(2), lowering.in(3)}));
  lowering.finish(sum(lowering, Add, product(lowering), lowering.in(3)));
}

void lower_mul24(Lowering& lowering) { lowering.finish(product24(lowering)); }

void lower_mad24(Lowering& lowering) { lowering.finish(sum(lowering, Add, product24(lowering), lowering.in(3))); }

void lower_sad(Lowering& lowering) {
  const Slot a = lowering.in(1);
  const Slot b = lowering.in(2);
  const Slot distance = sum(lowering, Sub, lowering.apply(Max, {a, b}), lowering.apply(Min, {a, b}));
  lowering.finish(sum(lowering, Add, distance, lowering.in(3)));
}

void lower_integer_div(Lowering& lowering) { divide(lowering, Div); }

void lower_rem(Lowering& lowering) { divide(lowering, Rem); }

void lower_integer_abs(Lowering& lowering) { lowering.finish(lowering.apply(Abs, {lowering.in(1)})); }

void lower_integer_neg(Lowering& lowering) {
  lowering.finish(sum(lowering, Sub, Slot::constant(0, lowering.type().type), lowering.in(1)));
}

void lower_integer_min(Lowering& lowering) { pick_extreme(lowering, Min); }

void lower_integer_max(Lowering& lowering) { pick_extreme(lowering, Max); }

void lower_dp4a(Lowering& lowering) { dot_product(lowering, 8, lowering.in(2).as(Type::U32)); }

void lower_dp2a(Lowering& lowering) {
  // These widen two bytes of the second source to halves.
  const u64 selectors = lowering.type(1).is_signed() ? lowering.meaning<u64>({{"lo", 0x9180}, {"hi", 0xb3a2}})
                                                     : lowering.meaning<u64>({{"lo", 0x4140}, {"hi", 0x4342}});
  dot_product(lowering, 16, lowering.apply(PermuteNibbles, {lowering.in(2).as(Type::U32), word(0), word(selectors)}));
}

void lower_add_cc(Lowering& lowering) { add_with_carry(lowering, lowering.in(1), lowering.in(2), no_lanes()); }

void lower_addc(Lowering& lowering) { add_with_carry(lowering, lowering.in(1), lowering.in(2), carry_flag()); }

void lower_sub_cc(Lowering& lowering) { subtract_with_carry(lowering, all_lanes()); }

void lower_subc(Lowering& lowering) { subtract_with_carry(lowering, carry_flag()); }

void lower_mad_cc(Lowering& lowering) { add_with_carry(lowering, product(lowering), lowering.in(3), no_lanes()); }

void lower_madc(Lowering& lowering) { add_with_carry(lowering, product(lowering), lowering.in(3), carry_flag()); }

}  // namespace lanewise::sim::nv
