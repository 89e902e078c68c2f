// The ALU's operations, as functions that emit code.
#pragma once

#include "sim/ir/op.hpp"
#include "sim/jit/lanes.hpp"

namespace lanewise::sim::jit {

struct Emitted {
  Value* value = nullptr;
  Value* flag = nullptr;
};

struct Definition {
  Type result;
  std::array<Type, 4> sources;
  bool has_flag;
  Emitted (*emit)(alu::Control control, const std::array<Value*, 4>& sources);
  /// It is a 16-bit operation, on both halves of each register.
  bool on_pairs = false;
};

/// For a Compute or a ComputeOnce.
const Definition& definition_of(const Op& op);

}  // namespace lanewise::sim::jit
