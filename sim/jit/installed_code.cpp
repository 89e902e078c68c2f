#include "sim/jit/installed_code.hpp"

#include <algorithm>

#include "sim/interpreter/bind.hpp"
#include "sim/machine/observer.hpp"

namespace lanewise::sim::jit {
namespace {

constexpr size_t kMostTimingEntries = size_t{1} << 20;

void end_call_out(const Step* /*step*/, u8* /*registers*/, Machine& /*machine*/) {}

}  // namespace

InstalledCode::InstalledCode(std::shared_ptr<const CompiledRegion> code, std::span<const memory::Window> allocations,
                             Interpreter& interpreter)
    : code_(std::move(code)), frame_(code_->window_offset(allocations.size())), call_outs_(code_->call_outs.size()) {
  const Region& region = code_->region;
  frame() = {.run_call_out = run_call_out, .owner = this};
  std::ranges::copy(allocations, reinterpret_cast<memory::Window*>(frame_.data() + code_->window_offset(0)));
  for (u32 index = 0; index < region.hot_blocks; ++index)
    blocks_.push_back(&interpreter.block_at(region.blocks[index].location));
  for (const SideExit& side_exit : code_->side_exits) {
    const BoundBlock& bound = *blocks_[side_exit.block];
    exits_.push_back({.step = &bound.steps[bound.first_steps[side_exit.op]],
                      .learns_scoreboard = side_exit.cause == SideExit::Cause::Scoreboard});
  }
  for (size_t index = 0; index < call_outs_.size(); ++index) {
    const CallOut& call_out = code_->call_outs[index];
    const Block& whole = region.blocks[call_out.block].block;
    BoundBlock& bound = call_outs_[index];
    bound.block = {.ops = {whole.ops.begin() + call_out.op, whole.ops.begin() + call_out.end}};
    const auto has_table = [](const Op& op) {
      return std::ranges::count(op.sources, Slot::Kind::LaneTable, &Slot::kind) != 0;
    };
    if (std::ranges::any_of(bound.block.ops, has_table)) bound.block.lane_tables = whole.lane_tables;
    bind(bound, region.context.layout, handlers_for(region.context.simd));
    bound.steps[bound.first_steps.back()].handler = end_call_out;
  }
  std::vector<std::pair<BoundBlock*, const Step*>> entrances;
  for (const u32 block : code_->entrances) {
    Entrance& entrance = entrances_.emplace_back(Entrance{.step = {.handler = enter}, .code = this, .block = block});
    entrances.emplace_back(blocks_[block], &entrance.step);
  }
  interpreter.redirect(entrances);
}

const TransitionCell* InstalledCode::row_for(const Scoreboard* state) {
  if (rows_.size() * blocks_.size() > kMostTimingEntries) return nullptr;
  std::vector<TransitionCell>& row =
      rows_.try_emplace(state->shared_from_this(), blocks_.size() + 1, TransitionCell{.row = nullptr}).first->second;
  row[0].state = state;
  return row.data();
}

void InstalledCode::learn_scoreboard(u32 side_exit, Machine& machine) {
  const u32 index = code_->side_exits[side_exit].block;
  const BoundBlock& bound = *blocks_[index];
  const ScoreboardCache::Transition& transition =
      machine.scoreboard_cache.follow(*machine.program, bound.location, bound.block, machine.scoreboard);
  // One that breaks a rule stays the interpreter's, which counts it each time.
  if (!transition.hits.empty()) return;
  rows_.at(machine.scoreboard->shared_from_this())[index + 1].row = row_for(transition.after);
}

void InstalledCode::hand_over_paths(Machine& machine) {
  Paths& paths = machine.wave->paths;
  for_each_lane(std::exchange(frame().parked, 0), [&](unsigned join_point) {
    paths.add_ready(blocks_[code_->join_points[join_point]]->location.address,
                    std::exchange(frame().parked_lanes[join_point], 0), frame().divided_at);
  });
  machine.rejoin_at = paths.rejoin_at();
}

void InstalledCode::fail() const { std::rethrow_exception(failure_); }

// The sanitizer looks for a signature before a function that is called, and compiled code has none.
[[clang::no_sanitize("function")]] void InstalledCode::enter(const Step* step, u8* registers, Machine& machine) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the step is the first member of one of entrances_
  Entrance& entrance = *const_cast<Entrance*>(reinterpret_cast<const Entrance*>(step));
  InstalledCode& self = *entrance.code;
  if (entrance.state != machine.scoreboard) [[unlikely]] {
    entrance.row = self.row_for(machine.scoreboard);
    entrance.state = entrance.row != nullptr ? machine.scoreboard : nullptr;
    step = self.blocks_[entrance.block]->steps.data();
    if (entrance.row == nullptr) [[clang::musttail]]
      return step->handler(step, registers, machine);
  }
  Frame& frame = self.frame();
  frame.scoreboard_row = entrance.row;
  frame.scratch = &machine.memory.scratch->window();
  const u32 side_exit = self.code_->run(registers, &machine, &frame, entrance.block);
  if (side_exit == CompiledRegion::kFailed) self.fail();
  machine.scoreboard = frame.scoreboard_row->state;
  if (frame.parked != 0) self.hand_over_paths(machine);
  ExitTarget& target = self.exits_[side_exit];
  ++target.count;
  if (target.learns_scoreboard) [[unlikely]]
    self.learn_scoreboard(side_exit, machine);
  [[clang::musttail]] return target.step->handler(target.step, registers, machine);
}

/// An exception cannot pass through compiled code.
bool InstalledCode::run_call_out(Frame& frame, u32 index, u8* registers, Machine& machine) {
  auto& self = *static_cast<InstalledCode*>(frame.owner);
  try {
    const Step* const steps = self.call_outs_[index].steps.data();
    steps->handler(steps, registers, machine);
    return true;
  } catch (...) {
    self.failure_ = std::current_exception();
    return false;
  }
}

u64 InstalledCode::collect() {
  for (u32 index = 0; index < blocks_.size(); ++index) {
    const u64 count = std::exchange(*reinterpret_cast<u64*>(frame_.data() + CompiledRegion::count_offset(index)), 0);
    blocks_[index]->executions += count;
    instructions_ += count * blocks_[index]->block.instructions;
  }
  u64 total = instructions_;
  for (size_t index = 0; index < exits_.size(); ++index) {
    const SideExit& side_exit = code_->side_exits[index];
    if (!side_exit.follows_failed_guard()) total += exits_[index].count * blocks_[side_exit.block]->block.instructions;
  }
  return total;
}

}  // namespace lanewise::sim::jit
