#include "sim/ir/operands.hpp"

#include <gtest/gtest.h>

#include <set>

#include "alu/operations/all.hpp"
#include "sim/ptx/fragment_layout.hpp"

namespace lanewise::sim {
namespace {

using Kind = Op::Kind;
using Sizes = std::array<unsigned, 4>;

Slot v(unsigned index, Type type = Type::U32) { return Slot::vector(index, type); }
Slot s(unsigned index, Type type = Type::U32) { return Slot::scalar(index, type); }

TEST(OperandSizes, ComeFromTheOperationAndNotFromALaterSlotsType) {
  const Op shift{
      .operation = Operation::ShiftLeft, .result = v(0, Type::U64), .sources = {v(2, Type::U64), v(4, Type::U64)}};
  EXPECT_EQ(OperandSizes(shift, 32).result, 2);
  EXPECT_EQ(OperandSizes(shift, 32).sources, (Sizes{2, 1, 0, 0}));
}

TEST(OperandSizes, ALaneMaskHasARegisterForEachRowAndAConditionHasOne) {
  Op select{.operation = Operation::Select, .result = v(0), .sources = {v(1), v(2), s(0, Type::Bool)}};
  EXPECT_EQ(OperandSizes(select, 32).sources[2], 1);
  EXPECT_EQ(OperandSizes(select, 64).sources[2], 2);
  select.kind = Kind::ComputeOnce;
  EXPECT_EQ(OperandSizes(select, 64).sources[2], 1);
}

TEST(OperandSizes, AnAccessMovesAsManyRegistersAsItHasBytes) {
  EXPECT_EQ(OperandSizes({.kind = Kind::Load, .access = {.bytes = 12}, .result = v(0)}, 32).result, 3);
  EXPECT_EQ(OperandSizes({.kind = Kind::Load, .access = {.bytes = 1}, .result = v(0)}, 32).result, 1);
  const Op store{.kind = Kind::Store, .access = {.bytes = 16}, .sources = {v(0, Type::U64), {}, v(2)}};
  EXPECT_EQ(OperandSizes(store, 32).sources, (Sizes{2, 0, 4, 0}));
}

/// The PTX manual gives mma.m16n8k16 four registers of f16 for A, two for B, and four of f32 for C and D.
TEST(OperandSizes, AMatrixTakesItsFragments) {
  const Op mma{.kind = Kind::Matrix,
               .result = v(0),
               .sources = {v(4), v(8), v(10)},
               .product = MatrixProduct::of({.m = 16, .n = 8, .k = 16, .layout = nv::lay_out_for_mma})};
  EXPECT_EQ(OperandSizes(mma, 32).result, 4);
  EXPECT_EQ(OperandSizes(mma, 32).sources, (Sizes{4, 2, 4, 0}));
}

TEST(ForEachRead, GivesRegistersAndTheMaskButNoConstant) {
  const Op add{
      .operation = Operation::Add, .result = v(0), .sources = {v(3), Slot::constant(1)}, .mask = s(6, Type::Bool)};
  std::vector<std::pair<Slot, unsigned>> reads;
  for_each_read(add, 64, [&](const Slot& slot, unsigned registers) { reads.emplace_back(slot, registers); });
  EXPECT_EQ(reads, (std::vector<std::pair<Slot, unsigned>>{{v(3), 1}, {s(6, Type::Bool), 2}}));
}

struct DefinitionKeys {
  std::set<std::tuple<Operation, Type, Type>> keys;

  template <Type Result, Type First, Type... Rest, class Function>
  void add(Operation operation, Function /*function*/) {
    EXPECT_TRUE(keys.emplace(operation, Result, First).second)
        << "operation " << static_cast<int>(operation) << " is defined twice from type " << static_cast<int>(First);
  }
};

/// Engines find a definition by these three, so a second one would never run.
TEST(Definitions, DifferInTheirOperationOrResultOrFirstSource) {
  DefinitionKeys table;
  alu::define_all_operations(table);
  EXPECT_FALSE(table.keys.empty());
}

}  // namespace
}  // namespace lanewise::sim
