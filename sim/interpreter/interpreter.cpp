#include "sim/interpreter/interpreter.hpp"

#include <algorithm>
#include <cstring>

#include "sim/interpreter/bind.hpp"

namespace lanewise::sim {

Error WaveError::explained(const Program& program, std::string_view who) const {
  return {error.status(),
          fmt::format("{} at {}\n  {}{} {}", error.status() == Status::Fault ? "fault" : "stopped",
                      program.describe(address), who, lane ? fmt::format(", lane {}", *lane) : "", error.what())};
}

Interpreter::Interpreter(Launch& launch, const memory::GlobalMemory& global, Turn& turn, HostSimd simd,
                         const memory::Junk& junk, BoundCode known)
    : machine_(launch, global, turn), handlers_(&handlers_for(simd)), junk_(&junk), blocks_(std::move(known.blocks)) {
  machine_.scoreboard_cache = std::move(known.scoreboard);
  nothing_pending_ = machine_.scoreboard_cache.intern({});
}

BoundCode Interpreter::take_code() {
  for_each_block([](BoundBlock& bound) {
    bound.executions = 0;
    for (Site& site : bound.sites) site.last = {};
  });
  return {std::move(blocks_), std::move(machine_.scoreboard_cache)};
}

/// Code whose loads depend on many branches can have any number of states.
void Interpreter::forget_scoreboard() {
  machine_.scoreboard_cache.clear();
  nothing_pending_ = machine_.scoreboard_cache.intern({});
  for (const auto& [location, bound] : blocks_) bound->scoreboard_before = nullptr;
}

BoundBlock& Interpreter::block_at(const Location& location) {
  std::unique_ptr<BoundBlock>& bound = blocks_[location];
  if (!bound) {
    bound = std::make_unique<BoundBlock>();
    bound->location = location;
    bound->block = machine_.program->lower(location);
    if (instrument) instrument(bound->block);
    bind(*bound, machine_.program->layout, *handlers_, {observed, machine_.program->tracks_scoreboard});
    if (on_bound) on_bound(*bound);
  }
  return *bound;
}

const Step* Interpreter::steps_at(const Location& location) {
  const BoundBlock& bound = block_at(location);
  return bound.redirection != nullptr ? bound.redirection : bound.steps.data();
}

void Interpreter::for_each_block(const std::function<void(BoundBlock&)>& visit) const {
  for (const auto& [location, bound] : blocks_) {
    if (bound) visit(*bound);
  }
}

void Interpreter::redirect(std::span<const std::pair<BoundBlock*, const Step*>> redirections) {
  for_each_block([](BoundBlock& bound) { bound.redirection = nullptr; });
  for (const auto& [bound, step] : redirections) bound->redirection = step;
  const auto relink = [&](Edge& edge) { edge.steps = edge.steps != nullptr ? steps_at(edge.location) : nullptr; };
  for_each_block([&](BoundBlock& bound) { std::ranges::for_each(bound.edges, relink); });
  relink(entry_);
}

void Interpreter::start_only_with(std::vector<u32> lines, unsigned waves) {
  needed_lines_ = std::move(lines);
  first_values_.resize(needed_lines_.size() * waves);
  const memory::HostBytes registers(machine_.program->layout.bytes());
  Line* line = first_values_.data();
  for (unsigned wave = 0; wave < waves; ++wave) {
    machine_.launch->start_wave(registers.data(), wave, *junk_);
    for (const u32 offset : needed_lines_) std::memcpy(line++, registers.data() + offset, sizeof(Line));
  }
}

void Interpreter::start(Wave& wave, const Dim3& group) {
  const Program& program = *machine_.program;
  if (entry_.steps == nullptr || entry_.location != program.entry) entry_ = {steps_at(program.entry), program.entry};
  u8* const registers = wave.registers.data();
  if (needed_lines_.empty()) {
    machine_.launch->start_wave(registers, wave.index, *junk_);
  } else {
    handlers_->copy_lines(&first_values_[wave.index * needed_lines_.size()], needed_lines_.data(), needed_lines_.size(),
                          registers);
  }
  for (unsigned axis = 0; axis < group.size(); ++axis) {
    if (const std::optional<u16> index = program.position_registers[axis])
      std::memcpy(registers + (size_t{4} * *index), &group[axis], 4);
  }
  prepare_registers(registers, program.layout);
  wave.scratch.reset(machine_.launch->shape.scratch_bytes, program.layout.wave_size, *junk_);
  wave.location = program.entry;
  wave.code = entry_.steps;
  wave.state = Wave::State::Ready;
  wave.instructions = 0;
  wave.polls.reset();
  wave.paths.reset();
  wave.scoreboard.reset();
}

bool Interpreter::follow_paths(Wave& wave, Poll poll) {
  BoundBlock& left = *machine_.left_block;
  const Exit& exit = left.block.exit;
  Paths::Choice choice;
  try {
    choice = wave.paths.follow(exit, machine_, poll != Poll::Nothing);
  } catch (const Error& error) {
    throw WaveError{error, exit.address, {}};
  }
  if (choice.lanes == 0) {
    wave.state = Wave::State::Done;
    return false;
  }
  const RegisterLayout& layout = machine_.program->layout;
  machine_.write(layout.active_lanes, choice.lanes);
  if (choice.released != 0) machine_.write(layout.released_lanes, choice.released);
  machine_.rejoin_at = wave.paths.rejoin_at();
  wave.location = {.address = choice.address};
  // A Scatter has no edges of its own, so it can remember where it went last.
  if (exit.kind == Exit::Kind::Scatter && left.edges[0].location != wave.location)
    left.edges[0] = {.location = wave.location};
  Edge other;
  const auto own = std::ranges::find(left.edges, wave.location, &Edge::location);
  Edge& edge = own != left.edges.end() ? *own : other;
  if (edge.steps == nullptr) edge.steps = steps_at(wave.location);
  wave.code = edge.steps;
  if (choice.at_barrier) wave.state = Wave::State::AtBarrier;
  if (choice.idle || choice.at_barrier) {
    machine_.activity.polled = machine_.activity.polled || poll == Poll::Global;
    return false;
  }
  // One path's spinning does not end the warp's slice while another has work.
  machine_.yield_at = slice_end_;
  return machine_.instructions < slice_end_;
}

bool Interpreter::follow_exit(Wave& wave) {
  const Exit& exit = machine_.left_block->block.exit;
  Edge& edge = *machine_.left_by;
  const Poll poll = std::exchange(wave.poll, Poll::Nothing);
  const bool switches =
      exit.kind != Exit::Kind::Jump && exit.kind != Exit::Kind::Stop && machine_.rejoin_at != Paths::kAlone;
  if (exit.divides_warp() || switches) return follow_paths(wave, poll);
  machine_.activity.polled = machine_.activity.polled || poll == Poll::Global;
  switch (exit.kind) {
    case Exit::Kind::End: wave.state = Wave::State::Done; return false;
    case Exit::Kind::Stop: throw WaveError{*exit.error, exit.address, {}};
    case Exit::Kind::Barrier: wave.state = Wave::State::AtBarrier; break;
    case Exit::Kind::Computed: {
      const Location target{.address = machine_.read(exit.operand),
                            .mode = static_cast<u32>(machine_.read(machine_.program->layout.mode))};
      if (target != edge.location) edge = {.location = target};
      const memory::Allocation* code = edge.steps == nullptr ? machine_.memory.global->find(target.address) : nullptr;
      if (edge.steps == nullptr && (code == nullptr || code->permission != memory::Permission::Execute)) {
        const std::string place =
            code != nullptr ? code->name + ", which is not code" : machine_.memory.global->explain(target.address);
        throw WaveError{fault("jumps to {}", place), exit.address, {}};
      }
      break;
    }
    default: break;
  }
  if (edge.steps == nullptr) edge.steps = steps_at(edge.location);
  wave.location = edge.location;
  wave.code = edge.steps;
  return exit.kind != Exit::Kind::Barrier && exit.kind != Exit::Kind::Yield &&
         machine_.instructions < machine_.yield_at;
}

bool Interpreter::stops_plainly(Wave& wave) const {
  const Exit::Kind kind = machine_.left_block->block.exit.kind;
  const Edge& edge = *machine_.left_by;
  const bool waits = kind == Exit::Kind::Barrier && edge.steps != nullptr;
  if ((!waits && kind != Exit::Kind::End) || wave.poll != Poll::Nothing || machine_.rejoin_at != Paths::kAlone)
    return false;
  wave.state = waits ? Wave::State::AtBarrier : Wave::State::Done;
  wave.location = edge.location;
  wave.code = edge.steps;
  return true;
}

bool Interpreter::run(Wave& wave, u64 slice) {
  machine_.wave = &wave;
  machine_.memory.scratch = &wave.scratch;
  machine_.instructions = wave.instructions;
  machine_.yield_at = slice_end_ = wave.instructions + slice;
  machine_.rejoin_at = wave.paths.rejoin_at();
  if (machine_.scoreboard_cache.is_full()) forget_scoreboard();
  machine_.scoreboard = wave.scoreboard ? wave.scoreboard.get() : nothing_pending_;
  if (wave.code == nullptr) wave.code = steps_at(wave.location);
  try {
    do {
      const auto* steps = static_cast<const Step*>(wave.code);
      steps->handler(steps, wave.registers.data(), machine_);
      wave.instructions = machine_.instructions;
    } while (!stops_plainly(wave) && follow_exit(wave));
  } catch (const LaneFault& lane_fault) {
    wave.instructions = machine_.instructions;
    throw WaveError{lane_fault, machine_.risky_op->address, lane_fault.lane};
  } catch (const Error& error) {
    wave.instructions = machine_.instructions;
    throw WaveError{error, machine_.risky_op->address, {}};
  }
  if (wave.state != Wave::State::Done && machine_.scoreboard != wave.scoreboard.get())
    wave.scoreboard = machine_.scoreboard == nothing_pending_ ? nullptr : machine_.scoreboard->shared_from_this();
  return wave.state == Wave::State::Ready && machine_.yield_at != 0 && wave.instructions >= machine_.yield_at;
}

void Interpreter::count_executed(std::map<u64, u64>& counts) const {
  for (const auto& [location, bound] : blocks_) {
    if (!bound || bound->executions == 0) continue;
    for (const BlockInstruction& part : bound->block.parts) {
      if (part.is_counted) counts[part.address] += bound->executions;
    }
  }
}

void Interpreter::count_inexact(std::map<Inexact, u64>& counts) const {
  for (const auto& [location, bound] : blocks_) {
    if (!bound || bound->executions == 0) continue;
    for (const Inexact& instruction : bound->block.inexact) counts[instruction] += bound->executions;
  }
}

}  // namespace lanewise::sim
