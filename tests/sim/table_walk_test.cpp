// Executes every row of the opcode tables on every target.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "base/error.hpp"
#include "decoder/amdgpu/print.hpp"
#include "support/snippet.hpp"

namespace lanewise::test {
namespace {

using amdgpu::Opcode;
using amdgpu::Shape;
using amdgpu::Table;

/// Encodings, from the manuals' field layouts, of which one suits the opcode. Results go to register 8 and up;
/// s[16:19] is both an address and a buffer descriptor, v[16:17] an address, and s20 and v20 are 0.
std::vector<u64> candidates(Table table, u64 op, bool gfx9) {
  constexpr u64 kVectors = (u64{256 + 32} << 32) | (u64{256 + 40} << 41) | (u64{256 + 48} << 50);
  constexpr u64 kScalarLane = (u64{256 + 32} << 32) | (u64{20} << 41);
  constexpr u64 kRegisters = (u64{32} << 40) | (u64{8} << 56);
  constexpr u64 kBuffer = (u64{32} << 40) | (u64{4} << 48) | (u64{20} << 56);
  switch (table) {
    case Table::Sop1: return {0xbe880014 | (op << 8)};
    case Table::Sop2: return {0x80082220 | (op << 23)};
    case Table::Sopk: return {0xb0080001 | (op << 23)};
    case Table::Sopc: return {0xbf000120 | (op << 16)};
    case Table::Sopp: return {0xbf800000 | (op << 16)};
    case Table::Smem: return {(gfx9 ? 0xc0020808 : 0xf4000808 | (u64{20} << 57)) | (op << 18)};
    case Table::Valu: {
      const u64 vop3 = (gfx9 ? 0xd0000008 : 0xd4000008) | (op << 16);
      return {vop3 | kVectors, vop3 | kScalarLane, vop3 | (u64{32} << 32) | (u64{20} << 41),
              0x7e100120 | ((op - (gfx9 ? 320 : 384)) % 128 << 9), 0x00105120 | (op % 64 << 25)};
    }
    case Table::Vop3p: return {(gfx9 ? 0xd3804008 : 0xcc004008) | (op << 16) | kVectors | (u64{3} << 59)};
    case Table::Vopd:
      return {0xc8005120 | (u64{8} << 22) | (op << 17) | (u64{256 + 33} << 32) | (u64{41} << 41) | (u64{4} << 49) |
              (u64{8} << 56)};
    case Table::Ds:
      return {0xd8000000 | (op << (gfx9 ? 17 : 18)) | (u64{20} << 32) | (u64{40} << 48) | kRegisters,
              0xd8000000 | (op << (gfx9 ? 17 : 18)) | (gfx9 ? 0x10000 : 0x20000)};
    case Table::Vmem: {
      const u64 flat = 0xdc000000 | (op << 18) | (u64{16} << 32) | kRegisters | (gfx9 ? 0 : u64{0x7c} << 48);
      const u64 global =
          0xdc000000 | (op << 18) | (u64{20} << 32) | kRegisters | (u64{16} << 48) | (gfx9 ? 0x8000 : 0x24000);
      const u64 buffer = 0xe0000000 | (op << 18) | kBuffer;
      return {global, flat, buffer, buffer | 0x4000, buffer | 0x10000};
    }
    case Table::Mtbuf: return {0xe8000000 | (op << 15) | (gfx9 ? 0x2200000 : 20 << 19) | kBuffer};
    case Table::Mimg: return {0xf0000100 | (op << 18), 0xf0000f80 | (op << 18), 0xf0008f80 | (op << 18)};
    case Table::Export: return {gfx9 ? 0xc4000000 : 0xf8000000};
    case Table::Interp: return {gfx9 ? 0xd4000000 | (op << 16) : 0xcd000000 | (op << 16) | kVectors};
    case Table::LdsDirect: return {0xce000000 | (op << 20)};
  }
  return {};
}

std::vector<u8> encode(const amdgpu::Isa& isa, Table table, const Opcode& row) {
  for (const u64 bits : candidates(table, row.number(isa.target->generation), isa.is_gfx9())) {
    std::vector<u8> code(12);
    std::memcpy(code.data(), &bits, sizeof bits);
    const auto issue = decode(isa, code);
    if (!issue || issue->second.value_or(issue->first).opcode != &row) continue;
    code.resize(issue->size);
    return code;
  }
  return {};
}

struct Ending {
  Status status = Status::Ok;
  std::string message;
  std::vector<u32> registers;
};

Ending execute(const amdgpu::Isa& isa, std::span<const u8> code, sim::HostSimd simd) {
  sim::amd::Workbench bench(isa, {.simd = simd});
  const u64 address = bench.memory.allocate("data", 4096).address;
  const std::array<u32, 4> descriptor{static_cast<u32>(address), static_cast<u32>(address >> 32), 4096,
                                      isa.is_gfx9() ? 0x27facU : 0x30014facU};
  std::mt19937 random(1);
  for (unsigned word = 0; word < 4; ++word) {
    bench.scalar(16 + word) = descriptor[word];
    bench.scalar(32 + word) = random();
  }
  for (unsigned lane = 0; lane < isa.wave_size; ++lane) {
    for (unsigned word = 0; word < 2; ++word) bench.vgpr(16 + word, lane) = descriptor[word];
    for (unsigned index = 32; index < 56; ++index) bench.vgpr(index, lane) = random();
  }
  Ending ending;
  try {
    bench.run(code);
  } catch (const Error& error) {
    return {error.status(), error.what(), {}};
  }
  for (unsigned index = 0; index < 64; ++index) {
    ending.registers.push_back(bench.scalar(index));
    for (unsigned lane = 0; lane < isa.wave_size; ++lane) ending.registers.push_back(bench.vgpr(index, lane));
  }
  return ending;
}

/// With these operands they trap, jump to address 0, or name a message that is not modelled.
bool may_stop(const Opcode& row) {
  constexpr std::array kShapes{Shape::Illegal, Shape::Trap, Shape::Jump,    Shape::Call,
                               Shape::Fork,    Shape::Join, Shape::Message, Shape::MessageWithResult};
  return std::ranges::find(kShapes, row.shape) != kShapes.end();
}

void check_row(const amdgpu::Isa& isa, Table table, const Opcode& row) {
  const std::string name(row.name_on(*isa.target));
  SCOPED_TRACE(name + " on " + std::string(isa.target->name));
  const std::vector<u8> code = encode(isa, table, row);
  ASSERT_FALSE(code.empty());
  const Ending ending = execute(isa, code, sim::HostSimd::Portable);
  if (row.grade_on(*isa.target) == amdgpu::Grade::NotModelled) {
    EXPECT_EQ(ending.status, Status::Unsupported);
    EXPECT_NE(ending.message.find(name.substr(name.find('_') + 1)), std::string::npos) << ending.message;
  } else if (!may_stop(row)) {
    EXPECT_EQ(ending.status, Status::Ok) << ending.message;
  }
  for (const sim::HostSimd simd : sim::available_simd()) {
    if (simd != sim::HostSimd::Portable)
      EXPECT_TRUE(execute(isa, code, simd).registers == ending.registers) << name_of(simd);
  }
}

TEST(TableWalk, EveryRowRunsOrStopsByNameAndAllHostsAgree) {
  for (const char* target : {"gfx1100", "gfx1100/64", "gfx1151", "gfx900", "gfx906"}) {
    const amdgpu::Isa isa = isa_of(target);
    for (unsigned index = 0; index < amdgpu::kTableCount; ++index) {
      const auto table = static_cast<Table>(index);
      if (table == Table::Vopd && isa.wave_size == 64) continue;
      for (const Opcode& row : opcodes(table)) {
        if (row.exists_on(*isa.target)) check_row(isa, table, row);
      }
    }
  }
}

}  // namespace
}  // namespace lanewise::test
