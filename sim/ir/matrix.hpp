// A wave's matrix product: D = A * B + C, for each of some blocks. A table says where each element lies, and a rule
// how the products are summed. Nothing here is of one vendor.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "base/integers.hpp"

namespace lanewise::sim {

enum class MatrixElement : u8 { F16, BF16, E4M3, E5M2, TF32, F32, F64, S32, S8, U8, S4, U4, B1 };

struct ElementFormat {
  std::string_view name;
  u8 bits;
  bool is_signed_integer = false;
  /// For a float, the magnitudes of the largest finite value and of the first NaN.
  u64 largest = 0;
  u64 first_nan = 0;

  [[nodiscard]] constexpr bool is_float() const { return largest != 0; }
};

/// By MatrixElement.
constexpr auto kElementFormats = std::to_array<ElementFormat>({
    {.name = "f16", .bits = 16, .largest = 0x7bff, .first_nan = 0x7c01},
    {.name = "bf16", .bits = 16, .largest = 0x7f7f, .first_nan = 0x7f81},
    {.name = "e4m3", .bits = 8, .largest = 0x7e, .first_nan = 0x7f},
    {.name = "e5m2", .bits = 8, .largest = 0x7b, .first_nan = 0x7d},
    {.name = "tf32", .bits = 32, .largest = 0x7f7f'ffff, .first_nan = 0x7f80'2000},
    {.name = "f32", .bits = 32, .largest = 0x7f7f'ffff, .first_nan = 0x7f80'0001},
    {.name = "f64", .bits = 64, .largest = 0x7fef'ffff'ffff'ffff, .first_nan = 0x7ff0'0000'0000'0001},
    {.name = "s32", .bits = 32, .is_signed_integer = true},
    {.name = "s8", .bits = 8, .is_signed_integer = true},
    {.name = "u8", .bits = 8},
    {.name = "s4", .bits = 4, .is_signed_integer = true},
    {.name = "u4", .bits = 4},
    {.name = "b1", .bits = 1},
});

constexpr const ElementFormat& format_of(MatrixElement element) {
  return kElementFormats[static_cast<size_t>(element)];
}
constexpr unsigned bits_of(MatrixElement element) { return format_of(element).bits; }

enum class MatrixRole : u8 { A, B, C, D };

enum class Summation : u8 {
  /// Exact, and then wrapped or saturated. The Op's operation is Mul, or Xor in place of it.
  Integer,
  /// Each step aligns some products and the sum so far to the largest, and truncates them. NVIDIA's tensor cores do so.
  Aligned,
  /// The same, with fp8 widened to f16. One step from zero takes each k with k % 4 < 2, another the rest, and C is
  /// added last.
  AlignedHalves,
  /// Ordinary f32 arithmetic, which ptxas writes where a GPU has no instruction for a shape.
  Scalar,
  /// An fma for each product, in order.
  FmaChain,
  /// A dot instruction for each register of a row of A, in order. The Op's control is that instruction's.
  /// Each element of C and D has a register to itself, and each row of B, C and D lies in 16 neighbouring lanes.
  DotChain,
};

struct SummationRule {
  Summation kind = Summation::Integer;
  /// These are for the aligned kinds.
  u8 products_a_step = 0;
  u8 fraction_bits = 0;
  /// Terms are aligned as if the largest exponent were at least this.
  i16 least_exponent = 0;

  friend bool operator==(const SummationRule&, const SummationRule&) = default;
};

struct MatrixPlace {
  unsigned row = 0;
  unsigned column = 0;
  unsigned block = 0;

  friend MatrixPlace operator+(MatrixPlace a, MatrixPlace b) {
    return {a.row + b.row, a.column + b.column, a.block + b.block};
  }
};

/// Where an element's lowest bit is. The high word of an f64 is in the next register.
struct ElementHome {
  u8 lane = 0;
  u8 shift = 0;
  u16 word = 0;  ///< counted from the operand's first register
};

/// The table for one operand.
class Fragment {
 public:
  Fragment(unsigned blocks, unsigned rows, unsigned columns, MatrixElement element)
      : rows(rows), columns(columns), element(element), homes_(size_t{blocks} * rows * columns) {}

  /// `first_bit` is counted through all of the lane's registers.
  void put(MatrixPlace place, unsigned lane, unsigned first_bit);
  [[nodiscard]] const ElementHome& at(MatrixPlace place) const { return homes_[index_of(place)]; }
  [[nodiscard]] unsigned registers() const { return registers_; }

  unsigned rows;
  unsigned columns;
  MatrixElement element;

 private:
  [[nodiscard]] size_t index_of(MatrixPlace place) const {
    return (((size_t{place.block} * rows) + place.row) * columns) + place.column;
  }

  std::vector<ElementHome> homes_;
  unsigned registers_ = 0;
};

/// What an instruction says of its product. A has m rows and k columns.
struct MatrixForm {
  /// Puts every element of one operand in its table.
  using Layout = void (*)(const MatrixForm& form, MatrixRole role, Fragment& fragment);

  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
  unsigned blocks = 1;
  MatrixElement a = MatrixElement::F16;
  MatrixElement b = MatrixElement::F16;
  MatrixElement c = MatrixElement::F32;
  MatrixElement d = MatrixElement::F32;
  SummationRule summation;
  Layout layout = nullptr;
  u8 layout_variant = 0;  ///< for `layout` to read

  friend bool operator==(const MatrixForm&, const MatrixForm&) = default;

  [[nodiscard]] unsigned rows(MatrixRole role) const { return role == MatrixRole::B ? k : m; }
  [[nodiscard]] unsigned columns(MatrixRole role) const { return role == MatrixRole::A ? k : n; }
};

/// A form with its tables.
class MatrixProduct : public MatrixForm {
 public:
  explicit MatrixProduct(const MatrixForm& form);

  /// There is one for each form, which lives as long as the process, so Ops can be compared by its address.
  static const MatrixProduct* of(const MatrixForm& form);

  [[nodiscard]] const Fragment& fragment(MatrixRole role) const { return fragments_[static_cast<size_t>(role)]; }

 private:
  std::array<Fragment, 4> fragments_;
};

}  // namespace lanewise::sim
