// The ALU's templates must work on lanes that cannot be read, as a code generator's cannot.
#include <gtest/gtest.h>

#include "alu/atomic.hpp"
#include "alu/operations/all.hpp"

namespace lanewise::alu::opaque {

/// Holds no value: only which sources it was computed from, a bit for each.
template <class T>
struct Lanes {
  using Element = T;
  using Flags = Lanes<bool>;
  template <class U>
  using With = Lanes<U>;
  static constexpr bool kConvertsHalves = false;

  unsigned sources = 0;

  Lanes() = default;
  template <class Scalar>
    requires std::is_arithmetic_v<Scalar>
  Lanes(Scalar /*constant*/) {}  // NOLINT(google-explicit-constructor): literals broadcast

  static Lanes from(auto... operands) {
    Lanes result;
    result.sources = (operands.sources | ...);
    return result;
  }

  // clang-format off
#define UNARY(name) friend Lanes name(Lanes a) { return a; }
#define BINARY(Result, name) friend Result name(Lanes a, Lanes b) { return Result::from(a, b); }
  UNARY(operator~) UNARY(operator-) UNARY(count_ones) UNARY(leading_zeros) UNARY(reverse_bits)
  UNARY(sqrt) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(round_even)
  BINARY(Lanes, operator+) BINARY(Lanes, operator-) BINARY(Lanes, operator*) BINARY(Lanes, operator/)
  BINARY(Lanes, operator&) BINARY(Lanes, operator|) BINARY(Lanes, operator^) BINARY(Lanes, operator<<)
  BINARY(Lanes, operator>>) BINARY(Lanes, min) BINARY(Lanes, max)
  BINARY(Flags, operator==) BINARY(Flags, operator!=) BINARY(Flags, operator<) BINARY(Flags, operator<=)
  BINARY(Flags, operator>) BINARY(Flags, operator>=)
  friend Lanes select(Flags mask, Lanes a, Lanes b) { return from(mask, a, b); }
  friend Lanes fma(Lanes a, Lanes b, Lanes c) { return from(a, b, c); }
  // clang-format on
};

template <class U, class T>
Lanes<U> convert(Lanes<T> v) {
  return Lanes<U>::from(v);
}

template <class U, class T>
  requires(sizeof(U) == sizeof(T))
Lanes<U> reinterpret(Lanes<T> v) {
  return Lanes<U>::from(v);
}

template <size_t Size>
Lanes<u32> lookup(const std::array<u32, Size>& /*table*/, Lanes<u32> index) {
  return index;
}

template <class T, class Fix>
Lanes<T> rarely(Lanes<bool> mask, Lanes<T> value, Fix fix) {
  return select(mask, fix(), value);
}

template <class Function, class T, class... Rest>
auto rounded(Rounding /*rounding*/, Function function, Lanes<T> first, Rest... rest) {
  return function(first, rest...);
}

static_assert(!std::is_constructible_v<bool, Lanes<bool>> && !std::is_constructible_v<u32, Lanes<u32>>);

namespace {

/// Runs each operation as it is defined.
struct Table {
  int operations = 0;

  template <Type Result, Type... Sources, class Function>
  void add(Operation operation, Function function) {
    ++operations;
    const auto source = []<class T>(size_t index) {
      Lanes<T> lanes;
      lanes.sources = 1U << index;
      return lanes;
    };
    // A variant is a selector for some operations and an element width for others.
    Control control{.variant = 1};
    if (operation == Operation::DotProduct) control.variant = 8;
    // Vega's range check leaves the scalar offset out.
    if (operation == Operation::BufferBounds) control.variant = static_cast<u8>(DescriptorLayout::Rdna3);
    const auto outcome = [&]<size_t... Index>(std::index_sequence<Index...>) {
      return function(control, source.template operator()<ElementOf<Sources>>(Index)...);
    }(std::make_index_sequence<sizeof...(Sources)>());
    unsigned sources = 0;
    if constexpr (requires { outcome.flag; }) {
      sources = outcome.value.sources | outcome.flag.sources;
    } else {
      sources = outcome.sources;
    }
    EXPECT_EQ(sources, (1U << sizeof...(Sources)) - 1) << "operation " << static_cast<int>(operation);
  }
};

TEST(OpaqueLanes, EveryOperationIsBuiltFromAllItsSources) {
  Table table;
  define_all_operations(table);
  EXPECT_GT(table.operations, 200);
}

}  // namespace
}  // namespace lanewise::alu::opaque
