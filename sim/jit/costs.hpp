// Rough times in nanoseconds, fitted to the benchmarks. Only their ratios matter.
#pragma once

#include "sim/jit/region.hpp"

namespace lanewise::sim::jit {

struct Costs {
  double compiling = 0;
  double saving = 0;  ///< each time that the block runs
};

Costs costs_of(const Block& block, const Setting& setting);

/// Of a compilation, whatever its size.
constexpr double kStartCost = 4e6;

}  // namespace lanewise::sim::jit
