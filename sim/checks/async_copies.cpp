// Shared memory that is used while a cp.async into it has not been waited for.
#include <algorithm>

#include "sim/checks/checks.hpp"

namespace lanewise::sim {
namespace {

class AsyncCopies final : public Observer {
 public:
  explicit AsyncCopies(const Program& program) : words_(round_up(program.shape.shared_bytes, 4) / 4) {}

  void start(std::span<Wave> waves) override {
    threads_.assign(waves.size() * kRowLanes, {});
    std::ranges::fill(words_, Copy{});
  }

  void access(const Op& op, const LaneAccesses& lanes, WaveContext& context) override {
    bool reported = false;
    for_each_lane(lanes.shared, [&](unsigned lane) {
      const auto thread = static_cast<u16>((context.wave->index * kRowLanes) + lane);
      const u64 end = std::min<u64>((lanes.addresses[lane] + lanes.bytes + 3) / 4, words_.size());
      if (op.access.asynchronous) ++threads_[thread].issued;
      for (u64 word = lanes.addresses[lane] / 4; word < end; ++word) {
        Copy& copy = words_[word];
        if (op.access.asynchronous) {
          copy = {static_cast<u32>(op.address), threads_[thread].issued, thread};
        } else if (copy.number > threads_[copy.thread].complete && !std::exchange(reported, true)) {
          report(op, lane, word * 4, copy, context);
        }
      }
    });
  }

  void event(const Op& op, WaveContext& context) override {
    if (op.effect == Effect::MbarrierPassed && context.lanes_of(op) != 0) {
      for (Thread& thread : threads_) thread.complete = std::max(thread.complete, thread.tracked);
    }
    if (op.effect < Effect::CommitCopies) return;
    for_each_lane(context.lanes_of(op), [&](unsigned lane) {
      Thread& thread = threads_[(context.wave->index * kRowLanes) + lane];
      std::vector<u32>& groups = thread.groups;
      const auto allowed = static_cast<size_t>(op.immediate);
      if (op.effect == Effect::CommitCopies) groups.push_back(thread.issued);
      if (op.effect == Effect::TrackCopies) thread.tracked = thread.issued;
      if (op.effect != Effect::AwaitCopies || groups.size() <= allowed) return;
      thread.complete = std::max(thread.complete, groups[groups.size() - allowed - 1]);
      groups.erase(groups.begin(), groups.end() - op.immediate);
    });
  }

 private:
  /// A thread's copies are numbered from 1.
  struct Thread {
    u32 issued = 0;
    u32 tracked = 0;  ///< by an mbarrier
    u32 complete = 0;
    std::vector<u32> groups;  ///< the last copy of each
  };
  struct Copy {
    u32 address = 0;
    u32 number = 0;
    u16 thread = 0;
  };

  void report(const Op& op, unsigned lane, u64 byte, const Copy& copy, WaveContext& context) const {
    context.findings.add({Check::Waitcnt, 2, op.address, copy.address}, context.wave->workgroup, [&] {
      const std::vector<u32>& groups = threads_[copy.thread].groups;
      const auto from_its_own = std::ranges::count_if(groups, [&](u32 last) { return last >= copy.number; });
      const std::string wait =
          from_its_own == 0 ? "cp.async.wait_all" : fmt::format("cp.async.wait_group {}", from_its_own - 1);
      const std::string place = place_text(context, true, byte);
      const bool own = copy.thread == (context.wave->index * kRowLanes) + lane;
      return Finding{
          .message = fmt::format("{} is used while a copy into it may be outstanding; {} {} would cure it", place, wait,
                                 own ? "before the use" : "in the copying thread, and then a barrier,"),
          .parties = {party_of(context, (op.kind == Op::Kind::Load ? "reads " : "writes ") + place, op.address, lane),
                      {"copies into it", copy.address, context.wave->workgroup, copy.thread / kRowLanes,
                       copy.thread % kRowLanes}}};
    });
  }

  std::vector<Thread> threads_;
  std::vector<Copy> words_;
};

}  // namespace

std::unique_ptr<Observer> watch_async_copies(const Program& program) { return std::make_unique<AsyncCopies>(program); }

}  // namespace lanewise::sim
