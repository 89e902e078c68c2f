// The coverage page, from the opcode tables.
#include "report/coverage.hpp"

#include <array>
#include <map>

#include "base/text.hpp"
#include "decoder/amdgpu/opcode.hpp"
#include "decoder/amdgpu/print.hpp"
#include "decoder/ptx/form.hpp"
#include "report/json_values.hpp"
#include "report/text.hpp"

namespace lanewise::report {
namespace {

using amdgpu::Grade;
using amdgpu::Opcode;
using amdgpu::Table;

constexpr std::string_view kIntroduction = R"(# Instruction coverage

`lanewise coverage` writes this page from the opcode tables. [Fidelity](fidelity.md) explains the grades. An
instruction that is not modelled decodes and prints, and stops a run with status 4 when it is reached.
Each AMD opcode works in every form that it has: VOP3, DPP16, DPP8, SDWA and VOPD.
)";

struct TableName {
  std::string_view key;  ///< in JSON
  std::string_view heading;
};

constexpr std::array<TableName, amdgpu::kTableCount> kTableNames{{
    {"sop1", "SOP1"},
    {"sop2", "SOP2"},
    {"sopk", "SOPK"},
    {"sopc", "SOPC"},
    {"sopp", "SOPP"},
    {"smem", "SMEM"},
    {"valu", "VOP1, VOP2, VOPC and VOP3"},
    {"vop3p", "VOP3P"},
    {"vopd", "VOPD"},
    {"ds", "DS"},
    {"vmem", "FLAT, GLOBAL, SCRATCH and MUBUF (without their prefixes)"},
    {"mtbuf", "MTBUF"},
    {"mimg", "MIMG"},
    {"export", "EXP"},
    {"interpolation", "Interpolation"},
    {"lds-direct", "LDSDIR"},
}};

/// With the processors that have it, if some of its generation do not.
std::string entry(const Opcode& row, amdgpu::Generation generation) {
  std::string text;
  std::vector<std::string_view> having;
  bool all = true;
  for (const amdgpu::Target& target : amdgpu::all_targets()) {
    if (target.generation != generation) continue;
    text = fmt::format("`{}`", row.name_on(target));
    row.exists_on(target) ? having.push_back(target.name) : void(all = false);
  }
  return all ? text : fmt::format("{} ({})", text, join(having));
}

std::string generation_text(const amdgpu::Target& target) {
  std::string text;
  for (unsigned table = 0; table < amdgpu::kTableCount; ++table) {
    std::map<Grade, std::vector<std::string>> by_grade;
    for (const Opcode& row : amdgpu::opcodes(static_cast<Table>(table))) {
      if (row.number(target.generation) != amdgpu::kAbsent)
        by_grade[row.grade_on(target)].push_back(entry(row, target.generation));
    }
    if (by_grade.empty()) continue;
    text += fmt::format("\n### {}\n\n", kTableNames[table].heading);
    for (const auto& [grade, entries] : by_grade)
      text += fmt::format("- **{}**: {}\n", amdgpu::name_of(grade), join(entries));
  }
  return text;
}

std::string ptx_text() {
  std::string text =
      "\n## PTX: sm_30 to sm_90a\n\nBraces are optional, and bars are choices. `.cluster` and `.shared::cluster` are "
      "not modelled anywhere.\n";
  std::string_view heading;
  for (const ptx::Row& row : ptx::rows()) {
    if (std::exchange(heading, row.heading) != row.heading) text += fmt::format("\n### {}\n\n", heading);
    const bool plain = row.grade == "manual" || row.grade == "none";
    text += fmt::format("- `{}`{}\n", ptx::syntax_of(row), plain ? "" : fmt::format(": **{}**", row.grade));
  }
  return text;
}

/// A vector memory row has one for each address form that it takes.
std::vector<std::string> mnemonics_of(const amdgpu::Target& target, Table table, const Opcode& row) {
  using amdgpu::Segment;
  if (table != Table::Vmem) return {std::string(row.name_on(target))};
  std::vector<std::string> names;
  for (const auto& [flag, segment] : {std::pair{amdgpu::kFlat, Segment::Flat},
                                      {amdgpu::kGlobal, Segment::Global},
                                      {amdgpu::kScratch, Segment::Scratch},
                                      {amdgpu::kBuffer, Segment::Buffer}}) {
    if (!row.has(flag)) continue;
    names.push_back(amdgpu::mnemonic({&target, target.default_wave_size()},
                                     {.opcode = &row, .table = table, .memory = {.segment = segment}}));
  }
  return names;
}

json::array instructions_of(const amdgpu::Target& target) {
  json::array instructions;
  for (unsigned table = 0; table < amdgpu::kTableCount; ++table) {
    for (const Opcode& row : amdgpu::opcodes(static_cast<Table>(table))) {
      if (!row.exists_on(target)) continue;
      for (const std::string& name : mnemonics_of(target, static_cast<Table>(table), row)) {
        instructions.push_back({{"name", name},
                                {"table", kTableNames[table].key},
                                {"number", row.number(target.generation)},
                                {"grade", amdgpu::name_of(row.grade_on(target))}});
      }
    }
  }
  return instructions;
}

}  // namespace

std::string coverage_json() {
  json::object targets;
  for (const amdgpu::Target& target : amdgpu::all_targets()) targets[target.name] = instructions_of(target);
  json::object object = envelope(Status::Ok, "");
  object["text"] = coverage_page();
  object["amdgpu"] = std::move(targets);
  return line(object);
}

std::string coverage_page() {
  return fmt::format("{}\n## GFX11: gfx1100 to gfx1103, gfx1150 and gfx1151\n{}\n## GFX9: gfx900 and gfx906\n{}{}",
                     kIntroduction, generation_text(amdgpu::find_target("gfx1100")),
                     generation_text(amdgpu::find_target("gfx900")), ptx_text());
}

}  // namespace lanewise::report
