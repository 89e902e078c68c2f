// Finds which bits of an Op's results depend on unknown bits of its sources, by running it with several values for
// those. So no operation needs a rule of its own, and a bit that is masked away is never blamed.
#pragma once

#include <unordered_map>

#include "sim/checks/register_shadow.hpp"
#include "sim/interpreter/handlers.hpp"

namespace lanewise::sim {

class BitDependence final : Turn {
 public:
  BitDependence(const Program& program, HostSimd simd);

  /// Sets the shadows of the Op's results, in `lanes` of a vector.
  void propagate(const Op& op, u64 lanes, RegisterShadow& shadow, WaveContext& context);

 private:
  /// One register of a source or a result, in the lanes that matter.
  struct Word {
    Slot slot;
    unsigned offset;
    u64 lanes;
    LaneTable bits;  ///< those that are unknown
    LaneTable first;
  };

  void take() override {}
  const Step* steps_for(const Op& op, const Block& block);
  void run(const Op& op, unsigned trial, WaveContext& context, Machine& machine);

  const RegisterLayout& layout_;
  const HandlerSet& handlers_;
  Wave wave_;
  std::unordered_map<const Op*, BoundBlock> bound_;
  std::vector<Word> sources_;
  std::vector<Word> results_;
};

}  // namespace lanewise::sim
