#include "decoder/amdgpu/opcode.hpp"

#include <vector>

#include "decoder/amdgpu/tables/tables.hpp"

namespace lanewise::amdgpu {
namespace {

/// One target's rows by table and number.
using Index = std::array<std::vector<const Opcode*>, kTableCount>;

Index make_index(const Target& target) {
  Index index;
  for (unsigned table = 0; table < kTableCount; ++table) {
    for (const Opcode& row : opcodes(static_cast<Table>(table))) {
      if (!row.exists_on(target)) continue;
      const auto number = static_cast<size_t>(row.number(target.generation));
      if (index[table].size() <= number) index[table].resize(number + 1);
      index[table][number] = &row;
    }
  }
  return index;
}

}  // namespace

std::string_view Opcode::name_on(const Target& target) const {
  return target.is_gfx9() && !gfx9_name.empty() ? gfx9_name : name;
}

bool Opcode::exists_on(const Target& target) const {
  if (number(target.generation) == kAbsent) return false;
  if (has(kMadMixOnly)) return target.feature == Feature::MadMix;
  if (has(kDeepLearningOnly) && target.is_gfx9()) return target.feature == Feature::DeepLearning;
  return !has(kScalarFloatOnly) || target.feature == Feature::ScalarFloat;
}

Grade Opcode::grade_on(const Target& target) const {
  if (shape == Shape::Graphics || shape == Shape::Gds || shape == Shape::Debugger) return Grade::NotModelled;
  if (has(kDisputed)) return Grade::Disputed;
  if (has(kMeasured) && !target.is_gfx9()) return Grade::Measured;
  return has(kInexact) ? Grade::Approximate : Grade::Manual;
}

std::span<const Opcode> opcodes(Table table) {
  const std::array<std::span<const Opcode>, kTableCount> tables{
      kSop1Table, kSop2Table, kSopkTable, kSopcTable,  kSoppTable, kSmemTable,   kValuTable,   kVop3pTable,
      kVopdTable, kDsTable,   kVmemTable, kMtbufTable, kMimgTable, kExportTable, kInterpTable, kLdsDirectTable};
  return tables[static_cast<size_t>(table)];
}

const Opcode* find_opcode(const Target& target, Table table, unsigned number) {
  static const std::vector<Index> indices = [] {
    std::vector<Index> all;
    for (const Target& each : all_targets()) all.push_back(make_index(each));
    return all;
  }();
  const auto& rows = indices[static_cast<size_t>(&target - all_targets().data())][static_cast<size_t>(table)];
  return number < rows.size() ? rows[number] : nullptr;
}

std::string_view name_of(Grade grade) {
  constexpr std::array<std::string_view, 5> kNames{"measured", "manual", "approximate", "disputed", "not modelled"};
  return kNames[static_cast<size_t>(grade)];
}

}  // namespace lanewise::amdgpu
