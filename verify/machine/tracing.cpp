#include "verify/machine/tracing.hpp"

#include "sim/ir/operands.hpp"
#include "sim/machine/observer.hpp"

namespace lanewise::verify {
namespace {

using sim::Op;
using sim::Slot;
using sim::WaveContext;

constexpr size_t kMostRecorded = 100'000;
constexpr size_t kMostShown = 12;

u64 first_thread(const WaveContext& context) {
  return (context.wave->workgroup * sim::volume(context.launch->shape.block)) +
         (u64{context.wave->index} * context.program->layout.wave_size);
}

class ValueRecorder final : public sim::Observer {
 public:
  explicit ValueRecorder(std::vector<std::vector<u64>>& seen) : seen_(seen) {}

  void start(std::span<sim::Wave> /*waves*/) override {}

  void access(const Op& op, const sim::LaneAccesses& /*lanes*/, WaveContext& context) override {
    if (op.kind != Op::Kind::Store) return;
    for (unsigned word = 0; 4 * word < op.access.bytes; ++word) {
      record(op.sources[2].word(word), context);
      if (word % 2 == 1) record(op.sources[2].word(word - 1, Type::U64), context);
    }
  }

  void compute(const Op& op, WaveContext& context) override {
    for (const Slot& source : op.sources) {
      if (source.type != Type::Bool && (source.is_register() || source.is_constant())) record(source, context);
    }
  }

 private:
  void record(const Slot& slot, const WaveContext& context) {
    const sim::LaneValues values(context, slot);
    sim::for_each_lane(context.read(context.program->layout.active_lanes), [&](unsigned lane) {
      const u64 thread = first_thread(context) + lane;
      if (thread >= seen_.size() || seen_[thread].size() > kMostRecorded) return;
      seen_[thread].push_back(values[lane]);
      if (bits_of(element_of(slot.type)) == 16 || slot.type == Type::U32)
        seen_[thread].insert(seen_[thread].end(), {values[lane] & 0xffff, values[lane] >> 16});
    });
  }

  std::vector<std::vector<u64>>& seen_;
};

/// A register, or a word of memory.
using Cell = std::pair<unsigned, u64>;
constexpr unsigned kFirstMemoryKind = 8;

struct ExecutedOp {
  u64 address = 0;
  std::vector<Cell> reads;
  std::vector<Cell> writes;
  bool overwrites = true;
};

struct History {
  std::vector<ExecutedOp> ops;
  std::map<u64, std::string> texts;
};

void add_registers(std::vector<Cell>& cells, const Slot& slot, unsigned registers) {
  if (!slot.is_register()) return;
  for (unsigned word = 0; word < registers; ++word)
    cells.emplace_back(static_cast<unsigned>(slot.kind), slot.index + word);
}

/// Records what one thread does, for a backward slice from one of its outputs.
class OpRecorder final : public sim::Observer {
 public:
  OpRecorder(History& history, u64 thread) : history_(history), thread_(thread) {}

  void start(std::span<sim::Wave> /*waves*/) override {}

  void access(const Op& op, const sim::LaneAccesses& lanes, WaveContext& context) override {
    ExecutedOp* const executed = add(op, context);
    if (executed == nullptr) return;
    const auto lane = static_cast<unsigned>(op.kind == Op::Kind::LoadOnce ? 0 : thread_ - first_thread(context));
    const unsigned kind = kFirstMemoryKind + (bit(lanes.shared, lane) ? 1 : bit(lanes.scratch, lane) ? 2 : 0);
    const bool loads = op.kind == Op::Kind::Load || op.kind == Op::Kind::LoadOnce;
    // How an address was found is seldom the point.
    executed->reads.clear();
    add_registers(executed->reads, op.sources[2], sim::OperandSizes(op, context.program->layout.wave_size).sources[2]);
    executed->overwrites = lanes.bytes >= 4 || loads;
    std::vector<Cell>& cells = loads ? executed->reads : executed->writes;
    const u64 stride = bit(lanes.scratch, lane) ? lanes.scratch_stride / 4 : 1;
    for (unsigned word = 0; 4 * word < lanes.bytes; ++word)
      cells.emplace_back(kind, (lanes.addresses[lane] / 4) + (word * stride));
  }

  void compute(const Op& op, WaveContext& context) override { add(op, context); }

 private:
  ExecutedOp* add(const Op& op, const WaveContext& context) {
    const u64 lane = thread_ - first_thread(context);
    if (lane >= context.program->layout.wave_size || history_.ops.size() > kMostRecorded) return nullptr;
    if (op.result.kind != Slot::Kind::Scalar && !bit(context.lanes_of(op), static_cast<unsigned>(lane))) return nullptr;
    ExecutedOp& executed =
        history_.ops.emplace_back(ExecutedOp{.address = op.address, .overwrites = op.result.part == Slot::Part::Whole});
    const unsigned wave_size = context.program->layout.wave_size;
    sim::for_each_read(op, wave_size, [&](const Slot& slot, unsigned registers) {
      // The mask says only that the thread got here.
      if (&slot != &op.mask) add_registers(executed.reads, slot, registers);
    });
    sim::for_each_write(op, wave_size,
                        [&](const Slot& slot, unsigned registers) { add_registers(executed.writes, slot, registers); });
    if (!history_.texts.contains(op.address)) history_.texts[op.address] = context.program->describe(op.address);
    return &executed;
  }

  History& history_;
  u64 thread_;
};

/// Finds the last thread to store to a byte.
class StoreFinder final : public sim::Observer {
 public:
  StoreFinder(u64 address, u64& thread) : address_(address), thread_(thread) {}

  void start(std::span<sim::Wave> /*waves*/) override {}

  void access(const Op& op, const sim::LaneAccesses& lanes, WaveContext& context) override {
    sim::for_each_lane(op.kind == Op::Kind::Store || op.kind == Op::Kind::Atomic ? lanes.global : 0,
                       [&](unsigned lane) {
                         if (address_ - lanes.addresses[lane] < lanes.bytes) thread_ = first_thread(context) + lane;
                       });
  }

 private:
  u64 address_;
  u64& thread_;
};

}  // namespace

std::vector<std::vector<u64>> values_seen(Harness& harness, const Trial& trial, sim::RunOptions options) {
  std::vector<std::vector<u64>> seen(trial.threads.size());
  options.observer = [&] { return std::make_unique<ValueRecorder>(seen); };
  const Observed observed = harness.run(trial, options);
  for (const auto [index, result] : llvm::enumerate(observed.results))
    seen[index * seen.size() / observed.results.size()].push_back(result.getLimitedValue());
  return seen;
}

std::vector<std::string> instructions_behind(Harness& harness, const Trial& trial, sim::RunOptions options,
                                             const Address& output) {
  const Origin origin = harness.origin_of(output);
  u64 thread = output.thread;
  options.observer = [&] { return std::make_unique<StoreFinder>(origin.in_memory, thread); };
  harness.run(trial, options);
  History history;
  options.observer = [&] { return std::make_unique<OpRecorder>(history, thread); };
  harness.run(trial, options);
  std::vector<Cell> wanted{{kFirstMemoryKind, origin.in_memory / 4}};
  add_registers(wanted, origin.in_register, dwords_of(origin.in_register.type));
  std::vector<std::string> texts;
  for (const ExecutedOp& executed : llvm::reverse(history.ops)) {
    const auto is_written = [&](const Cell& cell) { return llvm::is_contained(executed.writes, cell); };
    if (llvm::none_of(wanted, is_written)) continue;
    if (executed.overwrites) llvm::erase_if(wanted, is_written);
    llvm::append_range(wanted, executed.reads);
    const std::string& text = history.texts[executed.address];
    if (!llvm::is_contained(texts, text) && !text.starts_with(kCallerPrefix) && !text.starts_with("the caller"))
      texts.insert(texts.begin(), text);
    if (texts.size() == kMostShown) break;
  }
  return texts;
}

}  // namespace lanewise::verify
