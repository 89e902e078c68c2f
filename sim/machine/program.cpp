#include "sim/machine/program.hpp"

#include "sim/machine/scoreboard.hpp"

namespace lanewise::sim {

std::string CodePlace::text() const {
  return fmt::format("{}{}{}{}", place, instruction.empty() ? "" : ": ", instruction,
                     source.empty() ? "" : " (" + source + ")");
}

std::vector<ScoreboardHit> Program::follow_scoreboard(const Location& /*start*/, u32 /*instructions*/,
                                                      std::vector<Pending>& /*pending*/) const {
  return {};
}

}  // namespace lanewise::sim
