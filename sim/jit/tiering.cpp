// Work so far predicts the work ahead. Once that would repay compiling, the accesses are sampled for a while, and then
// the hot blocks are compiled. The same rule compiles again if new blocks get hot or assumptions often fail.
#include "sim/jit/tiering.hpp"

#include <algorithm>
#include <chrono>

namespace lanewise::sim::jit {
namespace {

constexpr u64 kReviewInstructions = 32'768;
constexpr u64 kLongestPreview = 1 << 18;
constexpr double kEagerness = 20;
constexpr u64 kMostVersions = 8;
/// LLVM's time grows faster than a function does.
constexpr size_t kMostOps = 12'000;
/// A side exit that is taken in fewer than one in this many executions of its block is left as it is.
constexpr u64 kTolerated = 32;

}  // namespace

Tiering::Tiering(const Launch& launch, Engine engine, HostSimd simd, unsigned threads, SharedCode& shared,
                 Interpreter& interpreter)
    : launch_(launch),
      context_{.layout = launch.program.layout,
               .entry = launch.program.entry,
               .simd = simd,
               .tracks_scoreboard = launch.program.tracks_scoreboard,
               .has_lockstep_lanes = launch.program.has_lockstep_lanes(),
               .passes_registers = launch.program.key.passes_registers},
      is_eager_(engine == Engine::Jit),
      threads_(threads),
      shared_(shared),
      interpreter_(interpreter) {
  // Compiled code needs AVX2.
  if (engine == Engine::Interpret || simd == HostSimd::Portable) return;
  state_ = is_eager_ ? State::Starting : State::Counting;
  review_at_ = is_eager_ ? 0 : kReviewInstructions;
  const std::scoped_lock lock(shared_.mutex);
  earlier_instructions_ = shared_.history.instructions;
  recalled_ = shared_.history.hot;
}

void Tiering::sample(BoundBlock& bound) {
  for (u32 index = 0; index < bound.block.ops.size(); ++index) {
    if (may_have_pattern(bound.block.ops[index]))
      records_[&bound].samplers[index].arm(bound.steps[bound.first_steps[index]]);
  }
}

double Tiering::instructions_ahead(u64 instructions, u64 workgroup) const {
  const auto done = static_cast<double>(instructions);
  const auto workgroups = static_cast<double>(volume(launch_.shape.grid));
  const auto reached = static_cast<double>(std::max<u64>(workgroup + 1, threads_));
  // Until a workgroup has ended, all that is known is that a long loop tends to go on.
  return std::max((done * (workgroups - reached) / reached), workgroup < threads_ || is_eager_ ? done : 0) +
         (static_cast<double>(earlier_instructions_) / threads_);
}

Tiering::Proposal Tiering::propose(u64 instructions, u64 workgroup) {
  const double ahead = instructions_ahead(instructions, workgroup);
  // Each execution since the last compilation stands for this many to come.
  const double scale = ahead / static_cast<double>(std::max<u64>(instructions - installed_at_.value_or(0), 1));
  Proposal proposal{.cost = kStartCost};
  if (ahead * kMostSaving < kStartCost && !is_eager_) return proposal;
  std::vector<std::pair<u64, BoundBlock*>> candidates;
  interpreter_.for_each_block([&](BoundBlock& bound) {
    if (bound.executions != 0) candidates.emplace_back(bound.executions, &bound);
  });
  std::ranges::sort(candidates, [](const auto& a, const auto& b) {
    return std::tie(b.first, a.second->location) < std::tie(a.first, b.second->location);
  });
  const bool has_sampled = state_ == State::Sampling;
  size_t ops = 0;
  for (const auto& [executions, bound] : candidates) {
    Record& record = records_[bound];
    if (record.costs.compiling == 0) record.costs = costs_of(bound->block, context_);
    const Costs& costs = record.costs;
    const double saving = static_cast<double>(executions - record.executions_before) * scale * costs.saving;
    const bool is_unseen = has_sampled && std::ranges::any_of(record.samplers, [](const auto& entry) {
                             return entry.second.is_waiting();
                           });
    const bool pays = (is_eager_ ? executions > record.executions_before : saving > costs.compiling) && !is_unseen;
    if ((!record.is_compiled && !pays) || ops + bound->block.ops.size() > kMostOps) continue;
    ops += bound->block.ops.size();
    proposal.hot.push_back(bound);
    proposal.cost += costs.compiling;
    if (record.is_compiled) continue;
    proposal.unsampled.push_back(bound);
    proposal.saving += saving;
  }
  if (installed_at_) add_failing_blocks(proposal, scale);
  return proposal;
}

void Tiering::add_failing_blocks(Proposal& proposal, double scale) {
  const CompiledRegion& code = installed_.back().code();
  for (size_t index = 0; index < code.side_exits.size(); ++index) {
    const SideExit& side_exit = code.side_exits[index];
    const u64 failures = installed_.back().side_exits(index);
    if (!side_exit.follows_failed_guard() || failures == 0) continue;
    BoundBlock& bound = interpreter_.block_at(code.region.blocks[side_exit.block].location);
    if (failures * kTolerated < bound.executions - records_[&bound].executions_before) continue;
    (side_exit.cause == SideExit::Cause::Access ? proposal.unsampled : proposal.misspeculated).push_back(&bound);
    proposal.saving += static_cast<double>(failures) * scale * records_[&bound].costs.saving;
  }
}

std::shared_ptr<const CompiledRegion> Tiering::timed_compile(Region region) {
  const auto start = std::chrono::steady_clock::now();
  std::shared_ptr<const CompiledRegion> code = compile(std::move(region));
  shared_.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  ++shared_.compilations;
  return code;
}

void Tiering::publish(const std::function<std::shared_ptr<const CompiledRegion>()>& make) {
  const std::scoped_lock lock(shared_.mutex);
  if (is_outdated()) return;
  ++shared_.version;
  shared_.code = make();
  shared_.allocations.clear();
  if (!shared_.code) return;
  for (const OpPlace& place : shared_.code->windows) {
    const BoundBlock& bound = interpreter_.block_at(shared_.code->region.blocks[place.block].location);
    shared_.allocations.push_back(records_[&bound].samplers[place.op].pattern.allocation);
  }
}

void Tiering::install(u64 instructions) {
  const std::scoped_lock lock(shared_.mutex);
  version_ = shared_.version;
  if (!shared_.code) {
    state_ = State::Off;
    review_at_ = ~u64{0};
    return;
  }
  state_ = State::Counting;
  installed_at_ = instructions;
  installed_.emplace_back(shared_.code, shared_.allocations, interpreter_);
  interpreter_.start_only_with(shared_.code->needed_lines, launch_.waves());
  interpreter_.for_each_block([&](BoundBlock& bound) { records_[&bound].executions_before = bound.executions; });
  const Region& region = shared_.code->region;
  for (const RegionBlock& block : std::span(region.blocks).first(region.hot_blocks)) {
    Record& record = records_[&interpreter_.block_at(block.location)];
    record.is_compiled = true;
    record.avoids_speculation = block.avoids_speculation;
    // Another thread may have seen what this one has not. The allocations may be an earlier launch's.
    for (const auto& [op, pattern] : block.patterns) {
      AccessPattern& own = record.samplers[op].pattern;
      if (own.state == AccessPattern::State::Unseen && !recalled_) own = pattern;
    }
  }
  recalled_.reset();
}

void Tiering::compile_hot(const Proposal& proposal) {
  for (const BoundBlock* bound : proposal.misspeculated) records_[bound].avoids_speculation = true;
  Region region{context_};
  for (const BoundBlock* bound : proposal.hot) {
    const Record& record = records_[bound];
    RegionBlock& block =
        region.blocks.emplace_back(RegionBlock{bound->location, bound->block, record.avoids_speculation});
    for (const auto& [op, sampler] : record.samplers) block.patterns[op] = sampler.pattern;
  }
  std::ranges::sort(region.blocks, {}, &RegionBlock::location);
  publish([&] {
    complete(region, launch_.program);
    return timed_compile(std::move(region));
  });
}

/// A lone workgroup gives no chance to learn, so all that it can reach is compiled, assuming nothing.
void Tiering::compile_all() {
  const Program& program = launch_.program;
  std::shared_ptr<const CompiledRegion>& whole = shared_.history.whole;
  if (!whole) {
    Region region{context_, {{program.entry, program.lower(program.entry)}}};
    complete(region, program);
    size_t ops = 0;
    for (region.hot_blocks = 0; region.hot_blocks < region.blocks.size() && ops < kMostOps; ++region.hot_blocks) {
      RegionBlock& block = region.blocks[region.hot_blocks];
      block.avoids_speculation = true;
      ops += block.block.ops.size();
    }
    whole = timed_compile(std::move(region));
  }
  if (whole) installed_.emplace_back(whole, std::span<const memory::Window>(), interpreter_);
}

void Tiering::start_sampling(const Proposal& proposal) {
  state_ = State::Sampling;
  for (BoundBlock* bound : proposal.unsampled) sample(*bound);
  if (installed_at_) return;
  interpreter_.for_each_block([this](BoundBlock& bound) { sample(bound); });
  interpreter_.on_bound = [this](BoundBlock& bound) { sample(bound); };
}

void Tiering::consider(u64 instructions, u64 workgroup) {
  const Proposal proposal = propose(instructions, workgroup);
  const bool is_wanted = recalled_ || (is_eager_ && !installed_at_);
  if (!is_wanted && proposal.saving * (is_eager_ ? kEagerness : 1) <= proposal.cost) return;
  if (state_ != State::Sampling) return start_sampling(proposal);
  if (recalled_) return publish([&] { return recalled_; });
  if (!proposal.hot.empty()) compile_hot(proposal);
}

void Tiering::start_eagerly(u64 workgroup) {
  if (volume(launch_.shape.grid) == 1) {
    compile_all();
    state_ = State::Counting;
    review_at_ = kReviewInstructions;
    return;
  }
  start_sampling({});
  state_ = State::Previewing;
  first_workgroup_ = workgroup;
}

void Tiering::review(u64 instructions, u64 workgroup) {
  if (state_ == State::Starting && !is_outdated()) return start_eagerly(workgroup);
  if (state_ == State::Previewing) {
    if (workgroup == first_workgroup_ && instructions < kLongestPreview && !is_outdated()) return;
    state_ = State::Sampling;
  }
  for (InstalledCode& code : installed_) code.collect();
  review_at_ = instructions + std::max(kReviewInstructions, instructions / 8);
  // Code that assumes nothing makes way, since only the interpreter can sample.
  if (!installed_at_ && !installed_.empty()) interpreter_.redirect({});
  if (!is_outdated() && version_ < kMostVersions) consider(instructions, workgroup);
  if (is_outdated()) install(instructions);
}

u64 Tiering::finish(u64 instructions) {
  u64 compiled = 0;
  for (InstalledCode& code : installed_) compiled += code.collect();
  if (state_ == State::Off) return compiled;
  const std::scoped_lock lock(shared_.mutex);
  History& history = shared_.history;
  if (instructions >= kReviewInstructions) history.instructions += instructions;
  if (installed_at_ && history.hot != installed_.back().shared_code()) {
    history.hot = installed_.back().shared_code();
    history.instructions = 0;
  }
  return compiled;
}

}  // namespace lanewise::sim::jit
