#include "sim/machine/barriers.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

namespace lanewise::sim {

void Barriers::arrive(Wave& wave, std::span<Wave> waves) {
  const Arrival& arrival = wave.arrival;
  const unsigned id = arrival.barrier;
  Barrier& barrier = barriers_[id];
  barrier.expected = arrival.waves != 0 ? arrival.waves : waves.size();
  barrier.tally.yes += arrival.votes.yes;
  barrier.tally.all += arrival.votes.all;
  if (!arrival.waits) {
    wave.state = Wave::State::Ready;
    wave.arrival = {};
  }
  if (++barrier.arrived >= barrier.expected) release(id, waves);
}

[[gnu::noinline]] void Barriers::release(unsigned id, std::span<Wave> waves) {
  u32 released = 0;
  bool whole = true;
  for (Wave& wave : waves) {
    const bool waits = wave.state == Wave::State::AtBarrier && wave.arrival.barrier == id;
    whole = whole && (waits || wave.state == Wave::State::Done);
    if (!waits) continue;
    released |= 1U << wave.index;
    wave.state = Wave::State::Ready;
    wave.arrival = {};
    wave.tally = barriers_[id].tally;
  }
  barriers_[id] = {};
  for (const auto& observer : *observers_) observer->released(released, whole);
}

bool Barriers::release_without_ended(std::span<Wave> waves) {
  const auto ended = static_cast<size_t>(std::ranges::count(waves, Wave::State::Done, &Wave::state));
  const auto waiting = std::ranges::find_if(waves, [&](const Wave& wave) {
    const Barrier& barrier = barriers_[wave.arrival.barrier];
    return wave.state == Wave::State::AtBarrier && barrier.arrived + ended >= barrier.expected;
  });
  if (waiting != waves.end()) release(waiting->arrival.barrier, waves);
  return waiting != waves.end();
}

size_t Barriers::hash() const {
  size_t hash = 0;
  for (const Barrier& barrier : barriers_) boost::hash_combine(hash, barrier.arrived);
  return hash;
}

}  // namespace lanewise::sim
