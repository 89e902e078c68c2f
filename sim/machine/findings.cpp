#include "sim/machine/findings.hpp"

namespace lanewise::sim {

void Findings::keep(const Key& key, Finding finding) {
  const auto [entry, is_new] = found_.try_emplace(key, finding);
  if (is_new) return;
  finding.count = entry->second.count += finding.count;
  if (finding.parties[0].workgroup < entry->second.parties[0].workgroup) entry->second = std::move(finding);
}

void Findings::merge(Findings other) {
  for (auto& [key, finding] : other.found_) keep(key, std::move(finding));
}

std::vector<Finding> Findings::described(const Launch& launch) const {
  std::vector<Finding> findings;
  for (const auto& [key, finding] : found_) {
    for (Party& party : findings.emplace_back(finding).parties) {
      party.code = launch.program.locate(party.address);
      party.position = position_in(launch.shape.grid, party.workgroup);
    }
  }
  return findings;
}

}  // namespace lanewise::sim
