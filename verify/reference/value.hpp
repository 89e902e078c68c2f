// What the reference computes with: scalars whose bits may be left open.
#pragma once

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APInt.h>
#include <llvm/ADT/SmallVector.h>

#include <string>

#include "base/integers.hpp"
#include "verify/reference/address_space.hpp"

namespace lanewise::verify {

using llvm::APFloat;
using llvm::APInt;

/// A scalar type. Vectors and aggregates are taken apart into these.
struct ScalarType {
  enum class Kind : u8 { Integer, Pointer, Half, BFloat, Float, Double };

  Kind kind = Kind::Integer;
  AddressSpace space = AddressSpace::Generic;  ///< of a pointer
  u32 bits = 0;

  static ScalarType integer(unsigned bits) { return {.bits = bits}; }
  static ScalarType of_float(Kind kind) {
    return {.kind = kind, .bits = kind == Kind::Double ? 64U : kind == Kind::Float ? 32U : 16U};
  }

  [[nodiscard]] bool is_float() const { return kind != Kind::Integer && kind != Kind::Pointer; }
  [[nodiscard]] bool is_pointer() const { return kind == Kind::Pointer; }
  [[nodiscard]] u32 bytes() const { return (bits + 7) / 8; }
  [[nodiscard]] const llvm::fltSemantics& format() const;
  [[nodiscard]] unsigned mantissa_bits() const { return APFloat::semanticsPrecision(format()) - 1; }
  [[nodiscard]] u64 sign() const { return u64{1} << (bits - 1); }
  [[nodiscard]] u64 infinity() const { return low_bits(bits - 1) & ~low_bits(mantissa_bits()); }
  /// Rounds to nearest.
  [[nodiscard]] APFloat number(double value) const;

  friend bool operator==(const ScalarType&, const ScalarType&) = default;
};

/// Every value that has `bits` wherever `loose` is clear, or else every value from `bits` to `bits + spread`.
struct Scalar {
  APInt bits{1, 0};
  APInt loose{1, 0};
  u64 spread = 0;
  u32 object = 0;      ///< that a pointer is based on; `bits` is then an offset in it
  u32 expression = 0;  ///< how a float was computed, if flags let its user rewrite that
  u32 derivation = 0;  ///< the last parameter with promises that a pointer went through
  bool poison = false;
  bool undef = false;  ///< its loose bits have not been frozen

  static Scalar known(APInt bits) {
    APInt none(bits.getBitWidth(), 0);
    return {std::move(bits), std::move(none)};
  }
  static Scalar known(unsigned width, u64 bits) { return known(APInt(width, bits & low_bits(width))); }
  static Scalar any(unsigned width, bool undef = false) {
    return {.bits = APInt(width, 0), .loose = APInt::getAllOnes(width), .undef = undef};
  }
  static Scalar poisoned(unsigned width) {
    return {.bits = APInt(width, 0), .loose = APInt::getAllOnes(width), .poison = true};
  }
  static Scalar pointer(unsigned width, u32 object, u64 offset = 0) {
    Scalar scalar = known(width, offset);
    scalar.object = object;
    return scalar;
  }
  /// With any sign and payload, since a target may have payloads of its own.
  static Scalar quiet_nan(const ScalarType& type);

  [[nodiscard]] unsigned width() const { return bits.getBitWidth(); }
  [[nodiscard]] bool is_known() const { return loose.isZero() && spread == 0; }
  [[nodiscard]] bool allows(const APInt& got) const;
  /// Loosens it until it holds `other` too.
  void widen_to(const Scalar& other);

  friend bool operator==(const Scalar&, const Scalar&) = default;
};

using Alternatives = llvm::SmallVector<Scalar, 1>;

std::string hex_text(const APInt& bits);
std::string decimal_text(const ScalarType& type, const APInt& bits);
/// "0x3c00 (1)".
std::string value_text(const ScalarType& type, const APInt& bits);
std::string allowed_text(const ScalarType& type, const Alternatives& allowed);

/// Hex is bits, and any other number is a value of the type. Throws status 2.
APInt parse_value(const ScalarType& type, std::string_view text);

}  // namespace lanewise::verify
