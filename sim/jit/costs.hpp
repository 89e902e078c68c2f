// Rough times in nanoseconds, fitted to the benchmarks. Only their ratios matter.
#pragma once

#include "sim/jit/region.hpp"

namespace lanewise::sim::jit {

struct Costs {
  double compiling = 0;
  double saving = 0;  ///< each time that the block runs
};

/// For a Compute whose handler is as fast as new code would be.
bool stays_in_handler(const Op& op);

Costs costs_of(const Block& block, const RegionContext& context);

/// Of a compilation, whatever its size.
constexpr double kStartCost = 4e6;
/// For an instruction, on average over a launch.
constexpr double kMostSaving = 8;

}  // namespace lanewise::sim::jit
