#include "runtime/stream.hpp"

#include "device_case.hpp"

namespace lanewise::runtime {
namespace {

constexpr const char* kKernels = R"(
  .entry twice(.param .u64 p) { .reg .u64 a, b; ld.param.u64 a, [p]; ld.global.u64 b, [a]; add.u64 b, b, b; st.global.u64 [a], b; }
  .entry increment(.param .u64 p) { .reg .u64 a, b; ld.param.u64 a, [p]; ld.global.u64 b, [a]; add.u64 b, b, 1; st.global.u64 [a], b; }
  // Counts in p[1] until p[0] is a pointer, and stores 5 through that.
  .entry follow(.param .u64 p) {
    .reg .u64 a, b; .reg .pred is_null; ld.param.u64 a, [p];
    again: red.global.add.u64 [a+8], 1; ld.volatile.global.u64 b, [a]; setp.eq.u64 is_null, b, 0; @is_null bra again;
    st.global.u64 [b], 5;
  })";

class Streams : public DeviceCase {
 public:
  void queue(Stream& stream, std::string_view kernel) {
    stream.launch(module.kernel(kernel), request_with(data.address), {});
  }
  void wait_until_it_counts() const {
    while (std::atomic_ref(word(data, 1)).load() == 0) std::this_thread::yield();
  }

  Module& module = load_ptx(kKernels);
  memory::Window data = device.memory.allocate("data", 16);
  Stream first{device};
  Stream second{device};
};

TEST_F(Streams, RunInTheOrderOfTheCalls) {
  for (unsigned round = 0; round < 20; ++round) {
    queue(first, "increment");
    queue(second, "twice");
  }
  launch(module.kernel("increment"), data.address);
  EXPECT_EQ(word(data), (1 << 21) - 1);
  first.synchronize(outcome);
  EXPECT_EQ(outcome.counters.waves, 20);
}

TEST_F(Streams, OneThatWaitsForTheHostHoldsBackOnlyThoseThatWaitForIt) {
  const Event start(device);
  const Event doubled(device);
  Stream third(device);
  first.wait_for(start);
  queue(first, "twice");
  first.signal(doubled);
  third.wait_for(doubled);
  queue(third, "increment");
  queue(second, "increment");
  second.synchronize(outcome);
  EXPECT_EQ(word(data), 1);
  EXPECT_FALSE(first.is_idle() || doubled.has_happened());
  start.signal();
  device.synchronize();
  EXPECT_EQ(word(data), 3);
}

TEST_F(Streams, AnErrorDropsLaterWorkAndIsThrownOnce) {
  const Event after(device);
  first.launch(module.kernel("twice"), request_with(0), {});
  queue(first, "increment");
  first.signal(after);
  after.wait();
  EXPECT_EQ(status_of([&] { first.synchronize(outcome); }), Status::Fault);
  EXPECT_EQ(word(data), 0);
  queue(first, "increment");
  first.synchronize(outcome);
  EXPECT_EQ(word(data), 1);
}

TEST_F(Streams, ABufferMadeWhileAKernelRunsIsSeenByItAndOutlastsIt) {
  queue(first, "follow");
  wait_until_it_counts();
  const memory::Window late = device.memory.allocate("late", 8);
  std::atomic_ref(word(data)).store(late.address);
  first.synchronize(outcome);
  ASSERT_TRUE(device.memory.window_at(late.address));
  EXPECT_EQ(word(late), 5);
}

TEST_F(Streams, WorkThatWaitsForItsOwnDeviceIsADeadlock) {
  first.enqueue([&](sim::Outcome&) { device.synchronize(); });
  EXPECT_EQ(status_of([&] { first.synchronize(outcome); }), Status::Fault);
}

TEST_F(Streams, ADeviceEndsUnderAnEndlessKernel) {
  queue(first, "follow");
  wait_until_it_counts();
  EXPECT_FALSE(first.is_idle());
}

}  // namespace
}  // namespace lanewise::runtime
