#include "sim/machine/scoreboard.hpp"

#include <boost/container_hash/hash.hpp>

namespace lanewise::sim {

const Scoreboard* ScoreboardCache::intern(const std::vector<Pending>& pending) {
  size_t hash = 0;
  for (const Pending& entry : pending) boost::hash_combine(hash, (entry.address << 8) | entry.age);
  for (auto [known, end] = states_.equal_range(hash); known != end; ++known) {
    if (known->second->pending == pending) return known->second.get();
  }
  return states_.emplace(hash, std::make_shared<Scoreboard>(pending))->second.get();
}

const ScoreboardCache::Transition& ScoreboardCache::follow(const Program& program, const Location& start,
                                                           const Block& block, const Scoreboard* before) {
  if (const auto known = transitions_.find({&block, before}); known != transitions_.end()) return known->second;
  std::vector<Pending> pending = before->pending;
  // A wave that another thread ran brings a state that this cache does not keep alive.
  before = intern(pending);
  Transition& transition = transitions_[{&block, before}];
  if (transition.after != nullptr) return transition;
  transition.before = before;
  transition.hits = program.follow_scoreboard(start, block.instructions, pending);
  transition.after = intern(pending);
  return transition;
}

}  // namespace lanewise::sim
