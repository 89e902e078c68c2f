// Float arithmetic.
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

alu::Control control_of(const Lowering& lowering) {
  return {.floats = float_policy(lowering.form(), lowering.type().type)};
}

/// Under the instruction's rounding, flushing and limits.
Slot computed(Lowering& lowering, Operation operation, Sources sources) {
  alu::Control control = control_of(lowering);
  // As measured. The other types have only one NaN.
  control.floats.later_nan_wins = lowering.type().type == Type::F64 && operation != Div;
  return limit_float(lowering, lowering.apply(operation, sources, control));
}

/// What one Op works on: the whole of each operand, or one word of an f32x2.
struct Element {
  Lowering& lowering;
  std::optional<unsigned> word;

  [[nodiscard]] Slot of(const Slot& operand) const { return word ? operand.word(*word, Type::F32) : operand; }
  /// A source, which is widened if the precision is mixed.
  [[nodiscard]] Slot in(unsigned position) const {
    const Slot source = of(lowering.in(position));
    return lowering.type().type == Type::F32 ? widened(lowering, source) : source;
  }
};

/// `compute` gives the result for an Element.
void finish_by_elements(Lowering& lowering, auto compute) {
  if (!lowering.has("f32x2")) return lowering.finish(compute(Element{lowering}));
  for (const unsigned word : {0U, 1U}) lowering.set(lowering.operands(0)[0], compute(Element{lowering, word}), word);
}

Slot fused_sum(const Element& element, Operation operation, const ProductUse& use) {
  Lowering& lowering = element.lowering;
  const auto factor = [&](unsigned which) {
    return element.of(kept_factor(lowering, use.producer, which, lowering.type().type));
  };
  const bool subtracts_product = operation == Sub && use.operand == 2;
  const Slot first = use.negated != subtracts_product ? negated(lowering, factor(0)) : factor(0);
  Slot addend = element.in(use.operand == 1 ? 2 : 1);
  if (operation == Sub && !subtracts_product) addend = negated(lowering, addend);
  return computed(lowering, Fma, {first, factor(1), addend});
}

/// `operation` is Add or Sub.
void add_or_subtract(Lowering& lowering, Operation operation) {
  const auto found = lowering.function->product_uses.find(lowering.index);
  const bool contracts = found != lowering.function->product_uses.end();
  const bool fuses = contracts && lowering.setup.plan.fuses;
  if (contracts)
    lowering.block().inexact.push_back(
        {fmt::format("mul and {}", lowering.form().spelling), fuses ? Grade::Fused : Grade::Unfused});
  finish_by_elements(lowering, [&](const Element& element) {
    return fuses ? fused_sum(element, operation, found->second)
                 : computed(lowering, operation, {element.in(1), element.in(2)});
  });
}

/// `operation` is Min or Max.
void pick_extreme(Lowering& lowering, Operation operation) {
  alu::Control control = control_of(lowering);
  control.floats.quiet_signalling = false;
  const unsigned rules = (lowering.has("NaN") ? kNanWins : 0) | (lowering.has("xorsign") ? kByMagnitude : 0);
  control.variant = static_cast<u8>(rules | (operation == Max ? kGreatest : 0));
  if (rules != 0 || lowering.type().type == Type::F64) operation = ExtremeByRules;
  const auto source = [&](unsigned position) {
    const bool drops_sign = lowering.has("abs") && !lowering.has("xorsign");
    return drops_sign ? computed(lowering, Abs, {lowering.in(position)}) : lowering.in(position);
  };
  const Slot of_two = lowering.apply(operation, {source(1), source(2)}, control);
  lowering.finish(lowering.operands(3).empty() ? of_two : lowering.apply(operation, {of_two, source(3)}, control));
}

void approximate(Lowering& lowering, Operation operation, const Slot& second = {}) {
  alu::Control control = control_of(lowering);
  control.variant = lowering.setup.perturbation;
  lowering.finish(lowering.apply(operation, {lowering.in(1), second}, control));
}

}  // namespace

alu::FloatPolicy float_policy(const ptx::Form& form, Type type) {
  using enum Rounding;
  return {.rounding =
              ptx::find_meaning<Rounding>(form, {{"rp", Up}, {"rm", Down}, {"rz", TowardZero}}).value_or(NearestEven),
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

void lower_float_add(Lowering& lowering) { add_or_subtract(lowering, Add); }

void lower_float_sub(Lowering& lowering) { add_or_subtract(lowering, Sub); }

void lower_float_mul(Lowering& lowering) {
  for (unsigned which = 0; which < 2 && lowering.function->kept_factors.contains(lowering.index); ++which)
    lowering.move(kept_factor(lowering, lowering.index, which, lowering.type().type), lowering.in(which + 1),
                  lowering.running());
  finish_by_elements(lowering,
                     [&](const Element& element) { return computed(lowering, Mul, {element.in(1), element.in(2)}); });
}

void lower_fma(Lowering& lowering) {
  finish_by_elements(lowering, [&](const Element& element) {
    return computed(lowering, Fma, {element.in(1), element.in(2), element.in(3)});
  });
}

void lower_float_div(Lowering& lowering) { lowering.finish(computed(lowering, Div, {lowering.in(1), lowering.in(2)})); }

void lower_rcp(Lowering& lowering) {
  const u64 one = lowering.meaning<u64>({{"f32", std::bit_cast<u32>(1.0F)}, {"f64", std::bit_cast<u64>(1.0)}});
  lowering.finish(computed(lowering, Div, {Slot::constant(one, lowering.type().type), lowering.in(1)}));
}

void lower_sqrt(Lowering& lowering) { lowering.finish(computed(lowering, SquareRoot, {lowering.in(1)})); }

void lower_float_abs(Lowering& lowering) { lowering.finish(computed(lowering, Abs, {lowering.in(1)})); }

void lower_float_neg(Lowering& lowering) {
  pass_factors_on(lowering);
  lowering.finish(computed(lowering, Negate, {lowering.in(1)}));
}

void lower_copysign(Lowering& lowering) {
  const Slot sign = sign_bits(lowering.type().type);
  lowering.finish(lowering.apply(
      Or, {lowering.apply(And, {sign, lowering.in(1)}), lowering.apply(AndNot, {lowering.in(2).as(sign.type), sign})}));
}

void lower_float_min(Lowering& lowering) { pick_extreme(lowering, Min); }

void lower_float_max(Lowering& lowering) { pick_extreme(lowering, Max); }

void lower_testp(Lowering& lowering) {
  // Operation::Classify's bits. Zeros count as normal.
  const u32 classes = lowering.meaning<u32>({{"finite", 0x1f8},
                                             {"infinite", 0x204},
                                             {"number", 0x3fc},
                                             {"notanumber", 0x003},
                                             {"normal", 0x168},
                                             {"subnormal", 0x090}});
  lowering.finish(lowering.compute(Type::Bool, Classify, {lowering.in(1), word(classes)}));
}

void lower_approximate_div(Lowering& lowering) {
  approximate(lowering, lowering.meaning<Operation>({{"approx", ApproxDiv}, {"full", ApproxFullDiv}}), lowering.in(2));
}

void lower_approximate_rcp(Lowering& lowering) { approximate(lowering, ApproxRcp); }

void lower_approximate_rsqrt(Lowering& lowering) { approximate(lowering, ApproxRsq); }

void lower_approximate_sqrt(Lowering& lowering) { approximate(lowering, ApproxSqrt); }

void lower_approximate_ex2(Lowering& lowering) { approximate(lowering, ApproxExp2); }

void lower_approximate_lg2(Lowering& lowering) { approximate(lowering, ApproxLog2); }

void lower_approximate_sin(Lowering& lowering) { approximate(lowering, ApproxSin); }

void lower_approximate_cos(Lowering& lowering) { approximate(lowering, ApproxCos); }

void lower_approximate_tanh(Lowering& lowering) { approximate(lowering, ApproxTanh); }

}  // namespace lanewise::sim::nv
