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

const Term* term_of(const FloatCase& it, const Scalar& scalar) {
  return scalar.term == 0 ? nullptr : &it.evaluation.terms[scalar.term - 1];
}

/// An operand of a term, in the type of the operation that absorbs it.
APFloat value_in(const FloatCase& it, const Term& term, size_t index) {
  APFloat value(term.type.format(), term.operands[index].bits);
  bool lost = false;
  value.convert(it.setting.result.format(), APFloat::rmNearestTiesToEven, &lost);
  return value;
}

void give_contractions(const FloatCase& it, const std::array<APFloat, 2>& addends, bool subtracts) {
  for (const size_t side : {0U, 1U}) {
    const Term* const term = term_of(it, *it.operands[side]);
    if (term != nullptr && term->may_be_product && term->contracts)
      it.evaluation.doubt = "contract may fuse a quotient that becomes a product";
    if (term == nullptr || term->kind != Term::Kind::Product || !term->contracts) continue;
    const APFloat factor = value_in(it, *term, 0);
    for (const APFloat& a : it.or_flushed(subtracts && side == 1 ? -factor : factor)) {
      for (const APFloat& b : it.or_flushed(value_in(it, *term, 1))) give_fused(it, a, b, addends[1 - side]);
    }
    const bool is_identity =
        llvm::abs(value_in(it, *term, 0)).isExactlyValue(1) || llvm::abs(value_in(it, *term, 1)).isExactlyValue(1);
    if (is_identity && (term->operands[0].term != 0 || term->operands[1].term != 0))
      it.evaluation.doubt = "contract through a product with 1";
    // A product that is only extended and added may also be rounded in the wider type.
    if (term->type != it.setting.result) it.evaluation.doubt = "contract across an extension";
  }
}

void flatten(const FloatCase& it, const Scalar& scalar, const APFloat& value, bool negated, Term::Kind kind,
             Values& leaves) {
  const Term* const term = term_of(it, scalar);
  if (term == nullptr || term->kind != kind || !term->reassociates || leaves.size() > kLongestChain ||
      scalar.term + 64 < it.evaluation.terms.size())
    return leaves.push_back(negated ? -value : value);
  for (const size_t index : {0U, 1U})
    flatten(it, term->operands[index], value_in(it, *term, index), negated, kind, leaves);
}

/// Every way to bracket and order the chain that ends here.
void give_associations(const FloatCase& it, unsigned opcode, bool subtracts) {
  Values leaves;
  for (const size_t side : {0U, 1U})
    flatten(it, *it.operands[side], it.in[side], subtracts && side == 1,
            opcode == Instruction::FAdd ? Term::Kind::Sum : Term::Kind::Product, leaves);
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
  if (divides && flags.approxFunc()) it.evaluation.doubt = "afn sets no bound on the error";
  for (const Scalar* operand : it.operands) {
    const Term* const term = term_of(it, *operand);
    if (term != nullptr && flags.allowReassoc()) it.evaluation.doubt = "reassoc allows any algebraic rewrite";
    if (term != nullptr && term->kind == Term::Kind::Other && opcode != Instruction::FAdd &&
        (flags.allowReciprocal() || flags.allowContract()))
      it.evaluation.doubt = "arcp or contract may join a quotient or root to its user";
    if (term != nullptr && term->kind == Term::Kind::Sum && opcode == Instruction::FMul && flags.allowContract() &&
        flags.noInfs())
      it.evaluation.doubt = "contract may distribute a product over a sum";
  }
}

void attach_term(const FloatCase& it, size_t first_result, Term::Kind kind, const std::array<APFloat, 2>& values,
                 bool subtracts) {
  const llvm::FastMathFlags& flags = it.setting.flags;
  const bool contracts = flags.allowContract() && (kind != Term::Kind::Sum || flags.noInfs());
  if (!contracts && !flags.allowReassoc() && (kind != Term::Kind::Other || !flags.allowReciprocal())) return;
  Term& term =
      it.evaluation.terms.emplace_back(Term{kind, flags.allowContract(), flags.allowReassoc(), it.setting.result});
  term.may_be_product = kind == Term::Kind::Other &&
                        (flags.allowReciprocal() || it.setting.ulps > 0 || values[1].getExactLog2Abs() != INT_MIN);
  for (const size_t side : {0U, 1U}) {
    term.operands[side] = Scalar::known(values[side].bitcastToAPInt());
    term.operands[side].term = subtracts && side == 1 ? 0 : it.operands[side]->term;
  }
  for (Scalar& result : llvm::drop_begin(it.evaluation.results, first_result))
    result.term = static_cast<u32>(it.evaluation.terms.size());
}

/// With a factor of 1 it folds to a sum, and with an addend of 0 to a product, either of which may be fused again.
void join_folded_multiply_add(const FloatCase& it, size_t first_result) {
  const bool is_sum = llvm::abs(it.in[0]).isExactlyValue(1) || llvm::abs(it.in[1]).isExactlyValue(1);
  if (is_sum && llvm::any_of(it.operands, [](const Scalar* operand) { return operand->term != 0; }))
    it.evaluation.doubt = "contract through a product with 1";
  if (it.in[2].isZero()) attach_term(it, first_result, Term::Kind::Product, {it.in[0], it.in[1]}, false);
}

}  // namespace

Rule arithmetic_rule(unsigned opcode, const FloatSetting& setting) {
  const bool subtracts = opcode == Instruction::FSub;
  const unsigned operation = subtracts ? unsigned{Instruction::FAdd} : opcode;
  const Term::Kind kind = operation == Instruction::FAdd   ? Term::Kind::Sum
                          : operation == Instruction::FMul ? Term::Kind::Product
                                                           : Term::Kind::Other;
  return float_rule(setting, 2, [=](const FloatCase& it) {
    const std::array values{it.in[0], subtracts ? -it.in[1] : it.in[1]};
    const size_t first_result = it.evaluation.results.size();
    if (kind == Term::Kind::Sum && it.setting.flags.allowContract()) give_contractions(it, values, subtracts);
    give(it, operation, values[0], values[1]);
    if (it.evaluation.explores) {
      if (operation == Instruction::FDiv) give_quotients(it);
      if (operation != Instruction::FDiv && it.setting.ulps > 0)
        it.give_near(compute(operation, values[0], values[1], it.setting.rounding).value.convertToDouble(),
                     it.setting.ulps + 0.5);
      if (kind != Term::Kind::Other && it.setting.flags.allowReassoc()) give_associations(it, operation, subtracts);
      note_doubts(it, operation);
    }
    if (kind != Term::Kind::Sum || it.setting.flags.allowReassoc())
      return attach_term(it, first_result, kind, values, subtracts);
    // These sums fold to a product, which a later sum may then absorb. That product may itself have rounded to zero.
    for (const size_t side : {0U, 1U}) {
      if (values[1 - side].isZero() && it.operands[side]->term != 0 && it.operands[1 - side]->term == 0)
        return pass_term_on(*it.operands[side], subtracts && side == 1, it.evaluation, first_result);
    }
    if (values[0].bitwiseIsEqual(values[1]))
      return attach_term(it, first_result, Term::Kind::Product, {values[0], it.setting.result.number(2)}, true);
    const size_t side = values[0].isZero() ? 1 : 0;
    if (!values[1 - side].isZero() || it.operands[side]->term == 0)
      return attach_term(it, first_result, kind, values, subtracts);
    pass_term_on(*it.operands[side], subtracts && side == 1, it.evaluation, first_result);
  });
}

Rule multiply_add_rule(const FloatSetting& setting, bool must_fuse) {
  const bool may_split =
      !must_fuse || setting.flags.allowContract() || setting.flags.allowReassoc() || setting.flags.approxFunc();
  return float_rule(setting, 3, [=](const FloatCase& it) {
    const size_t first_result = it.evaluation.results.size();
    give_fused(it, it.in[0], it.in[1], it.in[2]);
    if (may_split && it.evaluation.explores) {
      const Rounded product = compute(Instruction::FMul, it.in[0], it.in[1], it.setting.rounding);
      for (const APFloat& addend : it.or_flushed(product.value, product.was_tiny))
        give(it, Instruction::FAdd, addend, it.in[2]);
    }
    if (it.setting.flags.approxFunc()) it.evaluation.doubt = "afn sets no bound on the error";
    if (it.setting.flags.allowContract()) join_folded_multiply_add(it, first_result);
    if (!it.setting.flags.allowReassoc()) return;
    it.evaluation.doubt = "reassoc allows any algebraic rewrite";
    attach_term(it, first_result, Term::Kind::Other, {it.in[0], it.in[1]}, false);
  });
}

}  // namespace lanewise::verify
