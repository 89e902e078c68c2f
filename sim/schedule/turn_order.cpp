#include "sim/schedule/turn_order.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/interrupt.hpp"

namespace lanewise::sim {

TurnOrder::Range TurnOrder::claim() {
  const u64 first = std::min(next_.fetch_add(batch_, std::memory_order_relaxed), workgroups_);
  return {.first = first, .end = std::min(first + batch_, workgroups_)};
}

double TurnOrder::share_claimed() const {
  return static_cast<double>(std::min(next_.load(std::memory_order_relaxed), workgroups_)) /
         static_cast<double>(workgroups_);
}

bool TurnOrder::wait(u64 workgroup) const {
  constexpr unsigned kSpins = 2000;
  constexpr unsigned kYields = 2000;
  unsigned attempts = 0;
  for (const Place& place : places_) {
    while (place.workgroup.load(std::memory_order_acquire) < workgroup) {
      if (++attempts > kSpins + kYields) {
        throw_if_interrupted();
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      } else if (attempts > kSpins) {
        std::this_thread::yield();
      }
    }
  }
  return wanted(workgroup);
}

void TurnOrder::abandon_above(u64 workgroup) {
  u64 last = last_wanted_.load();
  while (workgroup < last && !last_wanted_.compare_exchange_weak(last, workgroup)) {
  }
}

}  // namespace lanewise::sim
