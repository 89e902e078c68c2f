// A backward data-flow analysis. A vector register is tracked twice: for the lanes that are active at this point, and
// for those that are idle. A write under the active mask ends a register's life only in the active lanes, since the
// idle ones keep the old value, and where those are dead too the write need not blend. Invariant: a write is dropped,
// or its blend is, only if the register is dead in every lane that this would change.
#include "sim/jit/liveness.hpp"

#include <algorithm>

#include "sim/ir/block_builder.hpp"
#include "sim/ir/operands.hpp"

namespace lanewise::sim::jit {
namespace {

using Kind = Op::Kind;

bool any_in(const boost::dynamic_bitset<>& set, const Slot& slot, unsigned words) {
  for (unsigned word = 0; word < words; ++word) {
    if (set[slot.index + word]) return true;
  }
  return false;
}

void mark(Live& live, const Slot& slot, unsigned words, bool in_idle_lanes, bool value) {
  for (unsigned index = slot.index; index < slot.index + words; ++index) {
    if (slot.kind == Slot::Kind::Scalar) live.scalars[index] = value;
    if (slot.kind == Slot::Kind::Vector) live.active[index] = value;
    if (slot.kind == Slot::Kind::Vector && in_idle_lanes) live.idle[index] = value;
  }
}

void unite(Live& live, const Live& more) {
  live.scalars |= more.scalars;
  live.active |= more.active;
  live.idle |= more.idle;
}

}  // namespace

bool Live::has(const Slot& slot, unsigned words) const {
  if (slot.kind == Slot::Kind::Scalar) return any_in(scalars, slot, words);
  return slot.kind == Slot::Kind::Vector && (any_in(active, slot, words) || any_in(idle, slot, words));
}

bool Live::has_idle(const Slot& slot, unsigned words) const {
  return slot.kind == Slot::Kind::Vector && any_in(idle, slot, words);
}

Liveness::Liveness(const Region& region)
    : region_(region),
      layout_(region.context.layout),
      nothing_{boost::dynamic_bitset<>(layout_.scalars), boost::dynamic_bitset<>(layout_.vectors),
               boost::dynamic_bitset<>(layout_.vectors)},
      everything_(nothing_),
      on_entry_(region.blocks.size(), nothing_) {
  mark(everything_, Slot::scalar(0, Type::U32), layout_.scalars - BlockBuilder::kScalarTemporaries, true, true);
  mark(everything_, Slot::vector(0, Type::U32), layout_.vectors - BlockBuilder::kVectorTemporaries, true, true);
  std::vector<std::vector<u32>> predecessors(region.blocks.size());
  std::map<std::pair<u64, u32>, u32> work;  // the last address first
  const auto schedule = [&](u32 index) { work[{~region.blocks[index].location.address, index}] = index; };
  for (u32 index = 0; index < region.blocks.size(); ++index) {
    schedule(index);
    for (const u32 successor : region.blocks[index].successors) {
      if (successor != kNoBlock) predecessors[successor].push_back(index);
    }
  }
  while (!work.empty()) {
    const u32 index = work.extract(work.begin()).mapped();
    Live live = walk(index, nullptr);
    if (live == on_entry_[index]) continue;
    on_entry_[index] = std::move(live);
    std::ranges::for_each(predecessors[index], schedule);
  }
}

std::vector<Live> Liveness::through(u32 block) const {
  std::vector<Live> before(region_.blocks[block].block.ops.size() + 1);
  walk(block, &before);
  return before;
}

std::vector<u32> Liveness::lines_at_start() const {
  constexpr u32 kLine = sizeof(Line);
  const auto entry = std::ranges::find(region_.blocks, region_.context.entry, &RegionBlock::location);
  if (entry == region_.blocks.end() || region_.context.passes_registers) return {};
  const Live& live = on_entry_[static_cast<size_t>(entry - region_.blocks.begin())];
  std::vector<u32> lines;
  for (u32 offset = 0; offset < layout_.scalars * 4; offset += kLine) {
    if (live.has(Slot::scalar(offset / 4, Type::U32), kLine / 4)) lines.push_back(offset);
  }
  for (unsigned index = 0; index < layout_.vectors; ++index) {
    for (u32 byte = 0; live.has(Slot::vector(index, Type::U32)) && byte < 4 * layout_.wave_size; byte += kLine)
      lines.push_back(layout_.vector_offset(index, byte / kRowBytes) + (byte % kRowBytes));
  }
  return lines;
}

Live Liveness::at_exit(const RegionBlock& block) const {
  using enum Exit::Kind;
  const Exit& exit = block.block.exit;
  Live live = nothing_;

  const bool ends = exit.kind == Stop || (exit.kind == End && !region_.context.passes_registers);
  for (unsigned edge = 0; !ends && edge < (goes_two_ways(exit) ? 2 : 1); ++edge) {
    unite(live, block.successors[edge] != kNoBlock ? on_entry_[block.successors[edge]] : everything_);
  }
  if (exit.kind == Converge) {
    // Other paths read what this one has staged.
    for (const Op& op : std::span(block.block.ops).subspan(block.block.parts.back().first_op))
      mark(live, op.result, dwords_of(op.result.type), true, true);
  }
  if (exit.kind == Split) live.idle = live.active |= live.idle;
  mark(live, exit.operand, dwords_of(exit.operand.type), true, true);
  return live;
}

Live Liveness::walk(u32 index, std::vector<Live>* before) const {
  const Block& block = region_.blocks[index].block;
  Live live = at_exit(region_.blocks[index]);
  auto part = block.parts.rbegin();
  for (size_t place = block.ops.size() + 1; place-- > 0;) {
    if (place < block.ops.size()) step_back(block.ops[place], live);
    // A temporary lives within one instruction.
    for (; part != block.parts.rend() && part->first_op == place; ++part) {
      live.scalars &= everything_.scalars;
      live.active &= everything_.active;
      live.idle &= everything_.idle;
    }
    mark(live, layout_.active_lanes, layout_.rows(), true, true);
    if (before != nullptr) (*before)[place] = live;
  }
  return live;
}

bool Liveness::is_dead(const Op& op, const Live& after) const {
  if (!only_writes_registers(op)) return op.kind == Kind::Event;
  const OperandSizes words(op, layout_.wave_size);
  return !after.has(op.result, words.result) && !after.has(op.flag, words.flag);
}

bool Liveness::is_active_mask(const Slot& slot) const {
  return slot.kind == Slot::Kind::Scalar && slot.index == layout_.active_lanes.index &&
         (slot.type == Type::Bool || bits_of(slot.type) == layout_.wave_size);
}

/// Going back over a write of the active mask, lanes change sides. If the mask can only narrow, the lanes that were
/// idle before it are idle after it too, so they need nothing that only active lanes read. Widening is the mirror.
void Liveness::change_lanes(const Op& op, Live& live) const {
  const auto is_old = [&](size_t index) { return is_active_mask(op.sources[index]); };
  const bool on_whole = op.kind == Kind::ComputeOnce && is_active_mask(op.result);
  const bool narrows = (op.kind == Kind::Compute && op.result.type == Type::Bool && is_active_mask(op.mask)) ||
                       (on_whole && ((op.operation == Operation::And && (is_old(0) || is_old(1))) ||
                                     (op.operation == Operation::AndNot && is_old(0))));
  const bool widens = on_whole && op.operation == Operation::Or && (is_old(0) || is_old(1));
  if (!widens) live.active |= live.idle;
  if (!narrows) live.idle |= live.active;
}

/// Turns what is live after an Op into what is live before it.
void Liveness::step_back(const Op& op, Live& live) const {
  if (is_dead(op, live)) return;
  if (!touches_only_its_slots(op)) {
    live.scalars.set();
    live.active.set();
    live.idle.set();
    return;
  }
  const OperandSizes words(op, layout_.wave_size);
  const Slot& active = layout_.active_lanes;
  if (overlap(op.result, active, layout_.wave_size) || overlap(op.flag, active, layout_.wave_size))
    change_lanes(op, live);
  const bool is_masked = is_active_mask(op.mask);
  const bool gives_mask = op.result.kind == Slot::Kind::Scalar || live.has(op.flag, words.flag);
  // An Op with no mask runs in idle lanes too, but that matters only if something reads what it makes there.
  const bool reads_idle =
      !is_masked && (op.kind != Kind::Compute || gives_mask || live.has_idle(op.result, words.result));
  const bool keeps_part =
      op.kind == Kind::WriteLane || (op.result.varies_by_lane() && op.result.part != Slot::Part::Whole);
  // Under any other mask it is not known which lanes are written, so no life ends.
  if (!keeps_part && (is_masked || !op.mask.present() || op.result.kind == Slot::Kind::Scalar))
    mark(live, op.result, words.result, !is_masked, false);
  mark(live, op.flag, words.flag, true, false);
  for (size_t index = 0; index < op.sources.size(); ++index) {
    const bool is_gathered = op.kind == Kind::Gather && index == 0;
    mark(live, op.sources[index], words.sources[index], is_gathered ? !is_active_mask(op.sources[2]) : reads_idle,
         true);
  }
  mark(live, op.mask, layout_.rows(), true, true);
}

}  // namespace lanewise::sim::jit
