#include "sim/jit/installed_code.hpp"

#include <algorithm>

#include "sim/interpreter/bind.hpp"
#include "sim/machine/observer.hpp"

namespace lanewise::sim::jit {
namespace {

constexpr size_t kMostTimingEntries = size_t{1} << 20;

void end_fragment(const Step* /*step*/, u8* /*registers*/, Machine& /*machine*/) {}

}  // namespace

InstalledCode::InstalledCode(std::shared_ptr<const Code> code, std::span<const memory::Window> allocations,
                             Interpreter& interpreter)
    : code_(std::move(code)), frame_(code_->window_offset(allocations.size())), fragments_(code_->fragments.size()) {
  const Region& region = code_->region;
  frame() = {.run_fragment = run_fragment, .owner = this};
  std::ranges::copy(allocations, reinterpret_cast<memory::Window*>(frame_.data() + code_->window_offset(0)));
  for (u32 index = 0; index < region.hot_blocks; ++index)
    blocks_.push_back(&interpreter.block_at(region.blocks[index].location));
  for (const Departure& departure : code_->departures) {
    const BoundBlock& bound = *blocks_[departure.block];
    exits_.push_back({.step = &bound.steps[bound.first_steps[departure.op]],
                      .learns_timing = departure.cause == Departure::Cause::Timing});
  }
  for (size_t index = 0; index < fragments_.size(); ++index) {
    const Fragment& fragment = code_->fragments[index];
    const Block& whole = region.blocks[fragment.block].block;
    BoundBlock& bound = fragments_[index];
    bound.block = {.ops = {whole.ops.begin() + fragment.op, whole.ops.begin() + fragment.end}};
    const auto has_table = [](const Op& op) {
      return std::ranges::count(op.sources, Slot::Kind::LaneTable, &Slot::kind) != 0;
    };
    if (std::ranges::any_of(bound.block.ops, has_table)) bound.block.lane_tables = whole.lane_tables;
    bind(bound, region.setting.layout, handlers_for(region.setting.simd));
    bound.steps[bound.first_steps.back()].handler = end_fragment;
  }
  std::vector<std::pair<BoundBlock*, const Step*>> detours;
  for (const u32 block : code_->entrances) {
    Entrance& entrance = entrances_.emplace_back(Entrance{.step = {.handler = enter}, .code = this, .block = block});
    detours.emplace_back(blocks_[block], &entrance.step);
  }
  interpreter.set_detours(detours);
}

const void* const* InstalledCode::row_for(const TimingState* state) {
  if (rows_.size() * blocks_.size() > kMostTimingEntries) return nullptr;
  std::vector<const void*>& row = rows_.try_emplace(state->shared_from_this(), blocks_.size() + 1).first->second;
  row[0] = state;
  return &row[1];
}

void InstalledCode::learn_timing(u32 departure, Machine& machine) {
  const u32 index = code_->departures[departure].block;
  const BoundBlock& bound = *blocks_[index];
  const TimingCache::Transition& transition =
      machine.timing_cache.follow(*machine.program, bound.location, bound.block, machine.timing);
  // One that breaks a rule stays the interpreter's, which counts it each time.
  if (!transition.hits.empty()) return;
  rows_.at(machine.timing->shared_from_this())[index + 1] = static_cast<const void*>(row_for(transition.after));
}

void InstalledCode::hand_over_paths(Machine& machine) {
  Paths& paths = machine.wave->paths;
  for_each_lane(std::exchange(frame().parked, 0), [&](unsigned station) {
    paths.add_ready(blocks_[code_->stations[station]]->location.address,
                    std::exchange(frame().parked_lanes[station], 0), frame().divided_at);
  });
  machine.rejoin_at = paths.rejoin_at();
}

void InstalledCode::fail() const { std::rethrow_exception(failure_); }

void InstalledCode::enter(const Step* step, u8* registers, Machine& machine) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the step is the first member of one of entrances_
  Entrance& entrance = *const_cast<Entrance*>(reinterpret_cast<const Entrance*>(step));
  InstalledCode& self = *entrance.code;
  if (entrance.state != machine.timing) [[unlikely]] {
    entrance.row = self.row_for(machine.timing);
    entrance.state = entrance.row != nullptr ? machine.timing : nullptr;
    step = self.blocks_[entrance.block]->steps.data();
    if (entrance.row == nullptr) [[clang::musttail]]
      return step->handler(step, registers, machine);
  }
  Frame& frame = self.frame();
  frame.timing_row = entrance.row;
  frame.scratch = &machine.memory.scratch->window();
  const u32 departure = self.code_->run(registers, &machine, &frame, entrance.block);
  if (departure == Code::kFailed) self.fail();
  machine.timing = static_cast<const TimingState*>(frame.timing_row[-1]);
  if (frame.parked != 0) self.hand_over_paths(machine);
  Way& way = self.exits_[departure];
  ++way.count;
  if (way.learns_timing) [[unlikely]]
    self.learn_timing(departure, machine);
  [[clang::musttail]] return way.step->handler(way.step, registers, machine);
}

/// An exception cannot pass through compiled code.
bool InstalledCode::run_fragment(Frame& frame, u32 index, u8* registers, Machine& machine) {
  auto& self = *static_cast<InstalledCode*>(frame.owner);
  try {
    const Step* const steps = self.fragments_[index].steps.data();
    steps->handler(steps, registers, machine);
    return true;
  } catch (...) {
    self.failure_ = std::current_exception();
    return false;
  }
}

u64 InstalledCode::collect() {
  for (u32 index = 0; index < blocks_.size(); ++index) {
    const u64 count = std::exchange(*reinterpret_cast<u64*>(frame_.data() + Code::count_offset(index)), 0);
    blocks_[index]->executions += count;
    instructions_ += count * blocks_[index]->block.instructions;
  }
  u64 total = instructions_;
  for (size_t index = 0; index < exits_.size(); ++index) {
    const Departure& departure = code_->departures[index];
    if (!departure.follows_failed_guard()) total += exits_[index].count * blocks_[departure.block]->block.instructions;
  }
  return total;
}

}  // namespace lanewise::sim::jit
