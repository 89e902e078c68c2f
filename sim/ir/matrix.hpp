// A warp's matrix product, and where its threads hold the elements. The layouts are the PTX manual's for mma.
#pragma once

#include <algorithm>
#include <array>

#include "base/integers.hpp"

namespace lanewise::sim {

enum class MatrixElement : u8 { F16, BF16, E4M3, E5M2, TF32, F32, F64, S32, S8, U8, S4, U4, B1 };

constexpr unsigned bits_of(MatrixElement element) {
  constexpr std::array<u8, 13> kBits{16, 16, 8, 8, 32, 32, 64, 32, 8, 8, 4, 4, 1};
  return kBits[static_cast<size_t>(element)];
}

enum class MatrixRole : u8 { A, B, Sum };

/// How a float product is summed. Where a GPU has no instruction for a shape, ptxas writes other code in its place.
enum class Summation : u8 {
  TensorCore,
  /// fp8 is widened to f16. One step from zero takes each k with k % 4 < 2, another the rest, and C is added last.
  WidenedToHalves,
  /// Ordinary f32 arithmetic.
  Scalar,
};

/// D = A * B + C, where A has m rows and k columns. It is an Op's `immediate`.
struct MatrixProduct {
  u32 k : 9 = 0;
  u32 m : 6 = 0;
  u32 n : 6 = 0;
  /// Terms are aligned as if the largest exponent were at least this.
  i32 least_exponent : 9 = 0;
  Summation summation : 2 = Summation::TensorCore;
  MatrixElement a : 4 = MatrixElement::F16;
  MatrixElement b : 4 = MatrixElement::F16;
  MatrixElement c : 4 = MatrixElement::F32;
  MatrixElement d : 4 = MatrixElement::F32;
  u8 products_a_step = 0;
  u8 fraction_bits : 5 = 0;
  /// The f16 m8n8k4, which is four products, each on eight threads. Only it has a choice of layouts.
  bool in_quads : 1 = false;
  bool a_by_columns : 1 = false;
  bool b_by_rows : 1 = false;

  [[nodiscard]] unsigned rows(MatrixRole role) const { return role == MatrixRole::B ? k : m; }
  [[nodiscard]] unsigned columns(MatrixRole role) const { return role == MatrixRole::A ? k : n; }
  [[nodiscard]] unsigned elements_a_lane(MatrixRole role) const {
    return rows(role) * columns(role) / (in_quads ? 8 : 32);
  }
};

struct MatrixPlace {
  unsigned row = 0;
  unsigned column = 0;

  friend MatrixPlace operator+(MatrixPlace a, MatrixPlace b) { return {a.row + b.row, a.column + b.column}; }
};

/// An element's place is the sum of a part for its lane and a part for its index within the lane.
class FragmentLayout {
 public:
  FragmentLayout(const MatrixProduct& product, MatrixRole role, MatrixElement element)
      : product_(product),
        role_(role),
        element_(element),
        run_(role == MatrixRole::Sum ? 2 : std::max(32 / bits_of(element), 1U)) {}

  [[nodiscard]] MatrixPlace of_lane(unsigned lane) const {
    if (!product_.in_quads) return oriented(lane / 4, lane % 4 * run_);
    const unsigned upper = lane / 16 * 4;
    if (element_ == MatrixElement::F32) return {(lane & 1) + upper, lane & 2};
    return crosswise() ? oriented(upper, lane % 4) : oriented((lane % 4) + upper, 0);
  }

  [[nodiscard]] MatrixPlace of_index(unsigned index) const {
    if (product_.in_quads) {
      if (element_ == MatrixElement::F32) return {index & 2, index & 5};
      return crosswise() ? oriented(index, 0) : oriented(0, index);
    }
    const unsigned group = index / run_;
    const unsigned within = index % run_;
    if (role_ == MatrixRole::B) {
      const unsigned groups = product_.k / (4 * run_);
      return {(group % groups * 4 * run_) + within, group / groups * 8};
    }
    const unsigned groups = product_.m / 8U;
    return {group % groups * 8, (group / groups * 4 * run_) + within};
  }

  /// The eight lanes that work on one of the four products, by `turn`.
  [[nodiscard]] static unsigned lane_in_quads(unsigned batch, unsigned turn) {
    return (turn / 4 * 16) + (batch * 4) + (turn % 4);
  }

 private:
  [[nodiscard]] bool crosswise() const {
    return role_ == MatrixRole::A ? product_.a_by_columns : role_ == MatrixRole::B && product_.b_by_rows;
  }
  /// B lies as A would if it were transposed.
  [[nodiscard]] MatrixPlace oriented(unsigned outer, unsigned inner) const {
    return role_ == MatrixRole::B ? MatrixPlace{inner, outer} : MatrixPlace{outer, inner};
  }

  MatrixProduct product_;
  MatrixRole role_;
  MatrixElement element_;
  unsigned run_;  ///< how many neighbours a lane holds
};

}  // namespace lanewise::sim
