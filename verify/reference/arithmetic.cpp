// Sums, products and quotients, with the rewrites that contract, reassoc and arcp allow.
#include <llvm/IR/Instruction.h>

#include <bit>
#include <cmath>

#include "verify/reference/floats.hpp"

namespace lanewise::verify {
namespace {

using llvm::Instruction;
using Values = llvm::SmallVector<APFloat, 4>;

/// Chains of up to this many operands are tried in every order.
constexpr size_t kLongestChain = 5;
/// What OpenCL's relaxed mode allows most functions in single precision.
constexpr double kApproximateUlps = 8192;

struct Rounded {
  APFloat value;
  bool was_tiny;
};

/// Hardware may flush a result that only its rounding makes normal.
Rounded rounded(APFloat value, APFloat::opStatus status) {
  const bool was_tiny = (status & APFloat::opInexact) != 0 && value.isSmallestNormalized();
  return {std::move(value), was_tiny};
}

Rounded compute(unsigned opcode, APFloat a, const APFloat& b, llvm::RoundingMode mode) {
  switch (opcode) {
    case Instruction::FAdd: a.add(b, mode); return {a, false};
    case Instruction::FMul: {
      const APFloat::opStatus status = a.multiply(b, mode);
      return rounded(a, status);
    }
    case Instruction::FDiv: {
      const APFloat::opStatus status = a.divide(b, mode);
      return rounded(a, status);
    }
    default: a.mod(b); return {a, false};
  }
}

void give(const FloatCase& it, unsigned opcode, const APFloat& a, const APFloat& b) {
  const Rounded result = compute(opcode, a, b, it.setting.rounding);
  it.give(result.value, result.was_tiny);
}

void give_fused(const FloatCase& it, APFloat a, const APFloat& b, const APFloat& c) {
  const APFloat::opStatus status = a.fusedMultiplyAdd(b, c, it.setting.rounding);
  it.give(a, rounded(a, status).was_tiny);
}

const FloatExpression* term_of(const FloatCase& it, const Scalar& scalar) {
  return scalar.expression == 0 ? nullptr : &it.context.expressions[scalar.expression - 1];
}

/// An operand of an expression, in the type of the operation that absorbs it.
APFloat value_in(const FloatCase& it, const FloatExpression& expression, size_t index) {
  APFloat value(expression.type.format(), expression.operands[index].bits);
  bool lost = false;
  value.convert(it.setting.result.format(), APFloat::rmNearestTiesToEven, &lost);
  return value;
}

void give_contractions(const FloatCase& it, const std::array<APFloat, 2>& addends, bool subtracts) {
  for (const size_t side : {0U, 1U}) {
    const FloatExpression* const expression = term_of(it, *it.operands[side]);
    if (expression != nullptr && expression->may_be_product && expression->contracts)
      it.context.why_undecided = "contract may fuse a quotient that becomes a product";
    if (expression == nullptr || expression->kind != FloatExpression::Kind::Product || !expression->contracts) continue;
    const APFloat factor = value_in(it, *expression, 0);
    for (const APFloat& a : it.or_flushed(subtracts && side == 1 ? -factor : factor)) {
      for (const APFloat& b : it.or_flushed(value_in(it, *expression, 1))) give_fused(it, a, b, addends[1 - side]);
    }
    const bool is_identity = llvm::abs(value_in(it, *expression, 0)).isExactlyValue(1) ||
                             llvm::abs(value_in(it, *expression, 1)).isExactlyValue(1);
    if (is_identity && (expression->operands[0].expression != 0 || expression->operands[1].expression != 0))
      it.context.why_undecided = "contract through a product with 1";
    // A product that is only extended and added may also be rounded in the wider type.
    if (expression->type != it.setting.result) it.context.why_undecided = "contract across an extension";
  }
}

void flatten(const FloatCase& it, const Scalar& scalar, const APFloat& value, bool negated, FloatExpression::Kind kind,
             Values& leaves) {
  const FloatExpression* const expression = term_of(it, scalar);
  if (expression == nullptr || expression->kind != kind || !expression->reassociates || leaves.size() > kLongestChain ||
      scalar.expression + 64 < it.context.expressions.size())
    return leaves.push_back(negated ? -value : value);
  for (const size_t index : {0U, 1U})
    flatten(it, expression->operands[index], value_in(it, *expression, index), negated, kind, leaves);
}

/// Every way to bracket and order the chain that ends here.
void give_associations(const FloatCase& it, unsigned opcode, bool subtracts) {
  Values leaves;
  for (const size_t side : {0U, 1U})
    flatten(it, *it.operands[side], it.in[side], subtracts && side == 1,
            opcode == Instruction::FAdd ? FloatExpression::Kind::Sum : FloatExpression::Kind::Product, leaves);
  if (leaves.size() > kLongestChain) return;
  std::vector<Values> of_subset(size_t{1} << leaves.size());
  for (unsigned subset = 1; subset < of_subset.size(); ++subset) {
    Values& values = of_subset[subset];
    if (std::has_single_bit(subset)) values.push_back(leaves[static_cast<size_t>(std::countr_zero(subset))]);
    for (unsigned part = (subset - 1) & subset; part > (subset ^ part); part = (part - 1) & subset) {
      for (const APFloat& a : of_subset[part]) {
        for (const APFloat& b : of_subset[subset ^ part]) {
          const APFloat value = compute(opcode, a, b, it.setting.rounding).value;
          if (llvm::none_of(values, [&](const APFloat& known) { return known.bitwiseIsEqual(value); }))
            values.push_back(value);
        }
      }
    }
  }
  for (const APFloat& value : of_subset.back()) it.give(value);
}

void give_quotients(const FloatCase& it) {
  const FloatSetting& setting = it.setting;
  const double ulps =
      setting.flags.approxFunc()
          ? std::min(kApproximateUlps, std::ldexp(1.0, static_cast<int>(setting.result.mantissa_bits()) - 7))
          : setting.ulps;
  if (ulps > 0 && it.in[0].isFiniteNonZero() && it.in[1].isFiniteNonZero()) it.give_near(it.real(0) / it.real(1), ulps);
  if (!setting.flags.allowReciprocal() && !setting.flags.approxFunc()) return;
  const APFloat exact = compute(Instruction::FDiv, setting.result.number(1), it.in[1], setting.rounding).value;
  Values reciprocals(it.or_flushed(exact));
  if (setting.flags.approxFunc() && exact.isDenormal())
    reciprocals.push_back(APFloat::getZero(exact.getSemantics(), exact.isNegative()));
  if (setting.flags.approxFunc() && it.in[1].isDenormal())
    reciprocals.push_back(APFloat::getInf(exact.getSemantics(), exact.isNegative()));
  for (const bool down : {false, true}) {
    if (!exact.isFiniteNonZero() || (ulps == 0 && setting.result.bits > 16)) break;
    reciprocals.emplace_back(exact).next(down);
  }
  for (const APFloat& reciprocal : reciprocals) give(it, Instruction::FMul, it.in[0], reciprocal);
}

void note_doubts(const FloatCase& it, unsigned opcode) {
  const llvm::FastMathFlags& flags = it.setting.flags;
  const bool divides = opcode == Instruction::FDiv || opcode == Instruction::FRem;
  if (divides && flags.approxFunc()) it.context.why_undecided = "afn sets no bound on the error";
  for (const Scalar* operand : it.operands) {
    const FloatExpression* const expression = term_of(it, *operand);
    if (expression != nullptr && flags.allowReassoc())
      it.context.why_undecided = "reassoc allows any algebraic rewrite";
    if (expression != nullptr && expression->kind == FloatExpression::Kind::Other && opcode != Instruction::FAdd &&
        (flags.allowReciprocal() || flags.allowContract()))
      it.context.why_undecided = "arcp or contract may join a quotient or root to its user";
    if (expression != nullptr && expression->kind == FloatExpression::Kind::Sum && opcode == Instruction::FMul &&
        flags.allowContract() && flags.noInfs())
      it.context.why_undecided = "contract may distribute a product over a sum";
  }
}

void attach_term(const FloatCase& it, size_t first_result, FloatExpression::Kind kind,
                 const std::array<APFloat, 2>& values, bool subtracts) {
  const llvm::FastMathFlags& flags = it.setting.flags;
  const bool contracts = flags.allowContract() && (kind != FloatExpression::Kind::Sum || flags.noInfs());
  if (!contracts && !flags.allowReassoc() && (kind != FloatExpression::Kind::Other || !flags.allowReciprocal())) return;
  FloatExpression& expression = it.context.expressions.emplace_back(
      FloatExpression{kind, flags.allowContract(), flags.allowReassoc(), it.setting.result});
  expression.may_be_product = kind == FloatExpression::Kind::Other && (flags.allowReciprocal() || it.setting.ulps > 0 ||
                                                                       values[1].getExactLog2Abs() != INT_MIN);
  for (const size_t side : {0U, 1U}) {
    expression.operands[side] = Scalar::known(values[side].bitcastToAPInt());
    expression.operands[side].expression = subtracts && side == 1 ? 0 : it.operands[side]->expression;
  }
  for (Scalar& result : llvm::drop_begin(it.context.results, first_result))
    result.expression = static_cast<u32>(it.context.expressions.size());
}

/// With a factor of 1 it folds to a sum, and with an addend of 0 to a product, either of which may be fused again.
void join_folded_multiply_add(const FloatCase& it, size_t first_result) {
  const bool is_sum = llvm::abs(it.in[0]).isExactlyValue(1) || llvm::abs(it.in[1]).isExactlyValue(1);
  if (is_sum && llvm::any_of(it.operands, [](const Scalar* operand) { return operand->expression != 0; }))
    it.context.why_undecided = "contract through a product with 1";
  if (it.in[2].isZero()) attach_term(it, first_result, FloatExpression::Kind::Product, {it.in[0], it.in[1]}, false);
}

}  // namespace

Rule arithmetic_rule(unsigned opcode, const FloatSetting& setting) {
  const bool subtracts = opcode == Instruction::FSub;
  const unsigned operation = subtracts ? unsigned{Instruction::FAdd} : opcode;
  const FloatExpression::Kind kind = operation == Instruction::FAdd   ? FloatExpression::Kind::Sum
                                     : operation == Instruction::FMul ? FloatExpression::Kind::Product
                                                                      : FloatExpression::Kind::Other;
  return float_rule(setting, 2, [=](const FloatCase& it) {
    const std::array values{it.in[0], subtracts ? -it.in[1] : it.in[1]};
    const size_t first_result = it.context.results.size();
    if (kind == FloatExpression::Kind::Sum && it.setting.flags.allowContract())
      give_contractions(it, values, subtracts);
    give(it, operation, values[0], values[1]);
    if (it.context.explores) {
      if (operation == Instruction::FDiv) give_quotients(it);
      if (operation != Instruction::FDiv && it.setting.ulps > 0)
        it.give_near(compute(operation, values[0], values[1], it.setting.rounding).value.convertToDouble(),
                     it.setting.ulps + 0.5);
      if (kind != FloatExpression::Kind::Other && it.setting.flags.allowReassoc())
        give_associations(it, operation, subtracts);
      note_doubts(it, operation);
    }
    if (kind != FloatExpression::Kind::Sum || it.setting.flags.allowReassoc())
      return attach_term(it, first_result, kind, values, subtracts);
    // These sums fold to a product, which a later sum may then absorb. That product may itself have rounded to zero.
    for (const size_t side : {0U, 1U}) {
      if (values[1 - side].isZero() && it.operands[side]->expression != 0 && it.operands[1 - side]->expression == 0)
        return pass_expression_on(*it.operands[side], subtracts && side == 1, it.context, first_result);
    }
    if (values[0].bitwiseIsEqual(values[1]))
      return attach_term(it, first_result, FloatExpression::Kind::Product, {values[0], it.setting.result.number(2)},
                         true);
    const size_t side = values[0].isZero() ? 1 : 0;
    if (!values[1 - side].isZero() || it.operands[side]->expression == 0)
      return attach_term(it, first_result, kind, values, subtracts);
    pass_expression_on(*it.operands[side], subtracts && side == 1, it.context, first_result);
  });
}

Rule multiply_add_rule(const FloatSetting& setting, bool must_fuse) {
  const bool may_split =
      !must_fuse || setting.flags.allowContract() || setting.flags.allowReassoc() || setting.flags.approxFunc();
  return float_rule(setting, 3, [=](const FloatCase& it) {
    const size_t first_result = it.context.results.size();
    give_fused(it, it.in[0], it.in[1], it.in[2]);
    if (may_split && it.context.explores) {
      const Rounded product = compute(Instruction::FMul, it.in[0], it.in[1], it.setting.rounding);
      for (const APFloat& addend : it.or_flushed(product.value, product.was_tiny))
        give(it, Instruction::FAdd, addend, it.in[2]);
    }
    if (it.setting.flags.approxFunc()) it.context.why_undecided = "afn sets no bound on the error";
    if (it.setting.flags.allowContract()) join_folded_multiply_add(it, first_result);
    if (!it.setting.flags.allowReassoc()) return;
    it.context.why_undecided = "reassoc allows any algebraic rewrite";
    attach_term(it, first_result, FloatExpression::Kind::Other, {it.in[0], it.in[1]}, false);
  });
}

}  // namespace lanewise::verify
