#include "sim/schedule/replay_queue.hpp"

namespace lanewise::sim {

void ReplayQueue::finish(TurnOrder::Range batch, StoreLog& log) {
  const std::scoped_lock lock(mutex_);
  if (batch.first != replayed_until_) {
    entries_ += log.size();
    waiting_.emplace(batch.first, Waiting{batch.end, std::exchange(log, {})});
    return;
  }
  log.replay();
  replayed_until_ = batch.end;
  while (auto next = waiting_.extract(replayed_until_)) {
    entries_ -= next.mapped().log.size();
    next.mapped().log.replay();
    replayed_until_ = next.mapped().end;
  }
}

bool ReplayQueue::is_due(u64 workgroup) {
  const std::scoped_lock lock(mutex_);
  return workgroup == replayed_until_ || entries_ >= kMostEntries;
}

}  // namespace lanewise::sim
