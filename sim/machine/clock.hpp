// The clock that kernels read.
#pragma once

#include "sim/ir/block_builder.hpp"
#include "sim/machine/wave.hpp"

namespace lanewise::sim {

/// Adds an Op that reads the number of instructions that the wave has issued, which keeps runs repeatable.
inline Slot read_clock(BlockBuilder& builder) {
  const Slot time = builder.scalar_temporary(Type::U64);
  const Routine routine = [](const Op& op, WaveContext& context) {
    context.write(op.result, context.instructions + static_cast<u64>(op.immediate));
  };
  builder.call(routine, time, {}, builder.block().instructions);
  return time;
}

}  // namespace lanewise::sim
