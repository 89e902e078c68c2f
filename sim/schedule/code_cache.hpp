// What a kernel's launch leaves for its next, which spares a short one most of its time.
#pragma once

#include <any>

#include "sim/interpreter/interpreter.hpp"

namespace lanewise::sim {

struct KernelCache {
  /// The instruction set's own analysis of the code.
  std::any analysis;
  /// All that `blocks` depend on besides the code.
  std::vector<u64> signature;
  BoundCode blocks;
};

}  // namespace lanewise::sim
