// A Program whose blocks are written out as Ops, for tests of what lies below the instruction sets.
#pragma once

#include <map>

#include "sim/ir/block_builder.hpp"
#include "sim/machine/wave.hpp"

namespace lanewise::test {

/// Eight scalars and eight vectors are the test's own. The active lanes are in scalar 8.
inline sim::RegisterLayout small_layout(unsigned wave_size = 32) {
  return {.wave_size = wave_size,
          .scalars = 96,
          .vectors = 8 + sim::BlockBuilder::kVectorTemporaries,
          .active_lanes = sim::Slot::scalar(8, Type::Bool),
          .spare = sim::Slot::scalar(12, Type::U32)};
}

class ListedProgram final : public sim::Program, public sim::Launch, public sim::Turn {
 public:
  explicit ListedProgram(const sim::CodeKey& its_key = {})
      : Program(its_key, small_layout(), sim::LaneModel::Independent, {}), Launch(*this, {}) {}

  [[nodiscard]] sim::Block lower(sim::Location start) const override { return blocks.at(start.address); }
  [[nodiscard]] sim::CodePlace locate(u64 address) const override { return {std::to_string(address)}; }
  [[nodiscard]] sim::InstructionFacts facts_of(u64 /*address*/) const override { return {}; }
  void start_wave(u8* /*registers*/, unsigned /*wave*/, const memory::Junk& /*junk*/) const override {}
  void take() override {}

  std::map<u64, sim::Block> blocks;
};

}  // namespace lanewise::test
