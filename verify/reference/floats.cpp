// What all float operations share: NaNs, denormal modes, flags and allowed errors.
#include "verify/reference/floats.hpp"

#include <llvm/ADT/APSInt.h>
#include <llvm/IR/Instructions.h>

#include <bit>
#include <cmath>

namespace lanewise::verify {
namespace {

using llvm::DenormalMode;
using Choices = llvm::SmallVector<APFloat, 2>;

/// An operand with more loose bits than this makes the result loose.
constexpr unsigned kMostLooseBits = 3;

void add_zeros(DenormalMode::DenormalModeKind mode, const APFloat& value, Choices& choices) {
  if (mode == DenormalMode::IEEE) return;
  const bool keeps_sign = mode != DenormalMode::PositiveZero;
  choices.insert(mode == DenormalMode::Dynamic ? choices.end() : choices.begin(),
                 APFloat::getZero(value.getSemantics(), keeps_sign && value.isNegative()));
}

/// Empty if there are too many.
Choices values_of(const Scalar& operand, const FloatSetting& setting) {
  const ScalarType& type = setting.source;
  const u64 loose = is_nan(type, operand) ? 0 : operand.loose.getZExtValue();
  Choices values;
  if (std::popcount(loose) > static_cast<int>(kMostLooseBits)) return values;
  for (u64 part = 0;;) {
    const APFloat value(type.format(), operand.bits | part);
    Choices more{value};
    if (value.isDenormal()) add_zeros(setting.source_mode.Input, value, more);
    if (setting.flags.noSignedZeros() && more[0].isZero()) more.push_back(-more[0]);
    values.append(more);
    part = (part - loose) & loose;
    if (part == 0) return values;
  }
}

bool is_ruled_out(const llvm::FastMathFlags& flags, const APFloat& value) {
  return (flags.noNaNs() && value.isNaN()) || (flags.noInfs() && value.isInfinity());
}

void visit_cases(FloatCase& current, std::span<const Choices> choices, const FloatFunction& function) {
  if (choices.empty()) return function(current);
  for (const APFloat& value : choices[0]) {
    if (is_ruled_out(current.setting.flags, value))
      return current.context.give(Scalar::poisoned(current.setting.result.bits));
    current.in.push_back(value);
    visit_cases(current, choices.subspan(1), function);
    current.in.pop_back();
    if (!current.context.explores) return;
  }
}

void give_nan(const FloatCase& it) {
  const ScalarType& type = it.setting.result;
  it.context.give(Scalar::quiet_nan(type));
  for (const APFloat& input : it.in) {
    if (!input.isSignaling()) continue;
    const int shift = static_cast<int>(type.mantissa_bits() - it.setting.source.mantissa_bits());
    const u64 old = input.bitcastToAPInt().getZExtValue() & low_bits(it.setting.source.mantissa_bits());
    const u64 payload = shift >= 0 ? old << shift : old >> -shift;
    if (payload != 0) it.context.give({APInt(type.bits, type.infinity() | payload), APInt::getSignMask(type.bits)});
  }
}

void to_integer(const FloatCase& it, bool is_signed, bool saturates) {
  const unsigned width = it.setting.result.bits;
  llvm::APSInt result(width, !is_signed);
  bool exact = false;
  const bool fits = it.in[0].convertToInteger(result, it.setting.rounding, &exact) != APFloat::opInvalidOp;
  it.context.give(fits || saturates ? Scalar::known(result) : Scalar::poisoned(width));
}

Rule from_integer_rule(const FloatSetting& setting, bool is_signed) {
  return [=](Operands operands, RuleContext& context) {
    if (give_unknown(operands, setting.result.bits, context)) return;
    APFloat result(setting.result.format());
    result.convertFromAPInt(operands[0]->bits, is_signed, setting.rounding);
    FloatCase(setting, operands, context).give(result);
  };
}

}  // namespace

void pass_expression_on(const Scalar& from, bool negates, RuleContext& context, size_t first_result) {
  if (from.expression == 0) return;
  FloatExpression expression = context.expressions[from.expression - 1];
  for (unsigned index = 0; negates && index < (expression.kind == FloatExpression::Kind::Sum ? 2U : 1U); ++index) {
    Scalar& operand = expression.operands[index];
    if (expression.kind != FloatExpression::Kind::Other && !operand.loose.isNegative())
      operand.bits.flipBit(operand.width() - 1);
    operand.expression = 0;
  }
  context.expressions.push_back(std::move(expression));
  for (Scalar& result : llvm::drop_begin(context.results, first_result))
    result.expression = static_cast<u32>(context.expressions.size());
}

bool is_nan(const ScalarType& type, const Scalar& scalar) {
  return (scalar.bits.getZExtValue() & ~type.sign()) > type.infinity();
}

llvm::FPClassTest classes_of(const ScalarType& type, const Scalar& scalar) {
  if (!is_nan(type, scalar) && !scalar.loose.isZero() && !scalar.loose.isSignMask()) return llvm::fcAllFlags;
  return APFloat(type.format(), scalar.bits).classify() | APFloat(type.format(), scalar.bits | scalar.loose).classify();
}

llvm::SmallVector<APFloat, 2> FloatCase::or_flushed(const APFloat& value, bool was_tiny) const {
  Choices choices{value};
  if (value.isDenormal() || (was_tiny && !value.isZero())) {
    const DenormalMode mode = setting.result_mode;
    add_zeros(mode.Output != DenormalMode::IEEE ? mode.Output : mode.Input, value, choices);
  }
  return choices;
}

void FloatCase::give(const APFloat& result, bool was_tiny) const {
  if (is_ruled_out(setting.flags, result)) return context.give(Scalar::poisoned(setting.result.bits));
  if (result.isNaN()) return give_nan(*this);
  Choices choices{result};
  if (result.isDenormal() || (was_tiny && !result.isZero())) add_zeros(setting.result_mode.Output, result, choices);
  for (const APFloat& choice : choices) {
    const APInt bits = choice.bitcastToAPInt();
    if (choice.isZero() && setting.flags.noSignedZeros()) {
      context.give({APInt(setting.result.bits, 0), APInt::getSignMask(setting.result.bits)});
    } else {
      context.give(bits);
    }
  }
}

void FloatCase::give_near(long double exact, double ulps, long double absolute) const {
  const ScalarType& type = setting.result;
  give(type.number(static_cast<double>(exact)));
  if (!context.explores || !std::isfinite(exact)) return;
  const int exponent = std::max(exact == 0 ? INT_MIN : std::ilogb(exact), APFloat::semanticsMinExponent(type.format()));
  const long double error =
      std::max(std::ldexp(static_cast<long double>(ulps), exponent - static_cast<int>(type.mantissa_bits())), absolute);
  for (const bool negative : {false, true}) {
    const long double middle = negative ? -exact : exact;
    if (middle + error < 0) continue;
    const APFloat least = type.number(static_cast<double>(std::max(middle - error, 0.0L)));
    const APFloat most = type.number(static_cast<double>(middle + error));
    for (const APFloat& end : {least, most}) give(negative ? -end : end);
    Scalar range = Scalar::known((negative ? -least : least).bitcastToAPInt());
    range.spread = (most.bitcastToAPInt() - least.bitcastToAPInt()).getZExtValue();
    context.give(std::move(range));
  }
}

Rule float_rule(const FloatSetting& setting, unsigned count, FloatFunction function) {
  return [=, function = std::move(function)](Operands operands, RuleContext& context) {
    llvm::SmallVector<Choices, 3> choices;
    bool unknown = false;
    for (size_t index = 0; index < operands.size(); ++index) {
      if (index < count) choices.push_back(values_of(*operands[index], setting));
      unknown = unknown || (index < count ? choices.back().empty() : !operands[index]->is_known());
    }
    const bool may_be_poison =
        setting.flags.noNaNs() || setting.flags.noInfs() || (!setting.result.is_float() && setting.result.bits > 1);
    if (unknown) {
      give_unknown(operands, setting.result.bits, context, may_be_poison);
      return;
    }
    FloatCase current(setting, operands, context);
    visit_cases(current, choices, function);
  };
}

Rule convert_rule(const FloatSetting& setting, bool is_signed, bool saturates) {
  if (!setting.source.is_float()) return from_integer_rule(setting, is_signed);
  if (!setting.result.is_float())
    return float_rule(setting, 1, [=](const FloatCase& it) { to_integer(it, is_signed, saturates); });
  return float_rule(setting, 1, [](const FloatCase& it) {
    const size_t first_result = it.context.results.size();
    APFloat result = it.in[0];
    bool lost = false;
    result.convert(it.setting.result.format(), it.setting.rounding, &lost);
    const bool was_tiny = lost && result.isSmallestNormalized();
    const bool widens = it.setting.result.bits > it.setting.source.bits;
    const bool is_loose =
        it.setting.flags.approxFunc() || it.setting.flags.allowContract() || it.setting.flags.allowReassoc();
    // These flags let a narrowing round twice, or join the operation before it.
    if (!widens && is_loose) it.give_near(it.real(0), 1);
    if (widens || !is_loose || was_tiny) it.give(result, was_tiny);
    if (widens && it.setting.flags.allowContract() && it.operands[0]->expression == 0)
      it.context.why_undecided = "contract on an extension";
    if (widens) pass_expression_on(*it.operands[0], false, it.context, first_result);
  });
}

Rule float_compare_rule(llvm::CmpInst::Predicate predicate, const FloatSetting& setting) {
  return float_rule(setting, 2, [=](const FloatCase& it) {
    if (it.setting.flags.allowReassoc() && (it.operands[0]->expression != 0 || it.operands[1]->expression != 0))
      it.context.why_undecided = "reassoc on a comparison";
    it.context.give(APInt(1, llvm::FCmpInst::compare(it.in[0], it.in[1], predicate) ? 1 : 0));
  });
}

Rule sign_rule(SignChange change, const FloatSetting& setting) {
  const ScalarType type = setting.result;
  const llvm::FPClassTest ruled_out =
      (setting.flags.noNaNs() ? llvm::fcNan : llvm::fcNone) | (setting.flags.noInfs() ? llvm::fcInf : llvm::fcNone);
  const bool any_zero = setting.flags.noSignedZeros();
  return [=](Operands operands, RuleContext& context) {
    const auto may_be = [&](const Scalar* operand, llvm::FPClassTest classes) {
      return classes != 0 && (classes_of(type, *operand) & classes) != 0;
    };
    const auto spoils = [&](const Scalar* operand) {
      return operand->poison ? change != SignChange::Keep : may_be(operand, ruled_out);
    };
    if (operands[0]->poison || llvm::any_of(operands, spoils)) return context.give(Scalar::poisoned(type.bits));
    Scalar result = *operands[0];
    const unsigned sign = type.bits - 1;
    const Scalar& last = *operands[change == SignChange::Copy ? 1 : 0];
    const bool loose = (change != SignChange::Clear && last.loose[sign]) ||
                       (any_zero && (may_be(operands[0], llvm::fcZero) || may_be(&last, llvm::fcZero)));
    result.loose.setBitVal(sign, loose);
    result.bits.setBitVal(sign,
                          !loose && change != SignChange::Clear && last.bits[sign] != (change == SignChange::Flip));
    result.undef = (result.undef || last.undef) && !result.loose.isZero();
    if (change != SignChange::Keep) result.expression = 0;
    context.give(std::move(result));
    if (change == SignChange::Flip) pass_expression_on(*operands[0], true, context, context.results.size() - 1);
  };
}

}  // namespace lanewise::verify
