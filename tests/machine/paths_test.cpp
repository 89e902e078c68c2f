#include "sim/machine/paths.hpp"

#include <gtest/gtest.h>

#include "support/listed_program.hpp"

namespace lanewise::sim {
namespace {

class Warp : public testing::Test {
 protected:
  Warp() {
    wave_.registers = memory::HostBytes(program_.layout.bytes());
    context_.wave = &wave_;
    context_.write(program_.layout.active_lanes, 0xff);
  }

  /// Gives the address and the lanes that run next.
  std::pair<u64, u32> leave(const Exit& exit, bool spinning = false) {
    choice = wave_.paths.follow(exit, context_, spinning);
    context_.write(program_.layout.active_lanes, choice.lanes);
    return {choice.address, choice.lanes};
  }

  static Exit split(u32 taken, u64 to, u64 otherwise) {
    return {.kind = Exit::Kind::Split, .operand = Slot::constant(taken), .next = {otherwise}, .taken = {to}};
  }
  static Exit jump(u64 to) { return split(0, to, to); }
  static Exit converge(u32 members, u64 to, u64 key = 1) {
    return {.kind = Exit::Kind::Converge, .operand = Slot::constant(members), .next = {to}, .key = key};
  }
  static std::pair<u64, u32> at(u64 address, u32 lanes) { return {address, lanes}; }

  Paths::Choice choice;

 private:
  test::ListedProgram program_;
  memory::GlobalMemory memory_;
  Wave wave_;
  WaveContext context_{program_, memory_, program_};
};

TEST_F(Warp, TheLowerSideRunsFirstAndBothMeetAtTheJoin) {
  EXPECT_EQ(leave(split(0x0f, 20, 10)), at(10, 0xf0));
  EXPECT_EQ(leave(jump(30)), at(20, 0x0f));
  EXPECT_EQ(leave(jump(30)), at(30, 0xff));
}

TEST_F(Warp, APathThatSpinsStepsAside) {
  EXPECT_EQ(leave(split(0x01, 20, 10)), at(10, 0xfe));
  EXPECT_EQ(leave(jump(10), true), at(20, 0x01));
}

TEST_F(Warp, MembersWaitForEachOther) {
  leave(split(0x0f, 20, 10));
  EXPECT_EQ(leave(converge(0xff, 11)), at(20, 0x0f));
  EXPECT_EQ(leave(converge(0xff, 21)), at(11, 0xf0));
  EXPECT_EQ(choice.released, 0xff);
}

TEST_F(Warp, NoneWaitsForAThreadThatHasEnded) {
  leave(split(0x0f, 20, 10));
  leave(converge(0xff, 11));
  EXPECT_EQ(leave({.kind = Exit::Kind::End}), at(11, 0xf0));
}

TEST_F(Warp, WaitingAtDifferentInstructionsIsADeadlock) {
  leave(split(0x0f, 20, 10));
  leave(converge(0xff, 11, 1));
  EXPECT_THROW(leave(converge(0xff, 21, 2)), Error);
}

TEST_F(Warp, ReachesABarrierOnlyWithAllItsThreads) {
  leave(split(0x0f, 20, 10));
  leave({.kind = Exit::Kind::Barrier, .next = {11}});
  EXPECT_FALSE(choice.at_barrier);
  leave({.kind = Exit::Kind::Barrier, .next = {21}});
  EXPECT_TRUE(choice.at_barrier);
}

}  // namespace
}  // namespace lanewise::sim
