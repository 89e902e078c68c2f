// The rules for the float intrinsics. docs/ir.md states the errors that the library functions are allowed.
#pragma once

#include "verify/reference/floats.hpp"

namespace lanewise::verify {

enum class Extreme : u8 { Minimum, Maximum };

/// What a NaN operand does to a minimum or maximum: as in llvm.minimum, llvm.minimumnum and llvm.minnum.
enum class NanOperand : u8 { Wins, Loses, LosesIfQuiet };

Rule extreme_rule(const FloatSetting& setting, Extreme extreme, NanOperand nans);

/// One step of a reduction by minnum or maxnum in any order. Its third operand says whether any element is a
/// signalling NaN, which takes with it whatever it meets.
Rule unordered_step_rule(const Rule& extreme);

/// The result is a float or an integer.
Rule whole_number_rule(const FloatSetting& setting, llvm::RoundingMode mode);

/// A function that need not be correctly rounded.
struct LibraryFunction {
  using Real = long double;

  /// The error is the larger of so many ulps of the result, and so many ulps of 1.
  struct Bound {
    Real ulps = 0;
    Real of_one = 0;
  };

  unsigned operands;
  Real (*value)(Real x, Real y);
  Bound (*bound)(Real x, Real y);
};

extern const LibraryFunction kSin, kCos, kTanh, kExp, kExp2, kExp10, kLog, kLog2, kLog10, kPow, kRcp, kRsqrt;

Rule library_rule(const FloatSetting& setting, const LibraryFunction& function);
Rule sqrt_rule(const FloatSetting& setting);
Rule canonicalize_rule(const FloatSetting& setting);
Rule ldexp_rule(const FloatSetting& setting);
/// The result type says which part is meant.
Rule frexp_rule(const FloatSetting& setting);
Rule median_rule(const FloatSetting& setting);
/// The second operand is a mask of classes.
Rule class_test_rule(const FloatSetting& setting);

}  // namespace lanewise::verify
