// Follows what each wave has issued and not yet waited for, at almost no cost.
//
// What a block does to that state depends only on the state that it starts in, and real code has few. So each pair is
// worked out once, and a block remembers its last.
#pragma once

#include <memory>
#include <unordered_map>

#include "sim/machine/findings.hpp"

namespace lanewise::sim {

/// An instruction that is outstanding, or recent enough for a hazard. The instruction set gives the fields meaning.
struct Pending {
  u64 address = 0;
  u16 first = 0;
  u8 count = 0;
  u8 kind = 0;
  u8 age = 0;
  u8 detail = 0;
  bool stores_to_shared = false;

  friend bool operator==(const Pending&, const Pending&) = default;
};

struct Scoreboard : std::enable_shared_from_this<Scoreboard> {
  explicit Scoreboard(std::vector<Pending> entries) : pending(std::move(entries)) {}
  std::vector<Pending> pending;
};

/// A finding whose parties have yet to be given their wave.
struct ScoreboardHit {
  Findings::Key key;
  Finding finding;
};

class ScoreboardCache {
 public:
  struct Transition {
    const Scoreboard* before = nullptr;
    const Scoreboard* after = nullptr;
    std::vector<ScoreboardHit> hits;
  };

  /// The cache's own copy of a state, which lives until `clear`.
  const Scoreboard* intern(const std::vector<Pending>& pending);
  const Transition& follow(const Program& program, const Location& start, const Block& block, const Scoreboard* before);

  [[nodiscard]] bool is_full() const { return transitions_.size() > kMostTransitions; }
  void clear() { *this = {}; }

 private:
  static constexpr size_t kMostTransitions = 50'000;

  std::unordered_multimap<size_t, std::shared_ptr<Scoreboard>> states_;
  std::map<std::pair<const Block*, const Scoreboard*>, Transition> transitions_;
};

}  // namespace lanewise::sim
