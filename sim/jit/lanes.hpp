// A lane vector whose operators emit LLVM IR, for the templates in alu/. See alu/lanes.hpp for the interface.
// A value that is the same in all lanes stays a scalar until it meets one that is not.
#pragma once

#include <array>
#include <bit>

#include "alu/lanes.hpp"

namespace llvm {
class Value;
}

namespace lanewise::sim::jit {

using llvm::Value;

// clang-format off
enum class Primitive : u8 {
  Add, Sub, Mul, Div, And, Or, Xor, ShiftLeft, ShiftRight, Equal, Unequal, Less, AtMost, Min, Max,
  Not, Negate, CountOnes, LeadingZeros, ReverseBits, Sqrt, Floor, Ceil, Trunc, RoundEven, Select, Fma,
};

// clang-format on

struct Scalar {
  unsigned bits;
  bool is_signed = false;
  bool is_float = false;
};

template <class T>
constexpr Scalar kScalar{std::is_same_v<T, bool> ? 1 : 8 * sizeof(T), std::is_signed_v<T>, std::is_floating_point_v<T>};

/// These add to the thread's current Ir.
Value* emit_constant(Scalar type, u64 bits);
Value* emit(Primitive primitive, bool is_signed, Value* a, Value* b = nullptr, Value* c = nullptr);
Value* emit_conversion(Value* value, Scalar from, Scalar to);
Value* emit_reinterpretation(Value* value, Scalar to);
/// True if the code may take `condition` to be false, and leaves to the interpreter when it is not.
bool rule_out(Value* condition);
/// The Op is better left to the interpreter's handler.
void give_up();

template <class T>
struct Lanes {
  using Element = T;
  using Flags = Lanes<bool>;
  template <class U>
  using With = Lanes<U>;
  static constexpr bool kConvertsHalves = true;

  Value* value = nullptr;

  Lanes() = default;
  explicit Lanes(Value* emitted) : value(emitted) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Lanes(Number number) {  // NOLINT(google-explicit-constructor): literals broadcast
    if constexpr (std::is_floating_point_v<T>) {
      value = emit_constant(kScalar<T>, std::bit_cast<u64>(static_cast<double>(static_cast<T>(number))));
    } else {
      value = emit_constant(kScalar<T>, static_cast<u64>(static_cast<T>(number)));
    }
  }

  // clang-format off
#define UNARY(name, primitive) friend Lanes name(Lanes a) { return make<Lanes>(Primitive::primitive, a); }
#define BINARY(Result, name, primitive) \
  friend Result name(Lanes a, Lanes b) { return make<Result>(Primitive::primitive, a, b); }
  UNARY(operator~, Not) UNARY(operator-, Negate) UNARY(count_ones, CountOnes) UNARY(leading_zeros, LeadingZeros)
  UNARY(reverse_bits, ReverseBits) UNARY(sqrt, Sqrt) UNARY(floor, Floor) UNARY(ceil, Ceil) UNARY(trunc, Trunc)
  UNARY(round_even, RoundEven)
  BINARY(Lanes, operator+, Add) BINARY(Lanes, operator-, Sub) BINARY(Lanes, operator*, Mul)
  BINARY(Lanes, operator/, Div) BINARY(Lanes, operator&, And) BINARY(Lanes, operator|, Or)
  BINARY(Lanes, operator^, Xor) BINARY(Lanes, operator<<, ShiftLeft) BINARY(Lanes, operator>>, ShiftRight)
  BINARY(Lanes, min, Min) BINARY(Lanes, max, Max) BINARY(Flags, operator==, Equal)
  BINARY(Flags, operator!=, Unequal) BINARY(Flags, operator<, Less) BINARY(Flags, operator<=, AtMost)
#undef UNARY
#undef BINARY
  friend Flags operator>(Lanes a, Lanes b) { return b < a; }
  friend Flags operator>=(Lanes a, Lanes b) { return b <= a; }
  friend Lanes select(Flags mask, Lanes a, Lanes b) { return make<Lanes>(Primitive::Select, mask, a, b); }
  friend Lanes fma(Lanes a, Lanes b, Lanes c) { return make<Lanes>(Primitive::Fma, a, b, c); }
  // clang-format on

 private:
  template <class Result>
  static Result make(Primitive primitive, auto... operands) {
    return Result(emit(primitive, std::is_signed_v<T>, operands.value...));
  }
};

template <class U, class T>
Lanes<U> convert(Lanes<T> v) {
  return Lanes<U>(emit_conversion(v.value, kScalar<T>, kScalar<U>));
}

template <class U, class T>
Lanes<U> reinterpret(Lanes<T> v) {
  return Lanes<U>(emit_reinterpretation(v.value, kScalar<U>));
}

constexpr Scalar kHalf{16, true, true};

inline Lanes<float> widen_half(Lanes<u16> bits) {
  return Lanes<float>(emit_conversion(emit_reinterpretation(bits.value, kHalf), kHalf, kScalar<float>));
}

inline Lanes<u16> narrow_half(Lanes<float> v) {
  return Lanes<u16>(emit_reinterpretation(emit_conversion(v.value, kScalar<float>, kHalf), kScalar<u16>));
}

template <size_t Size>
Lanes<u32> lookup(const std::array<u32, Size>& /*table*/, Lanes<u32> index) {
  give_up();
  return index;
}

template <class T, class Fix>
Lanes<T> rarely(Lanes<bool> mask, Lanes<T> value, Fix fix) {
  return rule_out(mask.value) ? value : select(mask, fix(), value);
}

template <class Function, class T, class... Rest>
auto rounded(Rounding rounding, Function function, Lanes<T> first, Rest... rest) {
  if (rounding != Rounding::NearestEven) give_up();
  return function(first, rest...);
}

}  // namespace lanewise::sim::jit
