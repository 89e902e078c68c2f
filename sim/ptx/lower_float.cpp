// Float arithmetic, and comparisons of every type.
#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

using enum Operation;

Slot sign_bits(Type type) {
  return Slot::constant(is_packed(type) ? 0x8000'8000 : u64{1} << (bits_of(type) - 1), bits_type(type));
}

Slot negated(Lowering& lowering, const Slot& value) {
  return lowering.apply(Xor, {value.as(bits_type(value.type)), sign_bits(value.type)}).as(value.type);
}

Slot kept_factor(const Lowering& lowering, u32 producer, unsigned which, Type type) {
  return lowering.own_vector(lowering.function->kept_factors.at(producer) + (which * dwords_of(type)), type);
}

Slot sum(Lowering& lowering, const alu::Control& control) {
  const Slot a = lowering.in(1);
  const Slot b = lowering.in(2);
  const auto found = lowering.function->product_uses.find(lowering.index);
  const bool contracts = found != lowering.function->product_uses.end();
  const bool fuses = contracts && lowering.setup.plan.fuses;
  if (contracts)
    lowering.block().inexact.push_back(
        {fmt::format("mul and {}", lowering.form().spelling), fuses ? Grade::Fused : Grade::Unfused});
  if (!fuses) return lowering.apply(lowering.is("add") ? Add : Sub, {a, b}, control);
  const ProductUse& use = found->second;
  const bool subtracts_product = lowering.is("sub") && use.operand == 2;
  Slot factor = kept_factor(lowering, use.producer, 0, a.type);
  Slot addend = use.operand == 1 ? b : a;
  if (use.negated != subtracts_product) factor = negated(lowering, factor);
  if (lowering.is("sub") && !subtracts_product) addend = negated(lowering, addend);
  return lowering.apply(Fma, {factor, kept_factor(lowering, use.producer, 1, a.type), addend}, control);
}

Slot product(Lowering& lowering, const alu::Control& control) {
  for (unsigned which = 0; which < 2 && lowering.function->kept_factors.contains(lowering.index); ++which)
    lowering.move(kept_factor(lowering, lowering.index, which, lowering.type().type), lowering.in(which + 1),
                  lowering.running());
  return lowering.apply(Mul, {lowering.in(1), lowering.in(2)}, control);
}

Slot extreme(Lowering& lowering, alu::Control control) {
  control.floats.quiet_signalling = false;
  const unsigned rules = (lowering.has("NaN") ? kNanWins : 0) | (lowering.has("xorsign") ? kByMagnitude : 0);
  control.variant = static_cast<u8>(rules | (lowering.is("max") ? kGreatest : 0));
  const Operation plain = lowering.is("max") ? Max : Min;
  const bool by_rules = rules != 0 || lowering.type().type == Type::F64;
  return lowering.apply(by_rules ? ExtremeByRules : plain, {lowering.in(1), lowering.in(2)}, control);
}

Slot approximation(Lowering& lowering, alu::Control control) {
  control.variant = lowering.setup.perturbation;
  if (lowering.is("div"))
    return lowering.apply(lowering.has("full") ? ApproxFullDiv : ApproxDiv, {lowering.in(1), lowering.in(2)}, control);
  constexpr std::array<std::string_view, 8> kNames{"rcp", "rsqrt", "sqrt", "ex2", "lg2", "sin", "cos", "tanh"};
  const auto which = std::ranges::find(kNames, lowering.form().name) - kNames.begin();
  return lowering.apply(static_cast<Operation>(static_cast<int>(ApproxRcp) + which), {lowering.in(1)}, control);
}

Slot float_result(Lowering& lowering) {
  const Type type = lowering.type().type;
  alu::Control control{.floats = float_policy(lowering.form(), type)};
  if (lowering.form().grade == "approximate") return approximation(lowering, control);
  if (lowering.is("add") || lowering.is("sub")) return sum(lowering, control);
  if (lowering.is("mul")) return product(lowering, control);
  if (lowering.is("min") || lowering.is("max")) return extreme(lowering, control);
  const Slot a = lowering.in(1);
  if (lowering.is("fma") || lowering.is("mad"))
    return lowering.apply(Fma, {a, lowering.in(2), lowering.in(3)}, control);
  if (lowering.is("div")) return lowering.apply(Div, {a, lowering.in(2)}, control);
  if (lowering.is("rcp"))
    return lowering.apply(Div, {Slot::constant(type == Type::F32 ? 0x3f80'0000 : u64{0x3ff} << 52, type), a}, control);
  if (lowering.is("sqrt")) return lowering.apply(SquareRoot, {a}, control);
  if (lowering.is("neg")) {
    pass_factors_on(lowering);
    return lowering.apply(Negate, {a}, control);
  }
  if (lowering.is("abs")) return lowering.apply(Abs, {a}, control);
  if (lowering.is("testp")) {
    // Operation::Classify's bits. Zeros count as normal.
    constexpr std::array<u32, 6> kClasses{0x1f8, 0x204, 0x3fc, 0x003, 0x168, 0x090};
    return lowering.compute(
        Type::Bool, Classify,
        {a, word(kClasses[lowering.form().pick({"finite", "infinite", "number", "notanumber", "normal"})])});
  }
  const Slot sign = sign_bits(type);
  return lowering.apply(Or,
                        {lowering.apply(And, {sign, a}), lowering.apply(AndNot, {lowering.in(2).as(sign.type), sign})});
}

/// For one half of a pair, or the whole of any other type.
Slot compared(Lowering& lowering, const DataType& type, Slot::Part part) {
  constexpr std::array<u8, 18> kOutcomes{2, 5, 1, 3, 4, 6, 1, 3, 4, 6, 10, 13, 9, 11, 12, 14, 7, 8};
  static_assert(kLess == 1 && kEqual == 2 && kGreater == 4 && kUnordered == 8);
  const unsigned relation = lowering.form().pick(
      {"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "equ", "neu", "ltu", "leu", "gtu", "geu", "num"});
  const Type element = element_of(type.type);
  return lowering.compute(Type::Bool, Compare,
                          {lowering.in(1).as(element).in(part), lowering.in(2).as(element).in(part)},
                          {.floats = float_policy(lowering.form(), element), .variant = kOutcomes[relation]});
}

Slot with_predicate(Lowering& lowering, const Slot& truth) {
  constexpr std::array kOperations{And, Or, Xor};
  const unsigned which = lowering.form().pick({"and", "or", "xor"});
  return which < kOperations.size() ? lowering.combine(kOperations[which], truth, lowering.in(3)) : truth;
}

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

Slot set_result(Lowering& lowering) {
  const bool pair = is_packed(lowering.type(1).type);
  u64 truth = pair ? 0xffff : low_bits(lowering.type(0).bits);
  if (const Type element = element_of(lowering.type(0).type); is_float(element))
    truth = element == Type::F16 ? 0x3c00 : 0x3f80U << (bits_of(element) - 16);
  const auto value = [&](Slot::Part part) {
    return lowering.choose(with_predicate(lowering, compared(lowering, lowering.type(1), part)), word(truth), word(0));
  };
  return pair ? lowering.apply(PackHalves, {value(Slot::Part::Whole), value(Slot::Part::High)})
              : value(Slot::Part::Whole);
}

}  // namespace

alu::FloatPolicy float_policy(const ptx::Form& form, Type type) {
  return {.rounding = static_cast<Rounding>(form.pick({"rn", "rp", "rm", "rz"}) % 4),
          .flush_inputs = form.has("ftz"),
          .flush_outputs = form.has("ftz"),
          .canonical_nan = type != Type::F64};
}

Slot limit_float(Lowering& lowering, const Slot& value) {
  Slot limited = lowering.has("sat") ? lowering.apply(Clamp, {value}) : value;
  if (lowering.has("relu")) limited = lowering.apply(Rectify, {limited});
  return lowering.has("satfinite") ? lowering.apply(KeepFinite, {limited}) : limited;
}

void pass_factors_on(Lowering& lowering) {
  if (!lowering.function->kept_factors.contains(lowering.index)) return;
  const u32 producer = lowering.function->product_uses.at(lowering.index).producer;
  const Type type = bits_type(lowering.type().type);
  for (const unsigned which : {0U, 1U}) {
    lowering.move(kept_factor(lowering, lowering.index, which, type), kept_factor(lowering, producer, which, type),
                  lowering.running());
  }
}

void lower_float(Lowering& lowering) { lowering.finish(limit_float(lowering, float_result(lowering))); }

void lower_comparison(Lowering& lowering) {
  if (lowering.is("setp")) return lower_setp(lowering);
  if (lowering.is("set")) return lowering.finish(set_result(lowering));
  Slot condition = lowering.in(3);
  if (lowering.is("slct")) {
    condition =
        lowering.compute(Type::Bool, Compare, {condition, Slot::constant(0, condition.type)},
                         {.floats = float_policy(lowering.form(), condition.type), .variant = kGreater | kEqual});
  }
  lowering.finish(lowering.choose(condition, lowering.in(1), lowering.in(2)));
}

}  // namespace lanewise::sim::nv
