// What the JIT keeps from one launch of a Program to the next.
#pragma once

#include <memory>

#include "base/integers.hpp"

namespace lanewise::sim::jit {

struct CompiledRegion;

struct History {
  /// Since `hot` was made, or ever if there is none. Short launches add up to repay compiling.
  u64 instructions = 0;
  std::shared_ptr<const CompiledRegion> hot;
  /// All the code, compiled without samples for Engine::Jit.
  std::shared_ptr<const CompiledRegion> whole;
};

}  // namespace lanewise::sim::jit
