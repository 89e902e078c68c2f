// Scalar ALU and control instructions, with their symbolic immediates.
#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "decoder/amdgpu/printing.hpp"

namespace lanewise::amdgpu {
namespace {

struct Named {
  u32 number;
  std::string_view name;
};

std::string_view find_name(std::initializer_list<Named> names, u32 number) {
  for (const Named& each : names) {
    if (each.number == number) return each.name;
  }
  return "";
}

std::string small_number(u32 value) { return value <= 64 ? std::to_string(value) : fmt::format("{:#x}", value); }

struct Counter {
  std::string_view name;
  u32 value;
  u32 no_wait;
};

/// The counters that are waited for, or all of them if none is.
std::string counters_text(std::initializer_list<Counter> counters) {
  const bool none = std::ranges::all_of(counters, [](const Counter& each) { return each.value == each.no_wait; });
  std::vector<std::string> parts;
  for (const Counter& each : counters) {
    if (none || each.value != each.no_wait) parts.push_back(fmt::format("{}({})", each.name, each.value));
  }
  return join(parts, {}, " ");
}

std::string waitcnt_text(u32 value, bool gfx9) {
  if (gfx9) {
    return counters_text({{"vmcnt", field(value, 3, 0) | (field(value, 15, 14) << 4), 63},
                          {"expcnt", field(value, 6, 4), 7},
                          {"lgkmcnt", field(value, 11, 8), 15}});
  }
  return counters_text(
      {{"vmcnt", field(value, 15, 10), 63}, {"expcnt", field(value, 2, 0), 7}, {"lgkmcnt", field(value, 9, 4), 63}});
}

std::string dependencies_text(u32 value) {
  if (field(value, 6, 5) != 0) return fmt::format("{:#x}", value);
  return counters_text({{"depctr_hold_cnt", field(value, 7, 7), 1},
                        {"depctr_sa_sdst", field(value, 0, 0), 1},
                        {"depctr_va_vdst", field(value, 15, 12), 15},
                        {"depctr_va_sdst", field(value, 11, 9), 7},
                        {"depctr_va_ssrc", field(value, 8, 8), 1},
                        {"depctr_va_vcc", field(value, 1, 1), 1},
                        {"depctr_vm_vsrc", field(value, 4, 2), 7}});
}

std::string delay_text(u32 value) {
  constexpr std::array<std::string_view, 12> kCauses{"",
                                                     "VALU_DEP_1",
                                                     "VALU_DEP_2",
                                                     "VALU_DEP_3",
                                                     "VALU_DEP_4",
                                                     "TRANS32_DEP_1",
                                                     "TRANS32_DEP_2",
                                                     "TRANS32_DEP_3",
                                                     "FMA_ACCUM_CYCLE_1",
                                                     "SALU_CYCLE_1",
                                                     "SALU_CYCLE_2",
                                                     "SALU_CYCLE_3"};
  constexpr std::array<std::string_view, 6> kSkips{"", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"};
  std::vector<std::string> parts;
  const auto add = [&](std::string_view label, std::string_view kind, std::span<const std::string_view> names, u32 n) {
    if (n == 0) return;
    parts.push_back(n < names.size() ? fmt::format("{}({})", label, names[n])
                                     : fmt::format("{}(/* invalid {} value */)", label, kind));
  };
  add("instid0", "instid", kCauses, field(value, 3, 0));
  add("instskip", "instskip", kSkips, field(value, 6, 4));
  add("instid1", "instid", kCauses, field(value, 10, 7));
  return parts.empty() ? "0" : join(parts, {}, " | ");
}

std::string version_text(u32 value) {
  const std::string_view generation =
      find_name({{0, "GFX7"}, {4, "GFX10"}, {6, "GFX11"}, {9, "GFX12"}}, field(value, 7, 0));
  if (field(value, 12, 8) != 0) return fmt::format("{:#x}", value);
  std::string text = generation.empty() ? std::to_string(field(value, 7, 0)) : fmt::format("UC_VERSION_{}", generation);
  unsigned terms = 1;
  for (const auto& [index, name] : {Named{13, "W64"}, Named{14, "W32"}, Named{15, "MDP"}}) {
    if (!bit(value, index)) continue;
    if (terms++ > 1) text = fmt::format("({})", text);
    text += fmt::format("|UC_VERSION_{}_BIT", name);
  }
  return text;
}

std::string gfx9_message_text(u32 value) {
  const u32 id = field(value, 3, 0);
  const u32 operation = field(value, 6, 4);
  const u32 stream = field(value, 9, 8);
  const std::string_view name = find_name({{1, "INTERRUPT"},
                                           {2, "GS"},
                                           {3, "GS_DONE"},
                                           {4, "SAVEWAVE"},
                                           {5, "STALL_WAVE_GEN"},
                                           {6, "HALT_WAVES"},
                                           {7, "ORDERED_PS_DONE"},
                                           {8, "EARLY_PRIM_DEALLOC"},
                                           {9, "GS_ALLOC_REQ"},
                                           {10, "GET_DOORBELL"},
                                           {15, "SYSMSG"}},
                                          id);
  if (id == 2 || id == 3) {
    const std::string_view action = find_name({{1, "CUT"}, {2, "EMIT"}, {3, "EMIT_CUT"}}, operation);
    if (!action.empty()) return fmt::format("sendmsg(MSG_{}, GS_OP_{}, {})", name, action, stream);
    if (id == 3 && operation == 0 && stream == 0) return "sendmsg(MSG_GS_DONE, GS_OP_NOP)";
  } else if (id == 15) {
    const std::string_view action = find_name({{1, "ECC_ERR_INTERRUPT"}, {2, "REG_RD"}, {4, "TTRACE_PC"}}, operation);
    if (!action.empty() && stream == 0) return fmt::format("sendmsg(MSG_SYSMSG, SYSMSG_OP_{})", action);
  } else if (!name.empty() && operation == 0 && stream == 0) {
    return fmt::format("sendmsg(MSG_{})", name);
  }
  return (value & ~0x37fU) == 0 ? fmt::format("sendmsg({}, {}, {})", id, operation, stream) : std::to_string(value);
}

std::string message_text(u32 value, bool gfx9) {
  if (gfx9) return gfx9_message_text(value);
  const std::string_view name = find_name({{1, "INTERRUPT"},
                                           {2, "HS_TESSFACTOR"},
                                           {3, "DEALLOC_VGPRS"},
                                           {5, "STALL_WAVE_GEN"},
                                           {6, "HALT_WAVES"},
                                           {9, "GS_ALLOC_REQ"},
                                           {128, "RTN_GET_DOORBELL"},
                                           {129, "RTN_GET_DDID"},
                                           {130, "RTN_GET_TMA"},
                                           {131, "RTN_GET_REALTIME"},
                                           {132, "RTN_SAVE_WAVE"},
                                           {133, "RTN_GET_TBA"},
                                           {134, "RTN_GET_TBA_TO_PC"}},
                                          field(value, 7, 0));
  if (!name.empty()) return fmt::format("sendmsg(MSG_{})", name);
  return value <= 0xff ? fmt::format("sendmsg({}, 0, 0)", value) : std::to_string(value);
}

std::string hardware_register_text(u32 value, bool gfx9) {
  const u32 id = field(value, 5, 0);
  std::string_view name = find_name({{1, "MODE"},
                                     {2, "STATUS"},
                                     {3, "TRAPSTS"},
                                     {5, "GPR_ALLOC"},
                                     {6, "LDS_ALLOC"},
                                     {7, "IB_STS"},
                                     {15, "SH_MEM_BASES"}},
                                    id);
  if (name.empty() && gfx9)
    name = find_name({{4, "HW_ID"}, {16, "TBA_LO"}, {17, "TBA_HI"}, {18, "TMA_LO"}, {19, "TMA_HI"}}, id);
  if (name.empty() && !gfx9) {
    name = find_name({{18, "PERF_SNAPSHOT_PC_LO"},
                      {19, "PERF_SNAPSHOT_PC_HI"},
                      {20, "FLAT_SCR_LO"},
                      {21, "FLAT_SCR_HI"},
                      {23, "HW_ID1"},
                      {24, "HW_ID2"},
                      {27, "PERF_SNAPSHOT_DATA"},
                      {29, "SHADER_CYCLES"}},
                     id);
  }
  const std::string named = name.empty() ? std::to_string(id) : fmt::format("HW_REG_{}", name);
  const u32 offset = field(value, 10, 6);
  const u32 size = field(value, 15, 11) + 1;
  return offset == 0 && size == 32 ? fmt::format("hwreg({})", named)
                                   : fmt::format("hwreg({}, {}, {})", named, offset, size);
}

std::string index_mode_text(u32 value) {
  if (value > 15) return fmt::format("{:#x}", value);
  std::vector<std::string_view> parts;
  for (const auto& [index, name] : {Named{0, "SRC0"}, Named{1, "SRC1"}, Named{2, "SRC2"}, Named{3, "DST"}}) {
    if (bit(value, index)) parts.push_back(name);
  }
  return fmt::format("gpr_idx({})", join(parts, {}, ","));
}

/// Empty if the instruction has no immediate.
std::string immediate_text(const Isa& isa, const Instruction& instruction) {
  const Opcode& row = *instruction.opcode;
  const auto value = static_cast<u32>(instruction.immediate);
  const bool in_sopk = instruction.table == Table::Sopk;
  switch (row.shape) {
    case Shape::Branch:
    case Shape::SubvectorBegin:
    case Shape::SubvectorEnd: return std::to_string(value);
    case Shape::Call:
    case Shape::Fork: return in_sopk ? std::to_string(value) : "";
    case Shape::End: return value == 0 ? "" : std::to_string(value);
    case Shape::GetRegister:
    case Shape::SetRegister: return hardware_register_text(value, isa.is_gfx9());
    case Shape::IndexOn:
    case Shape::SetIndexMode: return index_mode_text(value);
    case Shape::MessageWithResult: return message_text(value, false);
    default: break;
  }
  if (row.shape <= Shape::SetRegister) return in_sopk ? fmt::format("{:#x}", value) : "";
  switch (row.variant) {
    case kNumber: return small_number(value);
    case kHexNumber: return fmt::format("{:#x}", value);
    case kCounters: return waitcnt_text(value, isa.is_gfx9());
    case kDependencies: return dependencies_text(value);
    case kAluDelay: return delay_text(value);
    case kVersion: return version_text(value);
    case kMessage: return message_text(value, isa.is_gfx9());
    default: return "";
  }
}

}  // namespace

std::string scalar_alu_text(const Isa& isa, const Instruction& instruction) {
  Line line(isa, instruction);
  const std::string immediate = immediate_text(isa, instruction);
  const bool immediate_first = instruction.opcode->shape == Shape::SetRegister;
  if (immediate_first) line.operand(immediate);
  line.operand(instruction.result);
  if (instruction.table != Table::Sopk || !instruction.result.present()) {
    for (const Operand& source : instruction.sources) line.operand(source);
  }
  if (!immediate_first && !immediate.empty()) line.operand(immediate);
  return line.text();
}

}  // namespace lanewise::amdgpu
