// How far an instruction's result is known to be the hardware's. docs/fidelity.md explains each grade.
#pragma once

#include <string_view>

#include "base/integers.hpp"

namespace lanewise {

enum class Grade : u8 {
  Measured,
  Manual,
  Approximate,
  Disputed,
  NotModelled,
  /// A PTX mul and add that ptxas is free to fuse, as the run took them.
  Fused,
  Unfused,
};

constexpr std::string_view name_of(Grade grade) {
  switch (grade) {
    case Grade::Measured: return "measured";
    case Grade::Manual: return "manual";
    case Grade::Approximate: return "approximate";
    case Grade::Disputed: return "disputed";
    case Grade::NotModelled: return "not modelled";
    case Grade::Fused: return "fused";
    case Grade::Unfused: return "unfused";
  }
  return {};
}

/// Hardware may give other bits, and --perturb moves the result.
constexpr bool is_uncertain(Grade grade) { return grade == Grade::Approximate || grade == Grade::Disputed; }

}  // namespace lanewise
