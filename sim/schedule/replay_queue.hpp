// Replays the logs of stores in the order of their workgroups.
#pragma once

#include <map>
#include <mutex>

#include "sim/machine/store_log.hpp"
#include "sim/schedule/turn_order.hpp"

namespace lanewise::sim {

/// The logs of batches that have ended while a lower one is still running.
class ReplayQueue {
 public:
  /// Replays all that no running batch comes before, and leaves `log` empty.
  void finish(TurnOrder::Range batch, StoreLog& log);
  /// Whether a batch that starts there had better take its turn at once: it need not wait, or the queue is full.
  [[nodiscard]] bool is_due(u64 workgroup);

 private:
  static constexpr size_t kMostEntries = size_t{1} << 21;

  struct Waiting {
    u64 end;
    StoreLog log;
  };
  std::mutex mutex_;
  std::map<u64, Waiting> waiting_;  ///< by first workgroup
  u64 replayed_until_ = 0;
  size_t entries_ = 0;
};

}  // namespace lanewise::sim
