// Where a warp's threads hold the elements of a matrix, as the PTX manual gives it for mma.
#pragma once

#include <algorithm>

#include "sim/ir/matrix.hpp"

namespace lanewise::sim::nv {

/// Bits of MatrixForm::layout_variant. Only the f16 m8n8k4 has a choice.
enum QuadLayout : u8 { kAByColumns = 1, kBByRows = 2 };

/// An element's place is the sum of a part for its lane and a part for its index within the lane.
class FragmentLayout {
 public:
  FragmentLayout(const MatrixForm& form, MatrixRole role, MatrixElement element)
      : form_(form),
        role_(role),
        element_(element),
        run_(role == MatrixRole::C || role == MatrixRole::D ? 2 : std::max(32 / bits_of(element), 1U)) {}

  [[nodiscard]] MatrixPlace of_lane(unsigned lane) const {
    if (!in_quads()) return oriented(lane / 4, lane % 4 * run_);
    const unsigned upper = lane / 16 * 4;
    const MatrixPlace block{.block = lane / 4 % 4};
    if (element_ == MatrixElement::F32) return block + MatrixPlace{(lane & 1) + upper, lane & 2};
    return block + (crosswise() ? oriented(upper, lane % 4) : oriented((lane % 4) + upper, 0));
  }

  [[nodiscard]] MatrixPlace of_index(unsigned index) const {
    if (in_quads()) {
      if (element_ == MatrixElement::F32) return {index & 2, index & 5};
      return crosswise() ? oriented(index, 0) : oriented(0, index);
    }
    const unsigned group = index / run_;
    const unsigned within = index % run_;
    if (role_ == MatrixRole::B) {
      const unsigned groups = form_.k / (4 * run_);
      return {(group % groups * 4 * run_) + within, group / groups * 8};
    }
    const unsigned groups = form_.m / 8U;
    return {group % groups * 8, (group / groups * 4 * run_) + within};
  }

  [[nodiscard]] unsigned elements_a_lane() const {
    return form_.rows(role_) * form_.columns(role_) * form_.blocks / 32;
  }

 private:
  /// The f16 m8n8k4 is four products, each on eight threads.
  [[nodiscard]] bool in_quads() const { return form_.blocks == 4; }
  [[nodiscard]] bool crosswise() const {
    return role_ == MatrixRole::A ? (form_.layout_variant & kAByColumns) != 0
                                  : role_ == MatrixRole::B && (form_.layout_variant & kBByRows) != 0;
  }
  /// B lies as A would if it were transposed.
  [[nodiscard]] MatrixPlace oriented(unsigned outer, unsigned inner) const {
    return role_ == MatrixRole::B ? MatrixPlace{inner, outer} : MatrixPlace{outer, inner};
  }

  MatrixForm form_;
  MatrixRole role_;
  MatrixElement element_;
  unsigned run_;  ///< how many neighbours a lane holds
};

inline void lay_out_for_mma(const MatrixForm& form, MatrixRole role, Fragment& fragment) {
  const FragmentLayout layout(form, role, fragment.element);
  for (unsigned lane = 0; lane < 32; ++lane) {
    for (unsigned index = 0; index < layout.elements_a_lane(); ++index)
      fragment.put(layout.of_lane(lane) + layout.of_index(index), lane, index * bits_of(fragment.element));
  }
}

}  // namespace lanewise::sim::nv
