#include "sim/checks/load_uses.hpp"

#include <algorithm>

#include "sim/checks/bit_dependence.hpp"

namespace lanewise::sim {
namespace {

constexpr u64 kEveryLane = ~u64{0};

/// On lane masks, each lane's bit of the result comes from that lane's bits.
bool is_bitwise(Operation operation) {
  using enum Operation;
  constexpr std::array kBitwise{Move, Not, And, Or, Xor, Nand, Nor, Xnor, AndNot, OrNot, BitInsert};
  return std::ranges::count(kBitwise, operation) != 0;
}

/// As the kernel's arguments are, which would otherwise taint every index and bound.
bool is_read_only(const memory::Allocation* allocation) {
  return allocation != nullptr && allocation->permission != memory::Permission::Write;
}

}  // namespace

void LoadUses::start(u32 first_wave, std::span<Wave> waves) {
  first_wave_ = first_wave;
  waves_.resize(waves.size());
  for (Wave& wave : waves) wave.taints = nullptr;
  for (OfWave& wave : waves_) {
    wave.registers.assign(1 + layout_.scalars + layout_.vectors, {});
    wave.fates = {};
    wave.open = 0;
    wave.has_ended = false;
  }
}

const LoadUses::OfWave* LoadUses::own_wave(u32 wave) const {
  return wave - first_wave_ < waves_.size() ? &waves_[wave - first_wave_] : nullptr;
}

Taint LoadUses::taint_of(const OfWave& wave, const Slot& slot, unsigned words) const {
  Taint taint;
  for (unsigned word = 0; word < words && slot.is_register(); ++word)
    taint.add(wave.registers[register_index(slot.index + word, slot.varies_by_lane(), layout_.scalars)]);
  return taint;
}

Taint LoadUses::lane_taint(const OfWave& wave, const Slot& slot, unsigned words) const {
  const Taint taint = taint_of(wave, slot, words);
  return slot.varies_by_lane() || slot.type == Type::Bool ? taint : taint.spread();
}

void LoadUses::write(OfWave& wave, const Slot& slot, unsigned words, const Taint& taint, u64 lanes) const {
  u64 surviving = slot.varies_by_lane() ? ~lanes & low_bits(layout_.wave_size) : 0;
  if (slot.part != Slot::Part::Whole) surviving = kEveryLane;
  for (unsigned word = 0; word < words && slot.is_register(); ++word)
    wave.registers[register_index(slot.index + word, slot.varies_by_lane(), layout_.scalars)].overwrite(taint, lanes,
                                                                                                        surviving);
}

void LoadUses::use(OfWave& wave, const Taint& taint, WaveContext& context) {
  bool is_news = false;
  for_each_lane((taint.own | taint.mixed) & wave.open, [&](unsigned index) {
    Fate& fate = wave.fates[index];
    const u64 lanes = fate.loaded & (bit(taint.mixed, index) ? kEveryLane : taint.lanes);
    is_news |= (lanes & ~fate.used) != 0;
    fate.used |= lanes;
    if (fate.used == fate.loaded) wave.open &= ~(u64{1} << index);
  });
  if (wave.open == 0) context.wave->taints = nullptr;
  std::optional<Findings::Key> reported;
  for (auto entry = wave.held.begin(); is_news && entry != wave.held.end();) {
    const auto& [key, reading] = entry->first;
    if (!wave.fates[reading.site % kBits].counts(reading)) {
      ++entry;
      continue;
    }
    // Lanes that race together count once.
    if (std::exchange(reported, key) != key)
      context.findings.add(key, entry->second.parties[0].workgroup, [&] { return entry->second; });
    entry = wave.held.erase(entry);
  }
}

Taint LoadUses::computed(const OfWave& wave, const Op& op, const OperandSizes& sizes,
                         const WaveContext& context) const {
  const bool once = op.kind == Op::Kind::ComputeOnce;
  const bool keeps_lanes =
      once ? is_bitwise(op.operation) : op.kind == Op::Kind::Compute || op.effect == Effect::Steers;
  const bool selects = op.kind == Op::Kind::Compute && op.operation == Operation::Select;
  const u64 chosen = selects ? context.read(op.sources[2].as(Type::Bool)) : 0;
  Taint taint;
  for (size_t index = 0; index < op.sources.size(); ++index) {
    const Slot& source = op.sources[index];
    if (!source.is_register()) continue;
    const unsigned words = sizes.sources[index];
    Taint part = once ? taint_of(wave, source, words) : lane_taint(wave, source, words);
    if (selects && index < 2) part = part.in(index == 1 ? chosen : ~chosen);
    taint.add(keeps_lanes ? part : part.spread());
  }
  return taint;
}

void LoadUses::compute(const Op& op, WaveContext& context) {
  OfWave& wave = waves_[context.wave->index];
  if (wave.open == 0) return;
  if (op.effect == Effect::ReadsIndexed) return use(wave, {.mixed = wave.open}, context);
  const bool once = op.kind == Op::Kind::ComputeOnce;
  const u64 lanes =
      once || (op.kind != Op::Kind::Compute && !op.result.varies_by_lane()) ? kEveryLane : context.lanes_of(op);
  const OperandSizes sizes(op, layout_.wave_size);
  Taint taint = computed(wave, op, sizes, context);
  const bool is_opaque = op.kind == Op::Kind::Call && op.effect != Effect::Pure && op.effect != Effect::Steers;
  if (is_opaque) use(wave, std::exchange(taint, {}), context);
  // A guard is a branch round the Op.
  use(wave, taint_of(wave, op.mask, layout_.rows()), context);
  if (op.kind == Op::Kind::WriteLane) taint.add(taint_of(wave, op.result, 1));
  if (op.effect != Effect::WritesIndexed) write(wave, op.result, sizes.result, taint, lanes);
  write(wave, op.flag, sizes.flag, once ? taint.spread() : taint, lanes);
  use_active_lanes(wave, context);
}

/// Setting EXEC is how AMD code branches.
void LoadUses::use_active_lanes(OfWave& wave, WaveContext& context) const {
  use(wave, taint_of(wave, layout_.active_lanes, layout_.rows()), context);
  write(wave, layout_.active_lanes, layout_.rows(), {}, kEveryLane);
}

void LoadUses::access(const Op& op, u32 site, const LaneAccesses& lanes, WaveContext& context) {
  OfWave& wave = waves_[context.wave->index];
  const u64 active = lanes.global | lanes.shared | lanes.scratch;
  if (wave.open != 0) {
    if (op.kind == Op::Kind::Atomic && op.operation == Operation::CompareSwap && may_be_widened(op)) {
      const Taint compared = taint_of(wave, op.sources[3], 1).in(active);
      u8 changed = 0;
      for_each_lane(compared.lanes, [&](unsigned lane) { changed |= bytes_changed(op, context, lane); });
      for_each_lane(compared.own | compared.mixed, [&](unsigned index) {
        wave.fates[index].swapped = wave.fates[index].swapped.value_or(0) | changed;
      });
    }
    Taint taint = taint_of(wave, op.mask, layout_.rows());
    for (const Slot& source : op.sources) taint.add(lane_taint(wave, source, dwords_of(source.type)).in(active));
    use(wave, taint, context);
  }
  const bool once = op.kind == Op::Kind::LoadOnce;
  const bool may_race = op.kind == Op::Kind::Load || (once && !is_read_only(lanes.allocation));
  const u64 exposed = may_race ? lanes.global | lanes.shared : 0;
  const unsigned index = site % kBits;
  const Taint taint = Taint{.own = u64{1} << index, .lanes = exposed}.in(exposed);
  write(wave, op.result, (lanes.bytes + 3) / 4, once ? taint.spread() : taint, once ? kEveryLane : active);
  if (exposed == 0) return;
  Fate& fate = wave.fates[index];
  fate.loaded |= exposed;
  if (fate.used != fate.loaded) {
    wave.open |= taint.own;
    context.wave->taints = wave.registers.data();
  }
  if (once) use_active_lanes(wave, context);
  LastLoad& last = wave.last_loads[index];
  last.lanes = exposed;
  last.bytes = lanes.bytes;
  for_each_lane(exposed, [&](unsigned lane) { last.addresses[lane] = static_cast<u32>(lanes.addresses[lane]); });
}

void LoadUses::branch(const Op& op, WaveContext& context) {
  OfWave& wave = waves_[context.wave->index];
  const Slot& operand = op.sources[0];
  const Taint taint = taint_of(wave, operand, dwords_of(operand.type));
  const bool by_lane = operand.varies_by_lane() || static_cast<Exit::Kind>(op.immediate) == Exit::Kind::Split;
  use(wave, by_lane ? taint.in(context.lanes_of(op)) : taint.spread(), context);
}

void LoadUses::end(unsigned wave) {
  OfWave& own = waves_[wave];
  own.has_ended = true;
  own.held.clear();
  for (unsigned index = 0; index < kBits; ++index) {
    const Fate& fate = own.fates[index];
    if (fate.used != fate.loaded || fate.swapped) ended_[(u64{first_wave_ + wave} * kBits) + index] = fate;
  }
}

LoadUses::Use LoadUses::use_of(const Reading& reading) const {
  if (const OfWave* const wave = own_wave(reading.wave)) {
    if (wave->fates[reading.site % kBits].counts(reading)) return Use::Used;
    return wave->has_ended ? Use::Dropped : Use::NotYet;
  }
  // A workgroup that has been set aside is not found, and so counts as using everything.
  const auto found = ended_.find((u64{reading.wave} * kBits) + (reading.site % kBits));
  return found == ended_.end() || found->second.counts(reading) ? Use::Used : Use::Dropped;
}

u64 LoadUses::lanes_with(u32 wave, u32 site, unsigned lane, u64 address) const {
  const OfWave* const own = own_wave(wave);
  if (own == nullptr) return kEveryLane;
  const LastLoad& last = own->last_loads[site % kBits];
  const u32 word = static_cast<u32>(address) & ~3U;
  u64 lanes = 0;
  for_each_lane(last.lanes, [&](unsigned other) {
    const u32 start = last.addresses[other];
    lanes |= u64{start - word < 4 || word - start < last.bytes} << other;
  });
  return bit(lanes, lane) ? lanes : kEveryLane;
}

void LoadUses::report_if_used(const Reading& reading, const Findings::Key& key, const std::function<Finding()>& make) {
  auto& held = waves_[reading.wave - first_wave_].held;
  if (!held.contains({key, reading})) held.emplace(std::pair{key, reading}, make());
}

}  // namespace lanewise::sim
