#include "sim/workgroup.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cstring>

#include "base/text.hpp"

namespace lanewise::sim {
namespace {

// Long enough that switching costs nothing, short enough that a wave spinning on LDS wastes little.
constexpr u64 kSliceInstructions = 16'384;

size_t hash_bytes(const u8* bytes, u64 size) {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes), size});
}

}  // namespace

void CycleDetector::observe(u64 hash, u64 epoch) {
  if (epoch != epoch_) *this = {};
  epoch_ = epoch;
  found_ = found_ || hash == anchor_;
  if (++distance_ < patience_) return;
  anchor_ = hash;
  distance_ = 0;
  patience_ *= 2;
}

Workgroup::Workgroup(const Program& program)
    : program_(&program), waves_(waves_in(program)), shared_(program.shape.shared_bytes) {
  for (Wave& wave : waves_) wave.registers = memory::HostBytes(program.layout.bytes());
}

unsigned Workgroup::waves_in(const Program& program) {
  const unsigned lanes = program.layout.wave_size;
  return static_cast<unsigned>(round_up(volume(program.shape.block), lanes) / lanes);
}

u64 Workgroup::footprint(const Program& program) {
  constexpr u64 kBookkeeping = 1024;
  return (waves_in(program) * (program.layout.bytes() + kBookkeeping)) + program.shape.shared_bytes + kBookkeeping;
}

Dim3 Workgroup::position() const {
  const Dim3& grid = program_->shape.grid;
  if (index_ < grid[0]) return {static_cast<u32>(index_), 0, 0};
  return {static_cast<u32>(index_ % grid[0]), static_cast<u32>(index_ / grid[0] % grid[1]),
          static_cast<u32>(index_ / grid[0] / grid[1])};
}

std::string Workgroup::name() const {
  const auto [x, y, z] = position();
  return fmt::format("workgroup ({},{},{})", x, y, z);
}

void Workgroup::start(u64 index, Interpreter& interpreter) {
  index_ = index;
  cycles = {};
  barriers_.reset();
  std::memset(shared_.data(), 0, shared_.size());
  const Dim3 group = position();
  for (unsigned wave = 0; wave < waves_.size(); ++wave) interpreter.start(waves_[wave], group, wave);
}

Workgroup::Round Workgroup::run_round(Interpreter& interpreter, u64& instructions) {
  const memory::Window shared{.size = shared_.size(), .host = shared_.data()};
  Activity& activity = interpreter.context().activity;
  activity = {};
  bool busy = false;
  for (Wave& wave : waves_) {
    if (wave.state == Wave::State::Ready) {
      const u64 before = wave.instructions;
      try {
        busy = interpreter.run(wave, shared, kSliceInstructions) || busy;
      } catch (const WaveError& stop) {
        instructions += wave.instructions - before;
        throw stop.explained(*program_, fmt::format("{}, wave {}", name(), &wave - waves_.data()));
      }
      instructions += wave.instructions - before;
      if (wave.state == Wave::State::AtBarrier) barriers_.arrive(wave, waves_);
    }
  }
  const auto any_in = [&](Wave::State state) { return std::ranges::find(waves_, state, &Wave::state) != waves_.end(); };
  if (!any_in(Wave::State::Ready)) {
    if (!any_in(Wave::State::AtBarrier)) return Round::Finished;
    if (!barriers_.release_without_ended(waves_))
      throw fault("deadlock: these waves wait at barriers that no other will reach{}", whereabouts());
  }
  return activity.polled && !activity.wrote && !busy ? Round::Waiting : Round::Busy;
}

void Workgroup::forget_code() {
  for (Wave& wave : waves_) wave.code = nullptr;
}

u64 Workgroup::state_hash() const {
  size_t hash = hash_bytes(shared_.data(), shared_.size());
  boost::hash_combine(hash, barriers_.hash());
  for (const Wave& wave : waves_) {
    boost::hash_combine(hash, wave.state);
    if (wave.state == Wave::State::Done) continue;
    boost::hash_combine(hash, wave.location.address);
    for (const Path& path : wave.paths.parked())
      boost::hash_combine(hash, std::tuple{path.address, path.lanes, path.state});
    boost::hash_combine(hash, hash_bytes(wave.registers.data(), wave.registers.size()));
    boost::hash_combine(hash, hash_bytes(wave.scratch.window().host, wave.scratch.window().size));
  }
  return hash;
}

std::string Workgroup::whereabouts() const {
  std::map<std::pair<u64, Wave::State>, std::vector<std::string>> places;
  for (const Wave& wave : waves_) {
    if (wave.state != Wave::State::Done)
      places[{wave.location.address, wave.state}].push_back(std::to_string(&wave - waves_.data()));
  }
  std::string text;
  for (const auto& [place, waves] : places) {
    text += fmt::format("\n  {}, wave{} {} {} {}", name(), waves.size() > 1 ? "s" : "", join(waves),
                        place.second == Wave::State::AtBarrier ? "at a barrier before" : "at",
                        program_->describe(place.first));
  }
  return text;
}

}  // namespace lanewise::sim
