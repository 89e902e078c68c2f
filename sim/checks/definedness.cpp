// Values that were never written, or that a shuffle left undefined. They are followed bit by bit through registers,
// shared memory and scratch, and reported where they reach global memory, an address or a branch.
#include <algorithm>
#include <cstring>

#include "sim/checks/bit_dependence.hpp"
#include "sim/checks/checks.hpp"
#include "sim/checks/origins.hpp"
#include "sim/ir/operands.hpp"

namespace lanewise::sim {
namespace {

/// Each bit says whether that bit of memory is unknown.
using MemoryShadow = std::vector<u8>;
using Bytes = std::array<u32, 16>;

class Definedness final : public Observer {
 public:
  Definedness(const Launch& launch, HostSimd simd)
      : launch_(launch),
        wave_size_(launch.program.layout.wave_size),
        first_(first_shadow(launch)),
        dependence_(launch.program, simd) {}

  void start(std::span<Wave> waves) override {
    registers_.assign(waves.size(), first_);
    for (Wave& wave : waves) wave.maybe_undefined = registers_[wave.index].maybe_undefined();
    scratch_.resize(waves.size());
    for (MemoryShadow& scratch : scratch_) scratch.clear();
    shared_.assign(launch_.shape.shared_bytes, 0xff);
    origins_.clear();
  }

  void compute(const Op& op, WaveContext& context) override {
    RegisterShadow& shadow = registers_[context.wave->index];
    origin_ = origins_.of_sources(op, context.wave->index, shadow);
    if (op.kind == Op::Kind::ReadLane || op.kind == Op::Kind::WriteLane) return move_lane(op, shadow, context);
    if (op.effect == Effect::ReadsIndexed || op.effect == Effect::WritesIndexed)
      return move_indexed(op, shadow, context);
    const bool once = op.kind == Op::Kind::ComputeOnce;
    const u64 lanes = once ? ~u64{0} : context.lanes_of(op);
    const OperandSizes sizes(op, wave_size_);
    u64 undefined = 0;
    for (size_t index = 0; index < op.sources.size(); ++index) {
      if (!op.sources[index].present()) continue;
      u64 found = shadow.undefined_lanes(op.sources[index], sizes.sources[index]);
      if (op.kind == Op::Kind::Gather && index == 0) found &= context.read(op.sources[2]);
      const bool spreads =
          op.kind != Op::Kind::Compute && op.effect != Effect::Steers && (op.kind != Op::Kind::Gather || index != 1);
      undefined |= spreads && found != 0 ? lanes : found & lanes;
    }
    if (op.effect == Effect::Steers || (op.kind == Op::Kind::Call && op.effect != Effect::Pure)) {
      if (op.effect == Effect::Steers && undefined != 0) report(op, "finds an address", undefined, context);
      undefined = 0;
    }
    // An Op with no mask also works on the inactive lanes, whose junk is not worth trials.
    const u64 precise = undefined == 0 || once || op.mask.present()
                            ? undefined
                            : undefined & context.read(launch_.program.layout.active_lanes);
    if (precise != 0) {
      dependence_.propagate(op, lanes, shadow, context);
    } else {
      shadow.set_lanes(op.result, sizes.result, lanes, undefined);
      shadow.set_lanes(op.flag, sizes.flag, lanes, undefined);
    }
    if (op.kind == Op::Kind::Gather && op.sources[3].present()) mark_absent_sources(op, lanes, shadow, context);
    pass_origin(op, lanes, shadow, context);
    if (undefined != 0) check_active_lanes(op, shadow, context);
  }

  void access(const Op& op, const LaneAccesses& lanes, WaveContext& context) override {
    RegisterShadow& shadow = registers_[context.wave->index];
    const u64 all = lanes.global | lanes.shared | lanes.scratch;
    const unsigned wave = context.wave->index;
    origin_ = origins_.of_sources(op, wave, shadow);
    const auto undefined = [&](size_t index) {
      return shadow.undefined_lanes(op.sources[index], dwords_of(op.sources[index].type)) & all;
    };
    if (const u64 astray = undefined(0) | undefined(1); astray != 0) report(op, "finds an address", astray, context);
    if (op.kind == Op::Kind::Store || (op.kind == Op::Kind::Atomic && origin_))
      origins_.set_memory(lanes, wave, origin_);
    if (op.kind == Op::Kind::Store) return store(op, lanes, undefined(2), shadow, context);
    origin_ = origin_ ? origin_ : origins_.of_memory(lanes, wave);
    pass_origin(op, all, shadow, context);
    if (op.kind == Op::Kind::Atomic) {
      if (op.operation == Operation::CompareSwap && may_be_widened(op))
        for_each_lane(undefined(3), [&](unsigned lane) { forgive_neighbours(op, lane, shadow, context); });
      return update(op, lanes, undefined(2) | undefined(3), shadow, context);
    }
    const unsigned words = (lanes.bytes + 3) / 4;
    shadow.set_lanes(op.result.as(Type::U32), words, all);
    if (is_plainly_known(lanes)) return;
    const memory::Allocation* allocation = nullptr;
    for_each_lane(all, [&](unsigned lane) {
      const u64 address = lanes.addresses[lane];
      if (bit(lanes.shared, lane) ? is_known(address, lanes.bytes) : bit(lanes.global, lane) && lanes.bytes == 1)
        return;
      if (bit(lanes.global, lane)) {
        if (allocation == nullptr || !allocation->holds(address, 1)) allocation = context.memory.global->find(address);
        if (allocation == nullptr || allocation->holds(address, lanes.bytes)) return;
      }
      Bytes unknown{};
      auto* const bytes = reinterpret_cast<u8*>(unknown.data());
      for (unsigned byte = 0; byte < lanes.bytes; ++byte) {
        // A widened load may run past the end of its buffer.
        if (bit(lanes.global, lane)) {
          bytes[byte] = allocation->holds(address + byte, 1) ? 0 : 0xff;
        } else if (const u8* const place = find(lanes, lane, byte, context)) {
          bytes[byte] = *place;
        }
      }
      if (op.access.sign_extends) unknown[0] = static_cast<u32>(sign_extend(unknown[0], 8 * lanes.bytes));
      for (unsigned word = 0; word < words; ++word) {
        if (unknown[word] != 0) shadow.set(op.result, word, lane, unknown[word]);
      }
    });
  }

  void event(const Op& op, WaveContext& context) override {
    if (op.effect != Effect::Branch) return;
    const Slot& operand = op.sources[0];
    const RegisterShadow& shadow = registers_[context.wave->index];
    origin_ = origins_.of_sources(op, context.wave->index, shadow);
    const auto kind = static_cast<Exit::Kind>(op.immediate);
    if (kind != Exit::Kind::Branch) {
      const u64 lanes = shadow.undefined_lanes(operand, dwords_of(operand.type)) &
                        (kind == Exit::Kind::Computed ? 1 : context.lanes_of(op));
      if (lanes != 0) report(op, "branches", lanes, context);
      return;
    }
    // One known bit that is set decides it.
    const bool wide = bits_of(operand.type) == 64;
    const u64 unknown = shadow.unknown(operand, 0, 0) | (wide ? u64{shadow.unknown(operand, 1, 0)} << 32 : 0);
    if (unknown != 0 && (context.read(operand.as(wide ? Type::U64 : Type::U32)) & ~unknown) == 0)
      report(op, "branches", 0, context);
  }

  void routine_stored(const memory::Place& place, size_t bytes, WaveContext& context) override {
    for (u64 byte = place.address; byte < place.address + bytes; ++byte) {
      u8* unknown = place.space == memory::Space::Shared && byte < shared_.size() ? &shared_[byte] : nullptr;
      if (place.space == memory::Space::Private)
        unknown = in_scratch(context.wave->scratch.position(byte, place.lane), context);
      if (unknown != nullptr) *unknown = 0;
    }
  }

 private:
  /// The bits that a wave starts with differ from one junk to another, except those that the launch sets.
  static RegisterShadow first_shadow(const Launch& launch) {
    const RegisterLayout& layout = launch.program.layout;
    std::array registers{memory::HostBytes(layout.bytes()), memory::HostBytes(layout.bytes())};
    launch.start_wave(registers[0].data(), 0, memory::Junk::all(0));
    launch.start_wave(registers[1].data(), 0, memory::Junk::all(0xff));
    const auto differing = [&](u32 offset) {
      return *reinterpret_cast<u32*>(registers[0].data() + offset) ^
             *reinterpret_cast<u32*>(registers[1].data() + offset);
    };
    RegisterShadow shadow(layout);
    for (unsigned index = 0; index < layout.scalars; ++index)
      shadow.set(Slot::scalar(index, Type::U32), 0, 0, differing(4 * index));
    for (const std::optional<u16> index : launch.program.position_registers) {
      if (index) shadow.set(Slot::scalar(*index, Type::U32), 0, 0, 0);
    }
    for (unsigned index = 0; index < layout.vectors; ++index) {
      const u64 lanes = low_bits(layout.wave_size);
      shadow.set_lanes(Slot::vector(index, Type::U32), 1, lanes,
                       differing(layout.vector_offset(index, 0)) != 0 ? lanes : 0);
    }
    return shadow;
  }

  /// Whether all that a load reads is known, and in one buffer or in shared memory.
  [[nodiscard]] bool is_plainly_known(const LaneAccesses& lanes) const {
    if (lanes.scratch != 0 || (lanes.shared == 0) == (lanes.global == 0)) return false;
    const u64 size = lanes.highest + lanes.bytes - lanes.lowest;
    if (lanes.shared != 0)
      return lanes.highest < shared_.size() && size <= 1024 && is_known(lanes.lowest, static_cast<unsigned>(size));
    return lanes.allocation != nullptr && lanes.allocation->holds(lanes.highest, lanes.bytes);
  }

  [[nodiscard]] bool is_known(u64 address, unsigned bytes) const {
    if (address + bytes > shared_.size() || bytes % 4 != 0) return false;
    u32 unknown = 0;
    for (unsigned byte = 0; byte < bytes; byte += 4) {
      u32 word = 0;
      std::memcpy(&word, &shared_[address + byte], 4);
      unknown |= word;
    }
    return unknown == 0;
  }

  u8* in_scratch(u64 position, const WaveContext& context) {
    MemoryShadow& scratch = scratch_[context.wave->index];
    if (position >= context.wave->scratch.limit()) return nullptr;
    if (position >= scratch.size()) scratch.resize(round_up(position + 1, 4096), 0xff);
    return &scratch[position];
  }

  /// The shadow of one byte of a lane's access to shared memory or scratch; null if that is out of range.
  u8* find(const LaneAccesses& lanes, unsigned lane, unsigned byte, const WaveContext& context) {
    const u64 address = lanes.addresses[lane];
    if (bit(lanes.shared, lane)) return address + byte < shared_.size() ? &shared_[address + byte] : nullptr;
    const u64 offset = (address % 4) + byte;
    return in_scratch((address & ~u64{3}) + (offset / 4 * lanes.scratch_stride) + (offset % 4), context);
  }

  void store(const Op& op, const LaneAccesses& lanes, u64 undefined, const RegisterShadow& shadow,
             WaveContext& context) {
    u64 escaping = 0;
    for_each_lane(lanes.shared | lanes.scratch | undefined, [&](unsigned lane) {
      if (!bit(undefined, lane) && bit(lanes.shared, lane) && lanes.addresses[lane] + lanes.bytes <= shared_.size()) {
        std::memset(&shared_[lanes.addresses[lane]], 0, lanes.bytes);
        return;
      }
      for (unsigned byte = 0; byte < lanes.bytes; ++byte) {
        const auto unknown =
            static_cast<u8>(bit(undefined, lane) ? shadow.unknown(op.sources[2], byte / 4, lane) >> (byte % 4 * 8) : 0);
        if (bit(lanes.global, lane)) {
          escaping |= u64{unknown != 0} << lane;
        } else if (u8* const place = find(lanes, lane, byte, context)) {
          *place = unknown;
        }
      }
    });
    if (escaping != 0) report_store(op, lanes, escaping, context);
  }

  void pass_origin(const Op& op, u64 lanes, const RegisterShadow& shadow, const WaveContext& context) {
    if (!origin_ && origins_.empty()) return;
    const bool keeps_lanes = (shadow.undefined_lanes(op.result, dwords_of(op.result.type)) & ~lanes) != 0;
    origins_.set_results(op, context.wave->index, origin_, keeps_lanes);
  }

  void mark_absent_sources(const Op& op, u64 lanes, RegisterShadow& shadow, const WaveContext& context) {
    const u64 readable = context.read(op.sources[2]);
    u64 absent = 0;
    for_each_lane(lanes & context.read(launch_.program.layout.active_lanes), [&](unsigned lane) {
      const u64 from = context.read(op.sources[1], lane);
      if (from < wave_size_ && bit(readable, static_cast<unsigned>(from))) return;
      if (absent == 0) origin_ = {op.address, context.wave->index};
      absent |= u64{1} << lane;
    });
    shadow.set_lanes(op.result, 1, absent, absent);
  }

  /// A compare-and-swap loop for 8 or 16 bits loads a whole word, swaps the rest of it back in, and compares the word
  /// with what was there. It works whatever the rest holds, so that becomes known, in every copy of the word.
  void forgive_neighbours(const Op& op, unsigned lane, RegisterShadow& shadow, const WaveContext& context) const {
    const Slot& compared = op.sources[3];
    const u32 unknown = shadow.unknown(compared, 0, lane);
    const u64 word = context.read(compared, lane);
    if (unknown == ~0U || ((word ^ context.read(op.sources[2], lane)) & unknown) != 0) return;
    shadow.set(op.sources[2], 0, lane, 0, unknown);
    for (unsigned index = 0; index < launch_.program.layout.vectors; ++index) {
      const Slot copy = Slot::vector(index, Type::U32);
      if (shadow.unknown(copy, 0, lane) == unknown && context.read(copy, lane) == word) shadow.set(copy, 0, lane, 0);
    }
  }

  void update(const Op& op, const LaneAccesses& lanes, u64 undefined, RegisterShadow& shadow, WaveContext& context) {
    if ((undefined & lanes.global) != 0) report_store(op, lanes, undefined & lanes.global, context);
    const u64 in_doubt = undefined == 0 && is_plainly_known(lanes) ? 0 : lanes.shared | lanes.scratch;
    shadow.set_lanes(op.result, dwords_of(op.result.type), lanes.global | lanes.shared | lanes.scratch);
    for_each_lane(in_doubt, [&](unsigned lane) {
      if (!bit(undefined, lane) && bit(lanes.shared, lane) && is_known(lanes.addresses[lane], lanes.bytes)) return;
      const u8 changed = bit(undefined, lane) ? 0xff : bytes_changed(op, context, lane);
      u64 before = 0;
      bool changes_unknown = false;
      for (unsigned byte = 0; byte < lanes.bytes; ++byte) {
        u8* const place = find(lanes, lane, byte, context);
        if (place == nullptr) continue;
        before |= u64{*place} << (8 * byte);
        if (!bit(changed, byte)) continue;
        changes_unknown = changes_unknown || *place != 0;
        *place = bit(undefined, lane) || (changes_unknown && op.operation != Operation::Exchange) ? 0xff : 0;
      }
      // The next round of a widened loop compares with this result.
      if (op.operation == Operation::CompareSwap && !changes_unknown && before != low_bits(8 * lanes.bytes)) before = 0;
      for (unsigned word = 0; word < dwords_of(op.result.type); ++word)
        shadow.set(op.result, word, lane, static_cast<u32>(before >> (32 * word)));
    });
  }

  void move_lane(const Op& op, RegisterShadow& shadow, WaveContext& context) const {
    const auto lane = static_cast<unsigned>(context.read(op.sources[1]) % wave_size_);
    const bool astray = (shadow.unknown(op.sources[1], 0, 0) & (wave_size_ - 1)) != 0;
    shadow.set(op.result, 0, lane, astray ? ~0U : shadow.unknown(op.sources[0], 0, lane));
  }

  /// As the routines in register_indexing.cpp move the values.
  void move_indexed(const Op& op, RegisterShadow& shadow, WaveContext& context) const {
    if (shadow.undefined_lanes(op.sources[1], 1) != 0) report(op, "finds a register", 0, context);
    const bool reads = op.effect == Effect::ReadsIndexed;
    Slot from = op.sources[0];
    Slot to = op.result;
    Slot& indexed = reads ? from : to;
    const u64 index = static_cast<u32>(indexed.index + context.read(op.sources[1]));
    const bool inside = index + dwords_of(indexed.type) <= static_cast<u64>(op.immediate);
    if (!inside && !reads) return;
    indexed.index = inside ? static_cast<u16>(index) : 0;
    for_each_lane(to.varies_by_lane() ? context.lanes_of(op) : 1, [&](unsigned lane) {
      for (unsigned word = 0; word < dwords_of(to.type); ++word)
        shadow.set(to, word, lane, shadow.unknown(from, word, lane));
    });
  }

  /// Setting EXEC is how AMD code branches. Once reported, it counts as known.
  void check_active_lanes(const Op& op, RegisterShadow& shadow, WaveContext& context) const {
    const Slot& active = launch_.program.layout.active_lanes;
    const u64 lanes = shadow.undefined_lanes(active, wave_size_ / 32);
    if (lanes == 0) return;
    report(op, "branches", lanes, context);
    shadow.set_lanes(active, wave_size_ / 32, 0);
  }

  void report_store(const Op& op, const LaneAccesses& lanes, u64 escaping, WaveContext& context) const {
    report(op, "", escaping, context, lanes.addresses[std::countr_zero(escaping)]);
  }

  void report(const Op& op, std::string_view action, u64 lanes, WaveContext& context,
              std::optional<u64> stored_at = {}) const {
    context.findings.add({Check::Uninit, static_cast<u8>(stored_at ? 1 : 0), op.address}, context.wave->workgroup, [&] {
      const std::string deed =
          stored_at ? "stores it to " + place_text(context, false, *stored_at) : fmt::format("{} by it", action);
      const std::string_view sink = action == "branches" ? "a branch" : "an address";
      const std::string value = origin_ ? "a value that a shuffle took from a lane that had no part in it"
                                        : fmt::format("a value from a register, {} that was never written",
                                                      context.program->memory_names.shared_or_scratch);
      Finding finding{
          .message = fmt::format("{} reaches {}", value, stored_at ? "global memory" : sink),
          .parties = {party_of(context, deed, op.address,
                               lanes == 0 ? std::nullopt : std::optional<unsigned>(std::countr_zero(lanes)))}};
      if (origin_)
        finding.parties.push_back({"reads a lane that has exited or is not in the mask", origin_->address,
                                   context.wave->workgroup, origin_->wave});
      return finding;
    });
  }

  const Launch& launch_;
  unsigned wave_size_;
  RegisterShadow first_;
  BitDependence dependence_;
  std::vector<RegisterShadow> registers_;
  std::vector<MemoryShadow> scratch_;
  MemoryShadow shared_;
  Origins origins_;
  std::optional<Origins::Origin> origin_;  ///< of what may be undefined in the Op at hand
};

}  // namespace

std::unique_ptr<Observer> watch_definedness(const Launch& launch, HostSimd simd) {
  return std::make_unique<Definedness>(launch, simd);
}

}  // namespace lanewise::sim
