// Work so far predicts the work ahead. Once that would repay compiling, the accesses are sampled for a while, and then
// the hot blocks are compiled. The same rule compiles again if new blocks get hot or assumptions often fail.
#include "sim/jit/tiering.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <chrono>

#include "base/parallel.hpp"

namespace lanewise::sim::jit {
namespace {

constexpr u64 kNever = ~u64{0};
constexpr u64 kReviewInstructions = 32'768;
constexpr u64 kLongestPreview = 1 << 18;
constexpr double kEagerness = 20;
constexpr u64 kMostEditions = 8;
/// LLVM's time grows faster than a function does.
constexpr size_t kMostOps = 12'000;
constexpr size_t kMostKernels = 256;

/// What the process knows from earlier launches.
struct Past {
  u64 instructions = 0;
  std::shared_ptr<const Code> code;
};

std::unordered_map<size_t, Past>& pasts() {
  static auto& known = *new std::unordered_map<size_t, Past>;  // freeing code while the process ends is of no use
  return known;
}

size_t key_of(const Program& program, const Block& first) {
  size_t key = boost::hash_value(program.resources.kernel);
  for (const Op& op : first.ops)
    boost::hash_combine(key, std::tuple{op.operation, op.result.index, op.sources[1].value});
  return key;
}

}  // namespace

Tiering::Tiering(const Program& program, Engine engine, HostSimd simd, unsigned threads, Shelf& shelf,
                 Interpreter& interpreter)
    : program_(program),
      setting_{program.layout,
               program.entry,
               simd,
               program.shape.shared_bytes,
               program.shape.scratch_bytes % 4 == 0,
               program.tracks_timing,
               program.has_lockstep_lanes,
               program.passes_registers},
      is_eager_(engine == Engine::Jit),
      threads_(threads),
      shelf_(shelf),
      interpreter_(interpreter),
      due_(is_eager_ ? 0 : kReviewInstructions) {
  if (engine == Engine::Interpret) due_ = kNever;
}

void Tiering::sample(BoundBlock& bound) {
  for (u32 index = 0; index < bound.block.ops.size(); ++index) {
    if (may_have_shape(bound.block.ops[index]))
      records_[&bound].samplers[index].arm(bound.steps[bound.first_steps[index]]);
  }
}

Tiering::Proposal Tiering::propose(u64 instructions, u64 workgroup) {
  const auto done = static_cast<double>(instructions);
  const auto workgroups = static_cast<double>(volume(program_.shape.grid));
  const auto reached = static_cast<double>(std::max<u64>(workgroup + 1, threads_));
  // Until a workgroup has ended, all that is known is that a long loop tends to go on.
  const double ahead =
      std::max((done * (workgroups - reached) / reached), workgroup < threads_ || is_eager_ ? done : 0) +
      (static_cast<double>(earlier_instructions_) / threads_);
  const double scale = ahead / static_cast<double>(std::max<u64>(instructions - instructions_before_, 1));
  Proposal proposal{.cost = kStartCost};
  if (ahead * kMostSaving < kStartCost && !is_eager_) return proposal;
  std::vector<std::pair<u64, BoundBlock*>> candidates;
  interpreter_.for_each_block([&](BoundBlock& bound) {
    if (bound.executions != 0) candidates.emplace_back(bound.executions, &bound);
  });
  std::ranges::sort(candidates, [](const auto& a, const auto& b) {
    return std::tie(b.first, a.second->location) < std::tie(a.first, b.second->location);
  });
  size_t ops = 0;
  for (const auto& [executions, bound] : candidates) {
    Record& record = records_[bound];
    if (record.costs.compiling == 0) record.costs = costs_of(bound->block, setting_);
    const Costs& costs = record.costs;
    const double saving = static_cast<double>(executions - record.executions_before) * scale * costs.saving;
    const bool is_unseen =
        std::ranges::any_of(record.samplers, [](const auto& entry) { return entry.second.is_waiting(); });
    const bool pays =
        (is_eager_ ? executions > record.executions_before : saving > costs.compiling) && !(has_sampled_ && is_unseen);
    if ((!record.is_compiled && !pays) || ops + bound->block.ops.size() > kMostOps) continue;
    ops += bound->block.ops.size();
    proposal.hot.push_back(bound);
    proposal.cost += costs.compiling;
    if (record.is_compiled) continue;
    proposal.unsampled.push_back(bound);
    proposal.saving += saving;
  }
  if (instructions_before_ == 0) return proposal;
  const Code& code = installed_.back().code();
  for (size_t index = 0; index < code.departures.size(); ++index) {
    const Departure& departure = code.departures[index];
    const u64 failures = installed_.back().departures(index);
    if (!departure.follows_failed_guard() || failures == 0) continue;
    BoundBlock& bound = interpreter_.block_at(code.region.blocks[departure.block].location);
    constexpr u64 kTolerated = 32;
    if (failures * kTolerated < bound.executions - records_[&bound].executions_before) continue;
    (departure.cause == Departure::Cause::Access ? proposal.unsampled : proposal.careless).push_back(&bound);
    proposal.saving += static_cast<double>(failures) * scale * records_[&bound].costs.saving;
  }
  return proposal;
}

void Tiering::publish(const std::function<std::shared_ptr<const Code>()>& make) {
  const std::scoped_lock lock(shelf_.mutex);
  if (shelf_.edition != edition_) return;
  ++shelf_.edition;
  const auto start = std::chrono::steady_clock::now();
  shelf_.code = make();
  shelf_.allocations.clear();
  for (const OpPlace& place : shelf_.code ? shelf_.code->windows : std::vector<OpPlace>{}) {
    const BoundBlock& bound = interpreter_.block_at(shelf_.code->region.blocks[place.block].location);
    shelf_.allocations.push_back(records_[&bound].samplers[place.op].shape.allocation);
  }
  shelf_.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Tiering::adopt() {
  const std::scoped_lock lock(shelf_.mutex);
  edition_ = shelf_.edition;
  if (!shelf_.code) return void(due_ = kNever);
  installed_.emplace_back(shelf_.code, shelf_.allocations, interpreter_);
  interpreter_.start_only_with(shelf_.code->needed_lines, program_.waves());
  interpreter_.for_each_block([&](BoundBlock& bound) { records_[&bound].executions_before = bound.executions; });
  const Region& region = shelf_.code->region;
  for (const RegionBlock& block : std::span(region.blocks).first(region.hot_blocks)) {
    Record& record = records_[&interpreter_.block_at(block.location)];
    record.is_compiled = true;
    record.is_careful = block.is_careful;
    // Another thread may have seen what this one has not. The allocations may be an earlier launch's.
    for (const auto& [op, shape] : block.shapes) {
      Shape& own = record.samplers[op].shape;
      if (own.state == Shape::State::Unseen && !recalled_) own = shape;
    }
  }
  recalled_.reset();
  has_sampled_ = false;
}

void Tiering::compile_hot(const Proposal& proposal) {
  for (const BoundBlock* bound : proposal.careless) records_[bound].is_careful = true;
  Region region{setting_};
  for (const BoundBlock* bound : proposal.hot) {
    const Record& record = records_[bound];
    RegionBlock& block = region.blocks.emplace_back(RegionBlock{bound->location, bound->block, record.is_careful});
    for (const auto& [op, sampler] : record.samplers) block.shapes[op] = sampler.shape;
  }
  std::ranges::sort(region.blocks, {}, &RegionBlock::location);
  publish([&] {
    complete(region, program_);
    return compile(std::move(region));
  });
}

/// A lone workgroup gives no chance to learn, so all that it can reach is compiled, assuming nothing.
void Tiering::compile_all() {
  publish([&] {
    Region region{setting_, {{program_.entry, program_.lower(program_.entry)}}};
    complete(region, program_);
    size_t ops = 0;
    for (region.hot_blocks = 0; region.hot_blocks < region.blocks.size() && ops < kMostOps; ++region.hot_blocks) {
      RegionBlock& block = region.blocks[region.hot_blocks];
      block.is_careful = true;
      ops += block.block.ops.size();
    }
    return compile(std::move(region));
  });
  edition_ = shelf_.edition;
  if (shelf_.code) installed_.emplace_back(shelf_.code, shelf_.allocations, interpreter_);
}

void Tiering::recall() {
  key_ = key_of(program_, interpreter_.block_at(program_.entry).block);
  {
    const std::scoped_lock lock(process_mutex());
    const auto found = pasts().find(*key_);
    if (found == pasts().end()) return;
    earlier_instructions_ = found->second.instructions;
    recalled_ = found->second.code;
  }
  if (recalled_ && (recalled_->region.setting != setting_ || !matches(recalled_->region, program_))) recalled_.reset();
}

void Tiering::start_sampling(const Proposal& proposal) {
  has_sampled_ = true;
  for (BoundBlock* bound : proposal.unsampled) sample(*bound);
  if (instructions_before_ != 0) return;
  interpreter_.for_each_block([this](BoundBlock& bound) { sample(bound); });
  interpreter_.on_bound = [this](BoundBlock& bound) { sample(bound); };
}

void Tiering::consider(u64 instructions, u64 workgroup) {
  const Proposal proposal = propose(instructions, workgroup);
  const bool is_wanted = recalled_ || (is_eager_ && instructions_before_ == 0);
  if (!is_wanted && proposal.saving * (is_eager_ ? kEagerness : 1) <= proposal.cost) return;
  if (!has_sampled_) return start_sampling(proposal);
  if (recalled_) return publish([&] { return recalled_; });
  if (!proposal.hot.empty()) compile_hot(proposal);
}

void Tiering::review(u64 instructions, u64 workgroup) {
  if (instructions == 0 && shelf_.edition == edition_) {
    const bool is_alone = volume(program_.shape.grid) == 1;
    is_alone ? compile_all() : start_sampling({});
    due_ = is_alone ? kReviewInstructions : 1;
    first_workgroup_ = workgroup;
    return;
  }
  // When asked to compile, it does so as soon as a workgroup has shown what runs.
  if (due_ == 1 && workgroup == first_workgroup_ && instructions < kLongestPreview && shelf_.edition == edition_)
    return;
  for (InstalledCode& code : installed_) code.collect();
  due_ = instructions + std::max(kReviewInstructions, instructions / 8);
  if (instructions_before_ == 0 && !installed_.empty()) interpreter_.set_detours({});
  if (!key_) recall();
  if (shelf_.edition == edition_ && edition_ < kMostEditions) consider(instructions, workgroup);

  if (shelf_.edition == edition_) return;
  adopt();
  if (due_ != kNever) instructions_before_ = std::max<u64>(instructions, 1);
}

u64 Tiering::finish(u64 instructions) {
  u64 compiled = 0;
  for (InstalledCode& code : installed_) compiled += code.collect();
  if (!key_) return compiled;
  const std::scoped_lock lock(process_mutex());
  if (pasts().size() >= kMostKernels && !pasts().contains(*key_)) pasts().erase(pasts().begin());
  Past& past = pasts()[*key_];
  past.instructions += instructions;
  if (instructions_before_ == 0) return compiled;
  // Only what has run since the code was made speaks for making it again.
  if (past.code.get() != &installed_.back().code()) past.instructions = 0;
  past.code = installed_.back().shared_code();
  return compiled;
}

}  // namespace lanewise::sim::jit
