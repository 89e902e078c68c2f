// cvt.
#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

using enum Operation;

/// Clamps an integer of 32 or 64 bits to the range of `to`.
Slot saturated(Lowering& lowering, Slot value, const DataType& to) {
  const u64 highest = low_bits(to.bits - (to.is_signed() ? 1 : 0));
  const unsigned bits = bits_of(value.type);
  if (highest < low_bits(bits - (is_signed(value.type) ? 1 : 0)))
    value = lowering.apply(Min, {value, Slot::constant(highest, value.type)});
  if (!is_signed(value.type) || (to.is_signed() && to.bits >= bits)) return value;
  return lowering.apply(Max, {value, Slot::constant(to.is_signed() ? ~highest : 0, value.type)});
}

unsigned direction_of(const ptx::Form& form) { return form.pick({"rni", "rpi", "rmi", "rzi"}); }

/// Exact. A 16-bit float becomes an f32, and the others stay as they are.
Slot widened(Lowering& lowering, const Slot& value, bool canonical_nan = true) {
  if (value.type == Type::F16)
    return lowering.compute(Type::F32, Convert, {value}, {.floats = {.canonical_nan = canonical_nan}});
  if (value.type != Type::BF16) return value;
  return lowering.apply(PackHalves, {word(0), value.as(Type::U32)}).as(Type::F32);
}

Slot float_to_integer(Lowering& lowering, const DataType& to, const DataType& from) {
  Slot value = widened(lowering, lowering.in(1));
  if (const unsigned direction = direction_of(lowering.form()); direction != kTruncate)
    value = lowering.apply(RoundToIntegral, {value},
                           {.floats = {.flush_inputs = lowering.has("ftz")}, .variant = static_cast<u8>(direction)});
  if (to.bits == 64 && from.bits != 64) value = lowering.compute(Type::F64, Convert, {value});
  const Type narrow = to.is_signed() ? Type::I32 : Type::U32;
  const Slot integer = saturated(lowering, lowering.compute(to.bits == 64 ? to.type : narrow, Convert, {value}), to);
  if (value.type != Type::F64) return integer;
  return lowering.choose(lowering.test(value, kUnordered, value), Slot::constant(u64{1} << (to.bits - 1), integer.type),
                         integer);
}

Slot integer_to_float(Lowering& lowering, const DataType& to, const DataType& from) {
  const alu::Control control{.floats = {.rounding = float_policy(lowering.form(), to.type).rounding}};
  const Slot integer = lowering.extend(lowering.in(1), from, to.type == Type::BF16 ? 64 : from.bits);
  // An integer that f32 has to round is beyond f16's range.
  const Slot value = lowering.compute(to.type == Type::F16 ? Type::F32 : to.type, Convert, {integer}, control);
  return to.type == Type::F16 ? lowering.compute(Type::F16, Convert, {value}, control) : value;
}

Slot between_floats(Lowering& lowering, Type to, Slot value) {
  const Type from = value.type;
  alu::FloatPolicy policy = float_policy(lowering.form(), from == Type::F64 ? from : to);
  if (const unsigned direction = direction_of(lowering.form()); direction <= kTruncate)
    return lowering.apply(RoundToIntegral, {value}, {.floats = policy, .variant = static_cast<u8>(direction)});
  if (from == to && !lowering.has("ftz")) return value;
  value = widened(lowering, value, policy.canonical_nan);
  if (value.type == to)
    return lowering.has("ftz") && from != Type::F16 ? lowering.apply(Canonicalize, {value}, {.floats = policy}) : value;
  // ptxas flushes by an f32 multiplication, which also replaces a NaN.
  if (to == Type::F64 && lowering.has("ftz"))
    value = lowering.apply(Canonicalize, {value}, {.floats = float_policy(lowering.form(), from)});
  // .ftz is for f32 alone, and as measured it leaves the source of a conversion to f16.
  policy.flush_inputs = policy.flush_inputs && from == Type::F32 && to != Type::F16;
  policy.flush_outputs = policy.flush_outputs && to == Type::F32;
  return lowering.compute(to, Convert, {value}, {.floats = policy});
}

Slot rectified(Lowering& lowering, const Slot& value) {
  return lowering.has("relu") ? lowering.apply(Rectify, {value}) : value;
}

/// The first source goes to the high half.
Slot to_pair(Lowering& lowering, const DataType& to, const DataType& from) {
  const alu::Control fp8{.variant = static_cast<u8>(lowering.has("e4m3x2") ? 3 : 2)};
  const Slot first = lowering.in(1);
  const auto element = [&](bool high) {
    if (from.bits == 16) {
      const Slot byte = high ? lowering.apply(ShiftRight, {first, Slot::constant(8, Type::U16)}) : first;
      return rectified(lowering, lowering.compute(Type::F16, WidenFp8, {byte}, fp8));
    }
    const Slot value = from.type == Type::F32 ? lowering.in(high ? 1 : 2)
                                              : first.as(Type::F16).in(high ? Slot::Part::High : Slot::Part::Whole);
    if (to.bits == 32) return limit_float(lowering, between_floats(lowering, element_of(to.type), value));
    return lowering.compute(Type::U32, NarrowToFp8, {rectified(lowering, widened(lowering, value))}, fp8);
  };
  const Slot high = element(true).as(Type::U32);
  const Slot low = element(false).as(Type::U32);
  return to.bits == 32 ? lowering.apply(PackHalves, {low, high}) : lowering.apply(ShiftOr, {high, word(8), low});
}

Slot packed_integers(Lowering& lowering, const DataType& to) {
  Slot packed = to.bits == 16 ? word(0) : lowering.in(3);
  for (const unsigned position : {1U, 2U}) {
    const Slot field =
        lowering.apply(And, {saturated(lowering, lowering.in(position), to).as(Type::U32), word(low_bits(to.bits))});
    packed = lowering.apply(ShiftOr, {packed, word(to.bits), field});
  }
  return packed;
}

Slot converted(Lowering& lowering, const DataType& to, const DataType& from) {
  if (to.name == "tf32") {
    const unsigned rules = (lowering.has("rna") ? kTiesAway : 0) | (lowering.has("satfinite") ? kStaysFinite : 0);
    return lowering.apply(RoundToTf32, {rectified(lowering, lowering.in(1))},
                          {.floats = float_policy(lowering.form(), to.type), .variant = static_cast<u8>(rules)});
  }
  if (to.name.ends_with("x2")) return to_pair(lowering, to, from);
  if (to.is_float())
    return limit_float(lowering, from.is_float() ? between_floats(lowering, to.type, lowering.in(1))
                                                 : integer_to_float(lowering, to, from));
  if (from.is_float()) return float_to_integer(lowering, to, from);
  if (lowering.has("sat"))
    return saturated(lowering, lowering.extend(lowering.in(1), from, std::max(to.bits, from.bits)), to);
  return to.bits > from.bits ? lowering.extend(lowering.in(1), from, to.bits) : lowering.in(1);
}

}  // namespace

void lower_conversion(Lowering& lowering) {
  const DataType& to = lowering.type(0);
  if (lowering.has("pack")) return lowering.finish(packed_integers(lowering, to));
  lowering.set_extended(lowering.operands(0)[0], converted(lowering, to, lowering.type(1)), to);
}

}  // namespace lanewise::sim::nv
