#include "sim/machine/paths.hpp"

#include <algorithm>

#include "memory/lane_access.hpp"
#include "sim/machine/wave.hpp"

namespace lanewise::sim {
namespace {

using State = WarpPath::State;

/// A path that may be spinning in a way that no poll shows steps aside after this many instructions.
constexpr u64 kLongestTurn = 1 << 17;

constexpr unsigned kCannotRun = 2;

/// The lowest runs first.
constexpr unsigned priority_of(WarpPath::State state) {
  if (state == WarpPath::State::Released) return 0;
  return state == WarpPath::State::Ready ? 1 : kCannotRun;
}

}  // namespace

u32 Paths::lanes_where(auto condition) const {
  u32 lanes = 0;
  for (const WarpPath& path : parked_) lanes |= condition(path) ? path.lanes : 0;
  return lanes;
}

void Paths::park(u64 address, u32 lanes, State state, u64 key) {
  if (lanes == 0) return;
  const auto runs = [](State its) { return its == State::Ready || its == State::Polling || its == State::Yielded; };
  for (WarpPath& other : parked_) {
    if (other.address != address || (other.state != state && (!runs(other.state) || !runs(state)))) continue;
    other.lanes |= lanes;
    other.state = state;
    return;
  }
  // Copying a WarpPath that was just put together would stall on its stores.
  parked_.emplace_back(address, lanes, state, key);
}

void Paths::park_running(const Exit& exit, WaveContext& context, State state) {
  const auto running = static_cast<u32>(context.read(context.program->layout.active_lanes));
  switch (exit.kind) {
    case Exit::Kind::Split: {
      const u32 taken = running & static_cast<u32>(context.read(exit.operand));
      park(exit.taken.address, taken, state);
      return park(exit.next.address, running & ~taken, state);
    }
    case Exit::Kind::Scatter: {
      const u32* const addresses = context.word(exit.operand, 0, 0);
      for (u32 left = running; left != 0;) {
        const u32 address = addresses[std::countr_zero(left)];
        const u32 same = alu::to_bits(memory::Row::load(addresses) == address) & left;
        park(address, same, state);
        left &= ~same;
      }
      return;
    }
    case Exit::Kind::Converge:
      WaveContext::for_lanes(
          running, [&](unsigned lane) { members_[lane] = static_cast<u32>(context.read(exit.operand, lane)); });
      return park(exit.next.address, running, State::Waiting, exit.key);
    case Exit::Kind::Barrier: return park(exit.next.address, running, State::AtBarrier);
    case Exit::Kind::Yield: return park(exit.next.address, running, State::Polling);
    default: return;
  }
}

bool Paths::wake(State sleeping) {
  const auto sleeps = [&](const WarpPath& path) { return path.state == sleeping; };
  bool any = false;
  for (auto path = std::ranges::find_if(parked_, sleeps); path != parked_.end();
       path = std::ranges::find_if(parked_, sleeps)) {
    const WarpPath woken{path->address, path->lanes};
    parked_.erase(path);
    park(woken.address, woken.lanes, State::Ready);
    any = true;
  }
  return any;
}

u32 Paths::release_waiting() {
  const u32 live = lanes_where([](const WarpPath&) { return true; });
  u32 released = 0;
  for (const WarpPath& path : parked_) {
    if (path.state != State::Waiting) continue;
    const u32 peers =
        lanes_where([&](const WarpPath& other) { return other.state == State::Waiting && other.key == path.key; });
    for (u32 left = path.lanes & ~released; left != 0;) {
      const u32 mask = members_[std::countr_zero(left)];
      u32 group = 0;
      WaveContext::for_lanes(peers, [&](unsigned lane) { group |= members_[lane] == mask ? 1U << lane : 0; });
      if ((mask & live & ~group) == 0) released |= group;
      left &= ~group;
    }
  }
  for (size_t index = parked_.size(); index-- > 0 && released != 0;) {
    const WarpPath part{parked_[index].address, parked_[index].lanes & released, State::Released};
    parked_[index].lanes &= ~released;
    park(part.address, part.lanes, part.state);
  }
  std::erase_if(parked_, [](const WarpPath& path) { return path.lanes == 0; });
  return released;
}

/// Invariant: each live lane is in exactly one path, running or parked. Sleepers wake only when no path can run, the
/// lightest first: those that wait for members, then those that poll or have yielded, and last those at a barrier.
Paths::Choice Paths::follow(const Exit& exit, WaveContext& context, bool spinning) {
  if (std::exchange(context.wave->changed_memory, false)) wake(State::Polling);
  State state = spinning ? State::Polling : State::Ready;
  if (parked_.empty() || context.instructions - turn_began_ > kLongestTurn) {
    if (!parked_.empty()) state = State::Yielded;
    turn_began_ = context.instructions;
  }
  park_running(exit, context, state);
  if (parked_.empty()) return {};

  Choice choice;
  const auto any_in = [&](State wanted) {
    return std::ranges::find(parked_, wanted, &WarpPath::state) != parked_.end();
  };
  if (!any_in(State::Released) && any_in(State::Waiting)) choice.released = release_waiting();
  if (!any_in(State::Released) && !any_in(State::Ready)) {
    choice.idle = wake(State::Polling);
    if (wake(State::Yielded)) choice.idle = false;
    if (!any_in(State::Ready) && !any_in(State::Waiting)) choice.at_barrier = wake(State::AtBarrier);
  }
  const auto next = std::ranges::min_element(
      parked_, {}, [](const WarpPath& path) { return std::pair{priority_of(path.state), path.address}; });
  if (priority_of(next->state) == kCannotRun) {
    std::string places;
    for (const WarpPath& path : parked_)
      places += fmt::format("\n  lanes {:#010x} at {}", path.lanes, context.program->describe(path.address));
    throw fault("is deadlocked: its threads wait for each other at different instructions or with different masks{}",
                places);
  }
  choice.address = next->address;
  choice.lanes = next->lanes;
  parked_.erase(next);
  return choice;
}

u64 Paths::rejoin_at() const {
  // Some path is parked, so an exit that could wake it must come back, but no address has to.
  constexpr u64 kAtNoAddress = kAlone - 1;
  constexpr u64 kAtEveryBranch = 0;
  u64 lowest = parked_.empty() ? kAlone : kAtNoAddress;
  for (const WarpPath& path : parked_) {
    if (path.state == State::Released || path.state == State::Polling) return kAtEveryBranch;
    if (path.state == State::Ready) lowest = std::min(lowest, path.address);
  }
  return lowest;
}

}  // namespace lanewise::sim
