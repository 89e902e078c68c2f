#include "sim/jit/liveness.hpp"

#include <gtest/gtest.h>

#include "support/listed_program.hpp"

namespace lanewise::sim::jit {
namespace {

const Slot kActive = test::small_layout().active_lanes;

Slot v(unsigned index) { return Slot::vector(index, Type::U32); }

Op move(const Slot& to, const Slot& from, const Slot& mask) {
  return {.operation = Operation::Move, .result = to, .sources = {from}, .mask = mask};
}

Op store(const Slot& value) {
  return {.kind = Op::Kind::Store, .access = {.bytes = 4}, .sources = {v(7), {}, value}, .mask = kActive};
}

Op change_active(Operation operation) {
  const Slot bits = kActive.as(Type::U32);
  return {.kind = Op::Kind::ComputeOnce,
          .operation = operation,
          .result = bits,
          .sources = {bits, Slot::scalar(0, Type::U32)}};
}

/// What is live before Ops that end the wave.
Live live_before(std::vector<Op> ops) {
  const Region region{.context = {.layout = test::small_layout()},
                      .blocks = {{.block = {.ops = std::move(ops), .exit = {.kind = Exit::Kind::End}}}},
                      .hot_blocks = 1};
  return Liveness(region).on_entry(0);
}

TEST(Liveness, ASourceIsDeadIfItsResultIs) { EXPECT_FALSE(live_before({move(v(0), v(1), kActive)}).has(v(1))); }

TEST(Liveness, AMaskedWriteEndsALifeIfTheSameLanesRead) {
  const Live live = live_before({move(v(0), v(1), kActive), store(v(0))});
  EXPECT_FALSE(live.has(v(0)));
  EXPECT_TRUE(live.has(v(1)));
  EXPECT_FALSE(live.has_idle(v(1)));
}

TEST(Liveness, IdleLanesKeepTheirValueIfTheMaskWidensBeforeTheRead) {
  EXPECT_TRUE(live_before({move(v(0), v(1), kActive), change_active(Operation::Or), store(v(0))}).has_idle(v(0)));
  EXPECT_FALSE(live_before({move(v(0), v(1), kActive), change_active(Operation::And), store(v(0))}).has(v(0)));
}

TEST(Liveness, AWriteUnderAnotherMaskOrToAHalfEndsNoLife) {
  EXPECT_TRUE(live_before({move(v(0), v(1), Slot::scalar(0, Type::Bool)), store(v(0))}).has(v(0)));
  const Slot half = v(0).as(Type::U16).in(Slot::Part::High);
  EXPECT_TRUE(live_before({move(half, v(1).as(Type::U16), kActive), store(v(0))}).has(v(0)));
}

TEST(Liveness, ReadingALaneReadsIdleOnesToo) {
  const Slot scalar = Slot::scalar(1, Type::U32);
  const Op read{.kind = Op::Kind::ReadLane, .result = scalar, .sources = {v(2), Slot::constant(5)}};
  EXPECT_TRUE(live_before({read, move(v(0), scalar, kActive), store(v(0))}).has_idle(v(2)));
}

TEST(Liveness, ARoutineMayReadAnythingButATrapOnlyItsSources) {
  Op op{.kind = Op::Kind::Call, .sources = {Slot::scalar(1, Type::U32)}, .routine = [](const Op&, WaveContext&) {}};
  EXPECT_TRUE(live_before({op}).has(v(3)));
  op.kind = Op::Kind::TrapIf;
  EXPECT_FALSE(live_before({op}).has(v(3)));
  EXPECT_TRUE(live_before({op}).has(op.sources[0]));
}

}  // namespace
}  // namespace lanewise::sim::jit
