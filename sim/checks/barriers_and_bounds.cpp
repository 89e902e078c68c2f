// LDS accesses that hardware drops in silence, and aligned barriers that only some threads reach.
#include <algorithm>

#include "sim/checks/checks.hpp"

namespace lanewise::sim {
namespace {

class BarriersAndBounds final : public Observer {
 public:
  explicit BarriersAndBounds(const Launch& launch) : launch_(launch) {}

  void start(std::span<Wave> waves) override {
    last_access_.assign(waves.size() * kRowLanes, 0);
    arrived_.assign(waves.size(), 0);
    first_.reset();
  }

  void access(const Op& op, const LaneAccesses& lanes, WaveContext& context) override {
    if (!launch_.program.has_lockstep_lanes()) {
      for_each_lane(lanes.global | lanes.shared,
                    [&](unsigned lane) { last_access_[(context.wave->index * kRowLanes) + lane] = op.address; });
      return;
    }
    // Compilers widen loads, so those need only start inside.
    const u64 size = launch_.shape.declared_shared_bytes;
    const u64 needed = op.kind == Op::Kind::Load ? 1 : lanes.bytes;
    if (lanes.shared == 0 || lanes.highest + needed <= size) return;
    u64 outside = 0;
    for_each_lane(lanes.shared, [&](unsigned lane) {
      const u64 reach = may_be_widened(op) ? std::bit_width(bytes_changed(op, context, lane) | 1U) : needed;
      outside |= u64{lanes.addresses[lane] + reach > size} << lane;
    });
    if (outside == 0) return;
    const auto lane = static_cast<unsigned>(std::countr_zero(outside));
    context.findings.add({Check::Races, 1, op.address}, context.wave->workgroup, [&] {
      const std::string place = place_text(context, true, lanes.addresses[lane]);
      return Finding{
          .message =
              fmt::format("{} is outside the workgroup's {} bytes of LDS; hardware reads zeros there and drops stores",
                          place, size),
          .parties = {party_of(context, (op.kind == Op::Kind::Load ? "reads " : "writes ") + place, op.address, lane)}};
    });
  }

  void event(const Op& op, WaveContext& context) override {
    if (op.effect != Effect::AlignedBarrier) return;
    const u64 lanes = context.lanes_of(op);
    const Party arrival = party_of(context, "waits", op.address, std::countr_zero(lanes));
    findings_ = &context.findings;
    arrived_[context.wave->index] |= static_cast<u32>(lanes);
    if (!first_) first_ = arrival;
    if (first_->address != op.address) report("threads of a workgroup wait at different aligned barriers", arrival);
  }

  /// A thread may end before a barrier, but not go round it.
  void released(u32 /*waves*/, bool whole) override {
    if (!whole) return;
    std::map<u64, bool> follows;
    for (unsigned thread = 0; first_ && thread < last_access_.size(); ++thread) {
      const u64 address = last_access_[thread];
      if (bit(arrived_[thread / kRowLanes], thread % kRowLanes) || address == 0) continue;
      if (!follows.contains(address)) follows[address] = launch_.program.leads_to(first_->address, address);
      if (!follows[address]) continue;
      report("only part of a workgroup reaches an aligned barrier",
             {"goes round it, and runs this", address, first_->workgroup, thread / kRowLanes, thread % kRowLanes});
      break;
    }
    // Each thread that has ended is looked at once.
    for (unsigned thread = 0; first_ && thread < last_access_.size(); ++thread) {
      if (!bit(arrived_[thread / kRowLanes], thread % kRowLanes)) last_access_[thread] = 0;
    }
    std::ranges::fill(arrived_, 0);
    first_.reset();
  }

 private:
  void report(std::string_view message, const Party& other) const {
    findings_->add({Check::Races, 2, first_->address}, first_->workgroup, [&] {
      return Finding{.message = fmt::format("{}, which is undefined", message), .parties = {*first_, other}};
    });
  }

  const Launch& launch_;
  Findings* findings_ = nullptr;
  std::vector<u64> last_access_;  ///< of each thread
  std::vector<u32> arrived_;      ///< of each warp
  std::optional<Party> first_;
};

}  // namespace

std::unique_ptr<Observer> watch_barriers_and_bounds(const Launch& launch) {
  return std::make_unique<BarriersAndBounds>(launch);
}

}  // namespace lanewise::sim
