#include "sim/profile/trace.hpp"

#include <algorithm>
#include <unordered_map>

#include "sim/ir/block_builder.hpp"

namespace lanewise::sim {
namespace {

TracedValue value_of(const NamedRegister& named, u64 lanes, const WaveContext& context) {
  const Slot& slot = named.slot;
  TracedValue value{named.name,
                    slot.type == Type::Bool ? context.program->layout.wave_size : bits_of(slot.type),
                    {},
                    slot.varies_by_lane()};
  for_each_lane(value.varies_by_lane ? lanes : 1,
                [&](unsigned lane) { value.values.push_back(context.read(slot, lane) & low_bits(value.bits)); });
  return value;
}

class Tracer final : public Observer {
 public:
  explicit Tracer(const TraceOptions& options) : options_(options) {}

  void start(std::span<Wave> waves) override { waves_.assign(waves.size(), {}); }
  void access(const Op& /*op*/, const LaneAccesses& /*lanes*/, WaveContext& /*context*/) override {}
  void stopped(WaveContext& context) override { finish(context); }

  void failed(u64 address, WaveContext& context) override {
    const OfWave& own = waves_[context.wave->index];
    if (own.address != address) return finish(context);
    if (own.facts != nullptr && own.is_shown) options_.write(own.entry);
  }

  void event(const Op& op, WaveContext& context) override {
    if (op.effect != Effect::Issue) return;
    finish(context);
    const Program& program = *context.program;
    const Dim3 workgroup = position_in(context.launch->shape.grid, context.wave->workgroup);
    if (options_.workgroup.value_or(workgroup) != workgroup ||
        options_.wave.value_or(context.wave->index) != context.wave->index)
      return;
    const auto [known, is_new] = instructions_.try_emplace(op.address);
    if (is_new) known->second = {program.facts_of(op.address), program.locate(op.address)};
    const auto& [facts, code] = known->second;
    const u64 active = context.read(program.layout.active_lanes);
    OfWave& own = waves_[context.wave->index];
    own.entry = {workgroup, context.wave->index, code, active,
                 options_.lane ? active & (u64{1} << *options_.lane) : active};
    own.facts = &facts;
    own.address = op.address;
    own.is_shown = options_.write && facts.position >= options_.first && facts.position <= options_.last &&
                   (own.entry.lanes != 0 || !options_.lane);
    read(own, false, own.entry.reads, context);
    if (options_.stop_at == facts.position && (own.entry.lanes != 0 || !options_.lane)) stop(own, context);
  }

 private:
  struct OfWave {
    TraceEntry entry;
    const InstructionFacts* facts = nullptr;  ///< of the instruction that is running
    u64 address = 0;
    bool is_shown = false;
    /// In the order of their first use. PTX's registers share slots, so their values are kept.
    std::vector<TracedValue> used;
    std::unordered_map<std::string, size_t> numbers;
  };

  [[nodiscard]] u64 stopped_lanes(const WaveContext& context) const {
    return low_bits(context.program->layout.wave_size) & (options_.lane ? u64{1} << *options_.lane : ~u64{0});
  }

  void read(OfWave& own, bool results, std::vector<TracedValue>& values, const WaveContext& context) const {
    for (const NamedRegister& named : own.facts->registers) {
      if (named.is_result != results) continue;
      if (own.is_shown) values.push_back(value_of(named, own.entry.lanes, context));
      if (!options_.stop_at) continue;
      const size_t number = own.numbers.try_emplace(named.name, own.used.size()).first->second;
      own.used.resize(own.numbers.size());
      own.used[number] = value_of(named, stopped_lanes(context), context);
    }
  }

  void stop(OfWave& own, const WaveContext& context) const {
    own.entry.lanes = stopped_lanes(context);
    own.entry.reads = own.used;
    own.is_shown = false;
    options_.stop(own.entry);
  }

  /// An instruction's results are there when the wave's next starts.
  void finish(const WaveContext& context) {
    OfWave& own = waves_[context.wave->index];
    if (own.facts == nullptr) return;
    read(own, true, own.entry.writes, context);
    if (own.is_shown) options_.write(own.entry);
    own.facts = nullptr;
  }

  const TraceOptions& options_;
  std::unordered_map<u64, std::pair<InstructionFacts, CodePlace>> instructions_;
  std::vector<OfWave> waves_;
};

}  // namespace

std::unique_ptr<Observer> make_tracer(const TraceOptions& options) { return std::make_unique<Tracer>(options); }

void mark_instructions(Block& block) {
  std::vector<Op> ops;
  std::vector<BlockInstruction> parts;
  for_each_instruction(block, [&](u64 address, bool is_counted, std::span<const Op> own) {
    parts.push_back({address, static_cast<u32>(ops.size()), is_counted});
    if (is_counted) ops.push_back({.kind = Op::Kind::Event, .effect = Effect::Issue, .address = address});
    ops.insert(ops.end(), own.begin(), own.end());
  });
  block.ops = std::move(ops);
  block.parts = std::move(parts);
}

}  // namespace lanewise::sim
