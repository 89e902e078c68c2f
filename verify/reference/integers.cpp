#include "verify/reference/integers.hpp"

#include <llvm/IR/Instructions.h>

namespace lanewise::verify {
namespace {

using llvm::Instruction;
using llvm::KnownBits;

KnownBits known_bits(const Scalar& scalar) {
  KnownBits known;
  known.One = scalar.bits;
  known.Zero = ~(scalar.bits | scalar.loose);
  return known;
}

void give_bits(const KnownBits& known, Operands operands, RuleContext& context) {
  if (llvm::any_of(operands, std::mem_fn(&Scalar::poison))) return context.give(Scalar::poisoned(known.getBitWidth()));
  const bool undef = !known.isConstant() && llvm::any_of(operands, std::mem_fn(&Scalar::undef));
  context.give({.bits = known.One, .loose = ~(known.One | known.Zero), .undef = undef});
}

using Checked = APInt (APInt::*)(const APInt&, bool&) const;

bool overflows(Checked operation, const APInt& a, const APInt& b) {
  bool overflow = false;
  (void)(a.*operation)(b, overflow);
  return overflow;
}

bool breaks(unsigned opcode, const PoisonFlags& flags, const APInt& a, const APInt& b) {
  const auto wraps = [&](Checked as_unsigned, Checked as_signed) {
    return (flags.nuw && overflows(as_unsigned, a, b)) || (flags.nsw && overflows(as_signed, a, b));
  };
  switch (opcode) {
    case Instruction::Add: return wraps(&APInt::uadd_ov, &APInt::sadd_ov);
    case Instruction::Sub: return wraps(&APInt::usub_ov, &APInt::ssub_ov);
    case Instruction::Mul: return wraps(&APInt::umul_ov, &APInt::smul_ov);
    case Instruction::Shl: return wraps(&APInt::ushl_ov, &APInt::sshl_ov);
    case Instruction::UDiv: return !a.urem(b).isZero();
    case Instruction::SDiv: return !a.srem(b).isZero();
    case Instruction::Or: return a.intersects(b);
    default: return b.ugt(a.countr_zero());
  }
}

APInt compute(unsigned opcode, const APInt& a, const APInt& b) {
  switch (opcode) {
    case Instruction::Add: return a + b;
    case Instruction::Sub: return a - b;
    case Instruction::Mul: return a * b;
    case Instruction::UDiv: return a.udiv(b);
    case Instruction::SDiv: return a.sdiv(b);
    case Instruction::URem: return a.urem(b);
    case Instruction::SRem: return a.srem(b);
    case Instruction::Shl: return a.shl(b);
    case Instruction::LShr: return a.lshr(b);
    case Instruction::AShr: return a.ashr(b);
    case Instruction::And: return a & b;
    case Instruction::Or: return a | b;
    default: return a ^ b;
  }
}

KnownBits compute(unsigned opcode, const KnownBits& a, const KnownBits& b) {
  switch (opcode) {
    case Instruction::Add: return KnownBits::add(a, b);
    case Instruction::Sub: return KnownBits::sub(a, b);
    case Instruction::Mul: return KnownBits::mul(a, b);
    case Instruction::Shl: return KnownBits::shl(a, b);
    case Instruction::LShr: return KnownBits::lshr(a, b);
    case Instruction::AShr: return KnownBits::ashr(a, b);
    case Instruction::And: return a & b;
    case Instruction::Or: return a | b;
    case Instruction::Xor: return a ^ b;
    default: return KnownBits(a.getBitWidth());
  }
}

void check_division(unsigned opcode, const Scalar& a, const Scalar& b) {
  if (b.bits.isZero()) throw Discarded{"a division by zero"};
  if ((opcode == Instruction::SDiv || opcode == Instruction::SRem) && (b.bits | b.loose).isAllOnes() &&
      a.allows(APInt::getSignMask(a.width())))
    throw Discarded{"a division that overflows"};
}

template <class Function>
Rule by_known_bits(Function function) {
  return [=](Operands operands, RuleContext& context) {
    give_bits(function(known_bits(*operands.front()), known_bits(*operands.back())), operands, context);
  };
}

}  // namespace

Rule binary_rule(unsigned opcode, PoisonFlags flags) {
  return [=](Operands operands, RuleContext& context) {
    const Scalar& a = *operands[0];
    const Scalar& b = *operands[1];
    if (Instruction::isIntDivRem(opcode)) check_division(opcode, a, b);
    const bool known = a.is_known() && b.is_known();
    const bool disjoint = opcode == Instruction::Or && !known && !(a.bits | a.loose).intersects(b.bits | b.loose);
    if ((Instruction::isShift(opcode) && (b.bits | b.loose).uge(a.width())) ||
        (flags.any() && (known ? breaks(opcode, flags, a.bits, b.bits) : !disjoint))) {
      return context.give(Scalar::poisoned(a.width()));
    }
    if (known) return context.give(compute(opcode, a.bits, b.bits));
    give_bits(compute(opcode, known_bits(a), known_bits(b)), operands, context);
  };
}

Rule resize_rule(unsigned width, bool is_signed, PoisonFlags flags) {
  return [=](Operands operands, RuleContext& context) {
    const Scalar& a = *operands[0];
    const auto resized = [&](const APInt& bits) {
      return is_signed ? bits.sextOrTrunc(width) : bits.zextOrTrunc(width);
    };
    const auto fits = [&](const APInt& bits) {
      return (!flags.nuw || bits.isIntN(width)) && (!flags.nsw || bits.isSignedIntN(width)) &&
             (!flags.exact || bits.isNonNegative());
    };
    if (a.poison || (flags.any() && (!fits(a.bits) || !fits(a.bits | a.loose) || (flags.nsw && !a.is_known()))))
      return context.give(Scalar::poisoned(width));
    const APInt loose = resized(a.loose);
    context.give({.bits = resized(a.bits), .loose = loose, .undef = a.undef && !loose.isZero()});
  };
}

Rule compare_rule(llvm::CmpInst::Predicate predicate, bool same_sign) {
  return [=](Operands operands, RuleContext& context) {
    const Scalar& a = *operands[0];
    const Scalar& b = *operands[1];
    if (a.poison || b.poison || (same_sign && ((a.bits ^ b.bits) | a.loose | b.loose).isNegative()))
      return context.give(Scalar::poisoned(1));
    const std::optional<bool> holds = a.is_known() && b.is_known()
                                          ? llvm::ICmpInst::compare(a.bits, b.bits, predicate)
                                          : llvm::ICmpInst::compare(known_bits(a), known_bits(b), predicate);
    context.give(holds ? Scalar::known(1, *holds ? 1 : 0) : Scalar::any(1, a.undef || b.undef));
  };
}

Rule plain_rule(unsigned width, std::function<APInt(Bits)> function) {
  return [width, function = std::move(function)](Operands operands, RuleContext& context) {
    if (give_unknown(operands, width, context)) return;
    llvm::SmallVector<APInt, 4> bits;
    for (const Scalar* operand : operands) bits.push_back(operand->bits);
    context.give(function(bits));
  };
}

Rule known_bits_rule(KnownBits (*function)(const KnownBits&, const KnownBits&)) { return by_known_bits(function); }

Rule saturating_rule(APInt (APInt::*operation)(const APInt&) const) {
  return [=](Operands in, RuleContext& context) {
    if (!give_unknown(in, in[0]->width(), context)) context.give((in[0]->bits.*operation)(in[1]->bits));
  };
}

Rule overflow_rule(Checked operation) {
  return plain_rule(1, [=](Bits in) { return APInt(1, overflows(operation, in[0], in[1]) ? 1 : 0); });
}

Rule saturating_shift_rule(Signedness signedness) {
  return [=](Operands operands, RuleContext& context) {
    const auto& [a, b] = std::tie(operands[0]->bits, operands[1]->bits);
    if (give_unknown(operands, a.getBitWidth(), context, true)) return;
    if (b.uge(a.getBitWidth())) return context.give(Scalar::poisoned(a.getBitWidth()));
    context.give(signedness == Signedness::Signed ? a.sshl_sat(b) : a.ushl_sat(b));
  };
}

Rule funnel_shift_rule(Direction direction) {
  return [=](Operands operands, RuleContext& context) {
    const unsigned width = operands[0]->width();
    if (!operands[2]->is_known()) {
      give_unknown(operands, width, context);
      return;
    }
    const auto amount = static_cast<unsigned>(operands[2]->bits.urem(width));
    const KnownBits both = known_bits(*operands[0]).concat(known_bits(*operands[1]));
    give_bits(both.extractBits(width, direction == Direction::Left ? width - amount : amount), operands, context);
  };
}

Rule unary_rule(APInt (*function)(const APInt&), const std::optional<APInt>& poisonous) {
  return [=](Operands operands, RuleContext& context) {
    const Scalar& a = *operands[0];
    if (poisonous && a.allows(*poisonous)) return context.give(Scalar::poisoned(a.width()));
    if (!give_unknown(operands, a.width(), context)) context.give(function(a.bits));
  };
}

Rule select_rule() {
  return [](Operands operands, RuleContext& context) {
    const Scalar& condition = *operands[0];
    if (condition.poison) return context.give(Scalar::poisoned(operands[1]->width()));
    if (condition.is_known()) return context.give(*operands[condition.bits.isOne() ? 1 : 2]);
    if (condition.undef && operands[1]->object == 0 && operands[2]->object == 0) {
      Scalar either = *operands[1];
      either.widen_to(*operands[2]);
      either.undef = !either.loose.isZero();
      return context.give(either);
    }
    context.give(*operands[1]);
    context.give(*operands[2]);
  };
}

Rule freeze_rule() {
  return [](Operands operands, RuleContext& context) {
    Scalar frozen = *operands[0];
    frozen.poison = frozen.undef = false;
    context.give(std::move(frozen));
  };
}

Rule concatenate_rule() {
  return [](Operands operands, RuleContext& context) {
    KnownBits whole = known_bits(*operands[0]);
    for (const Scalar* part : operands.subspan(1)) whole = known_bits(*part).concat(whole);
    give_bits(whole, operands, context);
  };
}

Rule extract_rule(unsigned offset, unsigned width) {
  return by_known_bits([=](const KnownBits& whole, const KnownBits&) { return whole.extractBits(width, offset); });
}

Rule require_rule(std::function<bool(const Scalar&)> passes) {
  return [passes = std::move(passes)](Operands operands, RuleContext& context) {
    context.give(passes(*operands[0]) ? *operands[0] : Scalar::poisoned(operands[0]->width()));
  };
}

Rule require_defined_rule() {
  return [](Operands operands, RuleContext& context) {
    if (operands[0]->poison || operands[0]->undef) throw Discarded{"poison or undef where noundef is promised"};
    context.give(Scalar::known(1, 0));
  };
}

}  // namespace lanewise::verify
