#include "sim/ir/matrix.hpp"

#include <algorithm>
#include <deque>
#include <mutex>

#include "base/parallel.hpp"

namespace lanewise::sim {
namespace {

Fragment laid_out(const MatrixForm& form, MatrixRole role, MatrixElement element) {
  Fragment fragment(form.blocks, form.rows(role), form.columns(role), element);
  form.layout(form, role, fragment);
  return fragment;
}

}  // namespace

void Fragment::put(MatrixPlace place, unsigned lane, unsigned first_bit) {
  homes_.at(index_of(place)) = {.lane = static_cast<u8>(lane),
                                .shift = static_cast<u8>(first_bit % 32),
                                .word = static_cast<u16>(first_bit / 32)};
  registers_ = std::max(registers_, (first_bit + bits_of(element) + 31) / 32);
}

MatrixProduct::MatrixProduct(const MatrixForm& form)
    : MatrixForm(form),
      fragments_{laid_out(form, MatrixRole::A, a), laid_out(form, MatrixRole::B, b), laid_out(form, MatrixRole::C, c),
                 laid_out(form, MatrixRole::D, d)} {}

const MatrixProduct* MatrixProduct::of(const MatrixForm& form) {
  static auto& known = *new std::deque<MatrixProduct>;  // a thread may still run a kernel while the process ends
  const std::scoped_lock lock(process_mutex());
  const auto found = std::ranges::find_if(known, [&](const MatrixForm& other) { return other == form; });
  return found != known.end() ? &*found : &known.emplace_back(form);
}

}  // namespace lanewise::sim
