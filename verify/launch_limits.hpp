// The launches that a function's attributes allow. Any other is undefined.
#pragma once

#include <optional>

#include "sim/machine/launch.hpp"

namespace lanewise::verify {

struct LaunchLimits {
  u32 least_threads = 1;
  u32 most_threads = 1024;
  std::optional<sim::Dim3> required_block;
  sim::Dim3 most_groups{~0U, ~0U, ~0U};

  [[nodiscard]] sim::Dim3 least_block() const { return required_block.value_or(sim::Dim3{least_threads, 1, 1}); }
  /// A function is called by threads that lie along x, so only so many of them may be active.
  [[nodiscard]] u32 most_lanes() const { return required_block ? (*required_block)[0] : most_threads; }
  [[nodiscard]] bool allows_block(const sim::Dim3& block) const {
    return sim::volume(block) >= least_threads && sim::volume(block) <= most_threads &&
           block == required_block.value_or(block);
  }
  [[nodiscard]] bool allows_grid(const sim::Dim3& grid) const {
    return grid[0] <= most_groups[0] && grid[1] <= most_groups[1] && grid[2] <= most_groups[2];
  }
};

}  // namespace lanewise::verify
