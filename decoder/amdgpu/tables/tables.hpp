// The opcode tables, and the check that each one passes at compile time.
#pragma once

#include <span>

#include "decoder/amdgpu/opcode.hpp"

namespace lanewise::amdgpu {

extern const std::span<const Opcode> kSop1Table, kSop2Table, kSopkTable, kSopcTable, kSoppTable, kSmemTable, kValuTable,
    kVop3pTable, kVopdTable, kDsTable, kVmemTable, kMtbufTable, kMimgTable, kExportTable, kInterpTable, kLdsDirectTable;

/// Fails the build if two rows share a number, or if an arithmetic row has no operation.
consteval std::span<const Opcode> checked(std::span<const Opcode> rows) {
  for (const Generation generation : {Generation::Gfx11, Generation::Gfx9}) {
    std::array<bool, 1024> taken{};
    for (const Opcode& row : rows) {
      // The unfused mix opcodes stand in for the fused ones, under the same numbers.
      if (row.number(generation) == kAbsent || row.has(kMadMixOnly)) continue;
      bool& number_taken = taken.at(static_cast<size_t>(row.number(generation)));
      if (number_taken) throw "two rows have one opcode number";
      number_taken = true;
    }
  }
  for (const Opcode& row : rows) {
    if (row.shape <= Shape::Wmma && row.operation == Operation::Unset) throw "a row has no operation";
  }
  return rows;
}

}  // namespace lanewise::amdgpu
