#include "sim/checks/observer.hpp"

namespace lanewise::sim {

LaneAccesses::LaneAccesses(const Op& op, const WaveContext& context)
    : bytes(op.kind == Op::Kind::Atomic ? bits_of(op.sources[2].type) / 8 : op.access.bytes),
      scratch_stride(4 * context.program->layout.wave_size) {
  const bool once = op.kind == Op::Kind::LoadOnce || op.sources[2].kind == Slot::Kind::Scalar;
  const u64 lanes = once ? 1 : context.lanes_of(op);
  const LaneValues own(context, op.sources[0]);
  const u64 offset = context.read(op.sources[1]) + static_cast<u64>(op.immediate);
  if (op.access.space == memory::Space::Shared) {
    shared = lanes;
    for_each_lane(lanes, [&](unsigned lane) { addresses[lane] = static_cast<u32>(own[lane] + offset); });
    return;
  }
  for_each_lane(lanes, [&](unsigned lane) {
    const u64 one = u64{1} << lane;
    memory::Place place{op.access.space, own[lane] + offset, lane};
    if (place.space != memory::Space::Global) place = context.place_of(op, lane);
    addresses[lane] = op.kind == Op::Kind::LoadOnce ? place.address & ~u64{3} : place.address;
    if (place.space == memory::Space::Shared) {
      shared |= one;
    } else if (place.space == memory::Space::Private || memory::is_scratch_address(place.address)) {
      scratch |= one;
      const bool swizzled = place.space == memory::Space::Private;
      addresses[lane] =
          swizzled ? context.wave->scratch.position(place.address, lane) : place.address - memory::kScratchAddress;
      if (!swizzled) scratch_stride = 4;
    } else {
      global |= one;
    }
  });
}

void observe(const Op& op, WaveContext& context) {
  if (is_access(op)) {
    const LaneAccesses lanes(op, context);
    for (const auto& observer : context.observers) observer->access(op, lanes, context);
    return;
  }
  for (const auto& observer : context.observers) {
    if (op.kind != Op::Kind::Event) observer->compute(op, context);
    if (op.effect >= Effect::Branch) observer->event(op, context);
  }
}

Party party_of(const WaveContext& context, std::string action, u64 address, std::optional<unsigned> lane) {
  return {.action = std::move(action),
          .address = address,
          .workgroup = context.wave->workgroup,
          .wave = context.wave->index,
          .lane = lane};
}

std::string place_text(const WaveContext& context, bool shared, u64 address) {
  if (shared) return fmt::format("{}+{}", context.program->has_lockstep_lanes ? "LDS" : "shared", address);
  const memory::Allocation* const allocation = context.memory.global->find(address);
  return allocation != nullptr ? fmt::format("{}+{}", allocation->name, address - allocation->address)
                               : fmt::format("{:#x}", address);
}

}  // namespace lanewise::sim
