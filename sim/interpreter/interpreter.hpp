// Runs waves. Each thread has its own interpreter, so its code cache and counts need no locks.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <unordered_map>

#include "sim/interpreter/handlers.hpp"
#include "sim/machine/observer.hpp"

namespace lanewise::sim {

/// An error and the instruction that caused it.
struct WaveError {
  Error error;
  u64 address;
  std::optional<unsigned> lane;

  /// The whole message, with the instruction and `who` ran it.
  [[nodiscard]] Error explained(const Program& program, std::string_view who) const;
};

struct LocationHash {
  size_t operator()(const Location& location) const { return (location.address / 4) ^ (u64{location.mode} << 32); }
};

using BoundBlocks = std::unordered_map<Location, std::unique_ptr<BoundBlock>, LocationHash>;

/// What an interpreter has learned of a program's code.
struct BoundCode {
  BoundBlocks blocks;
  ScoreboardCache scoreboard;
};

class Interpreter {
 public:
  Interpreter(Launch& launch, const memory::GlobalMemory& global, Turn& turn, HostSimd simd, const memory::Junk& junk,
              BoundCode known = {});

  /// For the next launch. No block may be redirected, and it cannot run afterwards.
  BoundCode take_code();

  void start(Wave& wave, const Dim3& group);
  /// From now on, waves get only the Lines of their registers at these offsets, since they read no others unwritten.
  void start_only_with(std::vector<u32> lines, unsigned waves);

  /// Runs until the wave ends, reaches a barrier, yields or has done about `slice` instructions.
  /// Returns whether it used the whole slice. Throws WaveError.
  bool run(Wave& wave, u64 slice);

  [[nodiscard]] WaveContext& context() { return machine_; }

  [[nodiscard]] const memory::Junk& junk() const { return *junk_; }

  /// Adds how often each inexact instruction ran.
  void count_inexact(std::map<Inexact, u64>& counts) const;
  /// The same for every instruction, by its address.
  void count_executed(std::map<u64, u64>& counts) const;

  /// Lowers and binds it, if it is new.
  BoundBlock& block_at(const Location& location);
  void for_each_block(const std::function<void(BoundBlock&)>& visit) const;
  /// Replaces all that there were.
  void redirect(std::span<const std::pair<BoundBlock*, const Step*>> redirections);

  ObservedOps observed = ObservedOps::Nothing;
  /// May add Ops to each block before it is bound.
  std::function<void(Block&)> instrument;
  /// Sees each block after it is bound.
  std::function<void(BoundBlock&)> on_bound;

 private:
  const Step* steps_at(const Location& location);
  void forget_scoreboard();
  /// The commonest cases of follow_exit, which short waves spend much of their time on.
  bool stops_plainly(Wave& wave) const;
  /// Follows the exit that the steps left by. False if the wave is to stop running.
  bool follow_exit(Wave& wave);
  /// The same for a warp whose threads may be on several paths.
  bool follow_paths(Wave& wave, Poll poll);

  Machine machine_;
  const HandlerSet* handlers_;
  const memory::Junk* junk_;
  const Scoreboard* nothing_pending_;
  BoundBlocks blocks_;
  Edge entry_;
  std::vector<u32> needed_lines_;
  std::vector<Line> first_values_;  ///< those lines, for each wave
  u64 slice_end_ = 0;
};

}  // namespace lanewise::sim
