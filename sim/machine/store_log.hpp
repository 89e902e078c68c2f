// Gives stores by different workgroups to one place the result of the workgroups' order, without making any wait.
//
// A thread that runs a batch of workgroups ahead of its turn stores to memory as usual, and also logs each store. The
// log is replayed once all lower batches have ended and have been replayed. So the last write to any byte is always
// that of the highest workgroup that stored to it. A replay writes no byte that its own batch did not write, and leaves
// it with that batch's last value, so the rest of a race-free kernel cannot notice it.
#pragma once

#include <map>
#include <mutex>

#include "sim/machine/wave.hpp"
#include "sim/schedule/turn_order.hpp"

namespace lanewise::sim {

class StoreLog {
 public:
  void add(u8* host, std::span<const u8> bytes);
  /// For a Store that has just been done. Leaves out the lanes that did not go to a buffer.
  void add(const Op& op, const WaveContext& context);
  /// Does the stores again, and forgets them.
  void replay();

  [[nodiscard]] size_t size() const { return entries_.size(); }
  /// Its thread should wait for the turn, after which it needs no log.
  [[nodiscard]] bool is_full() const { return size() >= kMostEntries; }

 private:
  static constexpr size_t kMostEntries = size_t{1} << 18;

  struct Entry {
    u8* host;
    u32 value;
    u32 bytes;
  };
  std::vector<Entry> entries_;
};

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
