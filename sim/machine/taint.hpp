// The load instructions that a register's value comes from. Each has one of 64 bits.
#pragma once

#include "base/integers.hpp"

namespace lanewise::sim {

struct Taint {
  u64 own = 0;    ///< bits of loads by the lane that has the value
  u64 mixed = 0;  ///< bits of loads by any lane
  u64 lanes = 0;

  void add(const Taint& other) { *this = {own | other.own, mixed | other.mixed, lanes | other.lanes}; }
  [[nodiscard]] Taint in(u64 some) const { return (lanes & some) != 0 ? Taint{own, mixed, lanes & some} : Taint{}; }
  /// As it is once any lane may have any lane's value.
  [[nodiscard]] Taint spread() const { return lanes != 0 ? Taint{0, own | mixed, ~u64{0}} : Taint{}; }

  /// `value` is written in the lanes `written`, and some of the old value stays in the lanes `surviving`.
  void overwrite(const Taint& value, u64 written, u64 surviving) {
    *this = in(surviving);
    add(value.in(written));
  }
};

}  // namespace lanewise::sim
