// A function's basic blocks, and the order in which to lay them out.
#pragma once

#include "sim/ptx/roles.hpp"

namespace lanewise::sim::nv {

struct BasicBlock {
  u32 first = 0;
  u32 end = 0;
  std::vector<u32> successors;
  /// It is a call or a guarded wait, on its own, which parts a warp's threads whatever their values.
  bool parts_threads = false;
};

struct Flow {
  explicit Flow(const ptx::Function& function);

  std::vector<BasicBlock> blocks;
  std::vector<u32> block_of;  ///< each instruction
  std::vector<FlowKind> kinds;

  /// From one instruction to another.
  [[nodiscard]] bool leads_to(u32 from, u32 to) const;

  /// Every block comes after those that it post-dominates, and after its predecessors outside its own loops.
  [[nodiscard]] std::vector<u32> layout() const;
};

}  // namespace lanewise::sim::nv
