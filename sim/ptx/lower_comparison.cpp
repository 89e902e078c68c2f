// Comparison and selection, of every type.
#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

using enum Operation;

/// The outcomes for which the instruction's relation holds.
u8 outcomes_of(const Lowering& lowering) {
  constexpr u8 kUnequal = kLess | kGreater;
  constexpr u8 kAtMost = kLess | kEqual;
  constexpr u8 kAtLeast = kGreater | kEqual;
  // clang-format off
  return lowering.meaning<u8>({
      {"eq", kEqual},   {"equ", kEqual | kUnordered},
      {"ne", kUnequal}, {"neu", kUnequal | kUnordered},
      {"lt", kLess},    {"ltu", kLess | kUnordered},    {"lo", kLess},
      {"le", kAtMost},  {"leu", kAtMost | kUnordered},  {"ls", kAtMost},
      {"gt", kGreater}, {"gtu", kGreater | kUnordered}, {"hi", kGreater},
      {"ge", kAtLeast}, {"geu", kAtLeast | kUnordered}, {"hs", kAtLeast},
      {"num", kUnequal | kEqual}, {"nan", kUnordered}});
  // clang-format on
}

/// For one half of a pair, or the whole of any other type.
Slot compared(Lowering& lowering, const DataType& type, Slot::Part part) {
  const Type element = element_of(type.type);
  return lowering.compute(Type::Bool, Compare,
                          {lowering.in(1).as(element).in(part), lowering.in(2).as(element).in(part)},
                          {.floats = float_policy(lowering.form(), element), .variant = outcomes_of(lowering)});
}

Slot with_predicate(Lowering& lowering, const Slot& truth) {
  const auto combination = ptx::find_meaning<Operation>(lowering.form(), {{"and", And}, {"or", Or}, {"xor", Xor}});
  return combination ? lowering.combine(*combination, truth, lowering.in(3)) : truth;
}

}  // namespace

void lower_setp(Lowering& lowering) {
  const std::span<const Operand> results = lowering.operands(0);
  const Slot first = compared(lowering, lowering.type(), Slot::Part::Whole);
  if (results.size() == 1) return lowering.finish(with_predicate(lowering, first));
  const Slot other = is_packed(lowering.type().type) ? compared(lowering, lowering.type(), Slot::Part::High)
                                                     : lowering.combine(Not, first);
  const Slot second = with_predicate(lowering, other);
  lowering.set(results[0], with_predicate(lowering, first));
  lowering.set(results[1], second);
}

void lower_set(Lowering& lowering) {
  const bool pair = is_packed(lowering.type(1).type);
  u64 truth = pair ? 0xffff : low_bits(lowering.type(0).bits);
  if (const Type element = element_of(lowering.type(0).type); is_float(element))
    truth = element == Type::F16 ? 0x3c00 : 0x3f80U << (bits_of(element) - 16);
  const auto value = [&](Slot::Part part) {
    return lowering.choose(with_predicate(lowering, compared(lowering, lowering.type(1), part)), word(truth), word(0));
  };
  const Slot low = value(Slot::Part::Whole);
  lowering.finish(pair ? lowering.apply(PackHalves, {low, value(Slot::Part::High)}) : low);
}

void lower_selp(Lowering& lowering) {
  lowering.finish(lowering.choose(lowering.in(3), lowering.in(1), lowering.in(2)));
}

void lower_slct(Lowering& lowering) {
  const Slot c = lowering.in(3);
  const Slot condition =
      lowering.compute(Type::Bool, Compare, {c, Slot::constant(0, c.type)},
                       {.floats = float_policy(lowering.form(), c.type), .variant = kGreater | kEqual});
  lowering.finish(lowering.choose(condition, lowering.in(1), lowering.in(2)));
}

}  // namespace lanewise::sim::nv
