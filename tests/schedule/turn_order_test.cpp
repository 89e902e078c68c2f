#include "sim/schedule/turn_order.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <thread>

namespace lanewise::sim {
namespace {

TEST(TurnOrder, HandsOutEachWorkgroupOnceAndInOrder) {
  TurnOrder order(10, 2, 4);
  for (const auto& [first, end] : {std::pair<u64, u64>{0, 4}, {4, 8}, {8, 10}, {10, 10}}) {
    const TurnOrder::Range range = order.claim();
    EXPECT_EQ(range.first, first);
    EXPECT_EQ(range.end, end);
  }
}

TEST(TurnOrder, WhatIsDoneInTurnIsDoneInOrder) {
  constexpr u64 kWorkgroups = 200;
  constexpr unsigned kThreads = 3;
  TurnOrder order(kWorkgroups, kThreads, 1);
  std::vector<u64> done;
  {
    std::vector<std::jthread> threads;
    for (unsigned thread = 0; thread < kThreads; ++thread) {
      threads.emplace_back([&, thread] {
        for (auto range = order.claim(); range.first != range.end; range = order.claim()) {
          order.enter(thread, range.first);
          if (order.wait(range.first)) done.push_back(range.first);
        }
        order.leave(thread);
      });
    }
  }
  EXPECT_EQ(done.size(), kWorkgroups);
  EXPECT_TRUE(std::ranges::is_sorted(done));
}

TEST(TurnOrder, TheLowestFaultDecidesWhatIsStillWanted) {
  TurnOrder order(10, 1, 1);
  order.abandon_above(3);
  order.abandon_above(7);
  EXPECT_TRUE(order.wanted(3));
  EXPECT_FALSE(order.wanted(4));
}

}  // namespace
}  // namespace lanewise::sim
