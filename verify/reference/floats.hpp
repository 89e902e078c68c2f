// The rules for floats. What LangRef leaves open for all of them is in float_rule.
#pragma once

#include <llvm/ADT/FloatingPointMode.h>
#include <llvm/IR/CmpPredicate.h>
#include <llvm/IR/FMF.h>

#include <optional>

#include "verify/reference/rule.hpp"

namespace lanewise::verify {

struct FloatSetting {
  ScalarType result;
  ScalarType source;
  llvm::FastMathFlags flags;
  llvm::DenormalMode result_mode = llvm::DenormalMode::getIEEE();
  llvm::DenormalMode source_mode = llvm::DenormalMode::getIEEE();
  llvm::RoundingMode rounding = llvm::RoundingMode::NearestTiesToEven;
  double ulps = 0;     ///< from !fpmath
  bool quiets = true;  ///< not in AMD's shaders
};

/// One choice of the operands' values, and the way to give its results.
class FloatCase {
 public:
  FloatCase(const FloatSetting& its_setting, Operands its_operands, RuleContext& its_evaluation)
      : setting(its_setting), operands(its_operands), context(its_evaluation) {}

  const FloatSetting& setting;
  Operands operands;
  RuleContext& context;
  llvm::SmallVector<APFloat, 3> in;

  /// Adds what flags, denormal modes and the NaN rules make of it.
  void give(const APFloat& result, bool was_tiny = false) const;
  /// Everything within `ulps`, or within `absolute`, of a real number.
  void give_near(long double exact, double ulps, long double absolute = 0) const;
  /// The value, and the zeros that it may be flushed to between two operations.
  [[nodiscard]] llvm::SmallVector<APFloat, 2> or_flushed(const APFloat& value, bool was_tiny = false) const;
  [[nodiscard]] long double real(size_t index) const { return in[index].convertToDouble(); }
};

using FloatFunction = std::function<void(const FloatCase&)>;

/// The first `count` operands are floats of the source type.
Rule float_rule(const FloatSetting& setting, unsigned count, FloatFunction function);

/// Whether every value of a scalar is a NaN.
bool is_nan(const ScalarType& type, const Scalar& scalar);
/// The classes that its values may be in.
llvm::FPClassTest classes_of(const ScalarType& type, const Scalar& scalar);

/// Gives the results from `first_result` on the expression of an operand, negated if they are.
void pass_expression_on(const Scalar& from, bool negates, RuleContext& context, size_t first_result);

/// fadd, fsub, fmul, fdiv and frem, by LLVM's opcodes.
Rule arithmetic_rule(unsigned opcode, const FloatSetting& setting);
Rule multiply_add_rule(const FloatSetting& setting, bool must_fuse);
/// Between two float types, or a float and an integer.
Rule convert_rule(const FloatSetting& setting, bool is_signed = false, bool saturates = false);
Rule float_compare_rule(llvm::CmpInst::Predicate predicate, const FloatSetting& setting);

enum class SignChange : u8 { Keep, Flip, Clear, Copy };
/// These are no float operations, but for their flags. Keep serves a select, phi or call; its later operands are a
/// select's two.
Rule sign_rule(SignChange change, const FloatSetting& setting);

}  // namespace lanewise::verify
