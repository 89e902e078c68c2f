// The rules for integers, and for moving bits of any type.
#pragma once

#include <llvm/IR/CmpPredicate.h>

#include <optional>

#include <llvm/Support/KnownBits.h>
#include "verify/reference/rule.hpp"

namespace lanewise::verify {

/// What makes a result poison. `exact` also stands for disjoint, nneg, samesign and an intrinsic's flag.
struct PoisonFlags {
  bool nuw = false;
  bool nsw = false;
  bool exact = false;

  [[nodiscard]] bool any() const { return nuw || nsw || exact; }
};

/// By LLVM's opcodes.
Rule binary_rule(unsigned opcode, PoisonFlags flags = {});
Rule resize_rule(unsigned width, bool is_signed, PoisonFlags flags = {});
Rule compare_rule(llvm::CmpInst::Predicate predicate, bool same_sign = false);

enum class Signedness : u8 { Unsigned, Signed };

/// For a function that KnownBits has, such as KnownBits::umin. One of a single operand gets that twice.
Rule known_bits_rule(llvm::KnownBits (*function)(const llvm::KnownBits&, const llvm::KnownBits&));
/// For a method such as APInt::uadd_sat.
Rule saturating_rule(APInt (APInt::*operation)(const APInt&) const);
/// The bit that a method such as APInt::uadd_ov sets.
Rule overflow_rule(APInt (APInt::*operation)(const APInt&, bool&) const);
Rule saturating_shift_rule(Signedness signedness);
enum class Direction : u8 { Left, Right };
Rule funnel_shift_rule(Direction direction);
/// The result is poison if the operand may be `poisonous`.
Rule unary_rule(APInt (*function)(const APInt&), const std::optional<APInt>& poisonous = std::nullopt);

/// For any function of known bits.
using Bits = std::span<const APInt>;
Rule plain_rule(unsigned width, std::function<APInt(Bits)> function);

Rule select_rule();
Rule freeze_rule();
/// The first operand gives the lowest bits.
Rule concatenate_rule();
Rule extract_rule(unsigned offset, unsigned width);
/// The first operand if it passes the test, and poison if it may not.
Rule require_rule(std::function<bool(const Scalar&)> passes);
/// Undefined if the operand is poison or undef.
Rule require_defined_rule();

}  // namespace lanewise::verify
