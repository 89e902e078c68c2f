// Hands workgroups to threads in order, and says whose turn it is.
#pragma once

#include <atomic>
#include <vector>

#include "base/integers.hpp"

namespace lanewise::sim {

/// A workgroup has the turn once no thread is still on a lower one. Each thread publishes where it is, so
/// workgroups that never ask for the turn cost no communication.
class TurnOrder {
 public:
  struct Range {
    u64 first;
    u64 end;
  };

  TurnOrder(u64 workgroups, unsigned threads, u64 batch) : workgroups_(workgroups), batch_(batch), places_(threads) {}

  /// The next workgroups that no thread has; empty at the end.
  Range claim();
  [[nodiscard]] double share_claimed() const;

  void enter(unsigned thread, u64 workgroup) { places_[thread].workgroup.store(workgroup, std::memory_order_release); }
  void leave(unsigned thread) { enter(thread, ~u64{0}); }

  /// Returns when `workgroup` has the turn, with false if it is no longer wanted.
  [[nodiscard]] bool wait(u64 workgroup) const;

  /// Workgroups above one that has faulted are no longer wanted.
  void abandon_above(u64 workgroup);
  [[nodiscard]] bool wanted(u64 workgroup) const { return workgroup <= last_wanted_.load(std::memory_order_relaxed); }

 private:
  struct alignas(128) Place {
    std::atomic<u64> workgroup{0};
  };

  u64 workgroups_;
  u64 batch_;
  std::vector<Place> places_;
  std::atomic<u64> last_wanted_{~u64{0}};
  alignas(128) std::atomic<u64> next_{0};
};

}  // namespace lanewise::sim
