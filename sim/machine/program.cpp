#include "sim/machine/program.hpp"

#include "sim/machine/scoreboard.hpp"

namespace lanewise::sim {

Dim3 position_in(const Dim3& grid, u64 index) {
  if (index < grid[0]) return {static_cast<u32>(index), 0, 0};
  return {static_cast<u32>(index % grid[0]), static_cast<u32>(index / grid[0] % grid[1]),
          static_cast<u32>(index / grid[0] / grid[1])};
}

std::string CodePlace::text() const {
  return fmt::format("{}{}{}{}", place, instruction.empty() ? "" : ": ", instruction,
                     source.empty() ? "" : " (" + source + ")");
}

std::vector<TimingHit> Program::follow_timing(const Location& /*start*/, u32 /*instructions*/,
                                              std::vector<Pending>& /*pending*/) const {
  return {};
}

}  // namespace lanewise::sim
