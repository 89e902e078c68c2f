// The rules for integers, and for moving bits of any type.
#pragma once

#include <llvm/IR/CmpPredicate.h>

#include <optional>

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

/// Nothing for a name that is no integer intrinsic's. A name such as "uadd.with.overflow" means its bit.
std::optional<Rule> integer_intrinsic_rule(std::string_view name, unsigned width, bool flag);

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
