#include "verify/reference/float_intrinsics.hpp"

#include <cmath>

namespace lanewise::verify {
namespace {

using llvm::RoundingMode;
using Real = LibraryFunction::Real;
using Bound = LibraryFunction::Bound;

Bound periodic(Real x, Real /*y*/) { return {4, 8 * std::max(1.0L, std::fabs(x))}; }
Bound exponential(Real x, Real /*y*/) { return {4 + (8 * std::min(std::fabs(x), 2048.0L))}; }
Bound logarithmic(Real /*x*/, Real /*y*/) { return {4, 4}; }
Bound power(Real x, Real y) {
  return {16 + (4 * std::fmin(std::fabs(y * std::log2(std::fabs(x))) + std::fabs(y), 1e9L))};
}

/// afn lets denormals be flushed, and sets no bound; what is within this one is taken as right.
FloatSetting approximate(FloatSetting setting) {
  if (setting.flags.approxFunc()) setting.result_mode = setting.source_mode = llvm::DenormalMode::getDynamic();
  return setting;
}

void give_within(const FloatCase& it, Real exact, Bound bound) {
  const int precision = static_cast<int>(it.setting.result.mantissa_bits());
  if (it.setting.flags.approxFunc()) {
    it.context.why_undecided = "afn sets no bound on the error";
    bound = {std::max(bound.ulps, std::ldexp(1.0L, precision / 2)), bound.of_one * std::ldexp(1.0L, precision / 3)};
  }
  it.give_near(exact, std::max(static_cast<double>(bound.ulps), it.setting.ulps), std::ldexp(bound.of_one, -precision));
  if (!it.setting.flags.allowReassoc() && !it.setting.flags.allowContract()) return;
  it.context.expressions.push_back({.type = it.setting.result});
  for (Scalar& result : it.context.results) result.expression = static_cast<u32>(it.context.expressions.size());
}

/// A flush may apply only to the comparison, which then chooses between the operands as they were.
bool compare_as_equal_zeros(const APFloat& a, const APFloat& b, llvm::DenormalMode mode, bool orders_zeros) {
  const auto may_be_zero = [&](const APFloat& x) {
    return x.isZero() || (x.isDenormal() && mode.Input != llvm::DenormalMode::IEEE);
  };
  const auto may_be_positive = [&](const APFloat& x) {
    return !x.isNegative() || (x.isDenormal() && mode.Input != llvm::DenormalMode::PreserveSign);
  };
  if (!may_be_zero(a) || !may_be_zero(b)) return false;
  return !orders_zeros || a.isNegative() == b.isNegative() || (may_be_positive(a) && may_be_positive(b));
}

}  // namespace

const LibraryFunction kSin{1, [](Real x, Real) { return std::sin(x); }, periodic};
const LibraryFunction kCos{1, [](Real x, Real) { return std::cos(x); }, periodic};
const LibraryFunction kTanh{1, [](Real x, Real) { return std::tanh(x); }, logarithmic};
const LibraryFunction kExp{1, [](Real x, Real) { return std::exp(x); }, exponential};
const LibraryFunction kExp2{1, [](Real x, Real) { return std::exp2(x); }, [](Real, Real) { return Bound{4}; }};
const LibraryFunction kExp10{1, [](Real x, Real) { return std::pow(10.0L, x); }, exponential};
const LibraryFunction kLog{1, [](Real x, Real) { return std::log(x); }, logarithmic};
const LibraryFunction kLog2{1, [](Real x, Real) { return std::log2(x); }, logarithmic};
const LibraryFunction kLog10{1, [](Real x, Real) { return std::log10(x); }, logarithmic};
const LibraryFunction kPow{2, [](Real x, Real y) { return std::pow(x, y); }, power};
const LibraryFunction kRcp{1, [](Real x, Real) { return 1 / x; }, [](Real, Real) { return Bound{2}; }};
const LibraryFunction kRsqrt{1, [](Real x, Real) { return 1 / std::sqrt(x); }, [](Real, Real) { return Bound{2}; }};

Rule extreme_rule(const FloatSetting& setting, Extreme extreme, NanOperand nans) {
  const bool is_maximum = extreme == Extreme::Maximum;
  return float_rule(setting, 2, [=](const FloatCase& it) {
    const APFloat& a = it.in[0];
    const APFloat& b = it.in[1];
    if (a.isNaN() || b.isNaN()) {
      const auto& [nan, other] = a.isNaN() ? std::tie(a, b) : std::tie(b, a);
      if (nans != NanOperand::Wins) it.give(other);
      if (nans == NanOperand::Wins || (nans == NanOperand::LosesIfQuiet && nan.isSignaling())) it.give(nan);
      return;
    }
    it.give(is_maximum ? llvm::maximum(a, b) : llvm::minimum(a, b));
    // LangRef has changed on the order of zeros between versions.
    if (compare_as_equal_zeros(a, b, it.setting.source_mode, nans != NanOperand::LosesIfQuiet))
      it.give(is_maximum ? llvm::minimum(a, b) : llvm::maximum(a, b));
  });
}

Rule whole_number_rule(const FloatSetting& setting, RoundingMode mode) {
  if (!setting.result.is_float()) {
    FloatSetting rounding = setting;
    rounding.rounding = mode;
    return convert_rule(rounding, true);
  }
  return float_rule(setting, 1, [=](const FloatCase& it) {
    APFloat result = it.in[0];
    result.roundToIntegral(mode);
    it.give(result);
  });
}

Rule unordered_step_rule(const Rule& extreme) {
  return [=](Operands operands, RuleContext& context) {
    extreme(operands.first(2), context);
    if (!operands[2]->allows(APInt(1, 1))) return;
    for (const Scalar* survivor : operands.first(2)) extreme(std::array{survivor, survivor}, context);
  };
}

Rule library_rule(const FloatSetting& setting, const LibraryFunction& function) {
  return float_rule(approximate(setting), function.operands, [&function](const FloatCase& it) {
    const Real x = it.real(0);
    const Real y = it.real(function.operands - 1);
    const Bound bound = function.bound(x, y);
    if (it.operands[0]->expression != 0 && it.context.expressions[it.operands[0]->expression - 1].reassociates)
      it.context.why_undecided = "reassoc may join a function to its operand";
    if (llvm::any_of(it.in, std::mem_fn(&APFloat::isSignaling))) it.give(APFloat::getQNaN(it.setting.result.format()));
    if (std::isfinite(x) && std::ldexp(bound.of_one, -static_cast<int>(it.setting.result.mantissa_bits())) > 1)
      return it.context.give(Scalar::any(it.setting.result.bits));
    give_within(it, function.value(x, y), bound);
  });
}

Rule sqrt_rule(const FloatSetting& setting) {
  return float_rule(approximate(setting), 1, [](const FloatCase& it) {
    // A double has over twice the bits of the narrower types, so rounding twice is the same as once.
    const APFloat root = it.setting.result.number(std::sqrt(it.in[0].convertToDouble()));
    const bool is_loose = it.setting.flags.approxFunc() || it.setting.ulps > 0;
    if (it.setting.rounding != RoundingMode::NearestTiesToEven) return it.give_near(std::sqrt(it.real(0)), 1);
    it.give(root);
    if (root.isFiniteNonZero() || it.setting.flags.approxFunc())
      give_within(it, is_loose ? std::sqrt(it.real(0)) : root.convertToDouble(), {});
  });
}

Rule canonicalize_rule(const FloatSetting& setting) {
  return float_rule(setting, 1, [](const FloatCase& it) {
    if (it.in[0].isNaN() && it.setting.quiets) return it.context.give(Scalar::quiet_nan(it.setting.result));
    // Flushing is what it is for.
    const llvm::DenormalMode mode = it.setting.result_mode;
    const bool flushes = it.in[0].isDenormal() && mode == llvm::DenormalMode::getPreserveSign();
    it.give(flushes ? APFloat::getZero(it.in[0].getSemantics(), it.in[0].isNegative()) : it.in[0]);
  });
}

Rule ldexp_rule(const FloatSetting& setting) {
  return float_rule(setting, 1, [](const FloatCase& it) {
    constexpr i64 kBeyondAnyFormat = 1 << 16;
    const APInt exponent = it.operands[1]->bits.sextOrTrunc(std::max(64U, it.operands[1]->width())).truncSSat(64);
    const APFloat result =
        scalbn(it.in[0], static_cast<int>(std::clamp(exponent.getSExtValue(), -kBeyondAnyFormat, kBeyondAnyFormat)),
               it.setting.rounding);
    it.give(result, result.isSmallestNormalized() &&
                        std::fabs(std::ldexp(it.real(0), static_cast<int>(exponent.getSExtValue()))) <
                            std::fabs(result.convertToDouble()));
  });
}

Rule frexp_rule(const FloatSetting& setting) {
  return float_rule(setting, 1, [](const FloatCase& it) {
    int exponent = 0;
    const APFloat mantissa = frexp(it.in[0], exponent, RoundingMode::NearestTiesToEven);
    const unsigned width = it.setting.result.bits;
    if (it.setting.result.is_float()) return it.give(mantissa);
    it.context.give(it.in[0].isFinite() ? Scalar::known(APInt(width, static_cast<u64>(exponent), true, true))
                                        : Scalar::any(width));
  });
}

Rule median_rule(const FloatSetting& setting) {
  return float_rule(setting, 3, [](const FloatCase& it) {
    const auto& in = it.in;
    it.give(llvm::maximum(llvm::minimum(in[0], in[1]), llvm::minimum(llvm::maximum(in[0], in[1]), in[2])));
    // What a NaN does depends on its place and on the modes, and zeros count as equal.
    const bool has_nan = llvm::any_of(in, std::mem_fn(&APFloat::isNaN));
    const bool zeros = llvm::count_if(in, std::mem_fn(&APFloat::isZero)) > 1;
    for (const APFloat& operand : in) {
      if (has_nan || (zeros && operand.isZero())) it.give(operand);
    }
  });
}

Rule class_test_rule(const FloatSetting& setting) {
  return [type = setting.source](Operands operands, RuleContext& context) {
    if (operands[0]->poison || !operands[1]->is_known()) {
      give_unknown(operands, 1, context);
      return;
    }
    const unsigned classes = classes_of(type, *operands[0]);
    const u64 wanted = operands[1]->bits.getZExtValue();
    const bool is_open = (classes & wanted) != 0 && (classes & ~wanted) != 0;
    context.give(is_open ? Scalar::any(1, operands[0]->undef) : Scalar::known(1, (classes & wanted) != 0 ? 1 : 0));
  };
}

}  // namespace lanewise::verify
