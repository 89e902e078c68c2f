// The groups of a warp's threads that are at different places in the code.
//
// The path at the lowest address runs, and paths that meet are merged. Code is laid out so that a join comes after
// all that leads to it, so threads reconverge there. A path that spins steps aside for the others.
#pragma once

#include "sim/ir/op.hpp"

namespace lanewise::sim {

struct WarpPath {
  enum class State : u8 {
    Released,  ///< about to read what its partners staged, so it goes first
    Ready,
    Polling,  ///< until the warp changes memory
    Yielded,  ///< until no other path can run
    Waiting,  ///< for the rest of its member mask
    AtBarrier,
  };

  u64 address = 0;
  u32 lanes = 0;
  State state = State::Ready;
  u64 key = 0;  ///< only paths with the same key wait for each other
};

class Paths {
 public:
  /// What rejoin_at gives when no path is parked.
  static constexpr u64 kAlone = ~u64{0};

  void reset() {
    parked_.clear();
    turn_began_ = 0;
  }

  struct Choice {
    u64 address = 0;
    u32 lanes = 0;
    /// The lanes whose wait has just ended.
    u32 released = 0;
    /// All the warp's threads have come to a barrier.
    bool at_barrier = false;
    /// All the paths that can run were spinning.
    bool idle = false;
  };

  /// Parks the running lanes where `exit` sends them, and picks the next path. That has no lanes if the warp has
  /// ended. Throws status 3 if none can ever run.
  Choice follow(const Exit& exit, WaveContext& context, bool spinning);

  /// Takes over a path that compiled code has set aside. The warp had been on one path until `divided_at`.
  void add_ready(u64 address, u32 lanes, u64 divided_at) {
    park(address, lanes, WarpPath::State::Ready);
    turn_began_ = divided_at;
  }

  /// The running path must come back to `follow` before it goes to this address or a higher one.
  [[nodiscard]] u64 rejoin_at() const;
  [[nodiscard]] std::span<const WarpPath> parked() const { return parked_; }

 private:
  void park(u64 address, u32 lanes, WarpPath::State state, u64 key = 0);
  void park_running(const Exit& exit, WaveContext& context, WarpPath::State state);
  bool wake(WarpPath::State sleeping);
  [[nodiscard]] u32 lanes_where(auto condition) const;
  u32 release_waiting();

  std::vector<WarpPath> parked_;
  std::array<u32, 32> members_{};  ///< each waiting lane's member mask
  u64 turn_began_ = 0;
};

}  // namespace lanewise::sim
