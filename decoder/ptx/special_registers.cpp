#include "decoder/ptx/special_registers.hpp"

#include "base/text.hpp"

namespace lanewise::ptx {
namespace {

using enum Special;

constexpr Gate kGlobalTimer{30, 31};
constexpr Gate kClusters{90, 78};
constexpr Gate kReservedShared{80, 76};

constexpr auto kRegisters = std::to_array<SpecialRegister>({
    {.name = "%tid", .special = ThreadId, .elements = 4, .was_narrower = true},
    {.name = "%ntid", .special = BlockSize, .elements = 4, .was_narrower = true},
    {.name = "%ctaid", .special = BlockId, .elements = 4, .was_narrower = true},
    {.name = "%nctaid", .special = GridSize, .elements = 4, .was_narrower = true},
    {.name = "%gridid", .special = GridId, .bits = 64, .was_narrower = true},
    {"%laneid", LaneId},
    {"%warpid", WarpId},
    {"%nwarpid", WarpCount},
    {"%smid", ProcessorId},
    {"%nsmid", ProcessorCount},
    {"%lanemask_eq", LanesEqual},
    {"%lanemask_lt", LanesBelow},
    {"%lanemask_le", LanesAtMost},
    {"%lanemask_gt", LanesAbove},
    {"%lanemask_ge", LanesAtLeast},
    {"%clock", Clock},
    {"%clock64", Clock, 64},
    {"%clock_hi", ClockHigh, 32, {.version = 50}},
    {"%globaltimer", Clock, 64, kGlobalTimer},
    {"%globaltimer_lo", Clock, 32, kGlobalTimer},
    {"%globaltimer_hi", ClockHigh, 32, kGlobalTimer},
    {"%dynamic_smem_size", DynamicShared, 32, {.version = 41}},
    {"%total_smem_size", TotalShared, 32, {.version = 41}},
    {"%aggr_smem_size", NotModelled, 32, {90, 81}},
    {"%current_graph_exec", NotModelled, 64, {50, 80}},
    {"%is_explicit_cluster", NotModelled, 1, kClusters},
    {"%clusterid", NotModelled, 32, kClusters, 4},
    {"%nclusterid", NotModelled, 32, kClusters, 4},
    {"%cluster_ctaid", NotModelled, 32, kClusters, 4},
    {"%cluster_nctaid", NotModelled, 32, kClusters, 4},
    {"%cluster_ctarank", NotModelled, 32, kClusters},
    {"%cluster_nctarank", NotModelled, 32, kClusters},
    {"%reserved_smem_offset_begin", NotModelled, 32, kReservedShared},
    {"%reserved_smem_offset_end", NotModelled, 32, kReservedShared},
    {"%reserved_smem_offset_cap", NotModelled, 32, kReservedShared},
});

/// Registers whose names have a number below `count` between the row's name and `suffix`.
struct Family {
  SpecialRegister row;
  unsigned count = 0;
  std::string_view suffix;
};

constexpr auto kFamilies = std::to_array<Family>({
    {{"%envreg", Environment}, 32},
    {{"%pm"}, 8},
    {{"%pm", NotModelled, 64, {50, 40}}, 8, "_64"},
    {{"%reserved_smem_offset_", NotModelled, 32, kReservedShared}, 2},
});

}  // namespace

const SpecialRegister* find_special(std::string_view name) {
  if (const auto* const found = std::ranges::find(kRegisters, name, &SpecialRegister::name); found != kRegisters.end())
    return found;
  for (const auto& [row, count, suffix] : kFamilies) {
    if (!name.starts_with(row.name) || !name.ends_with(suffix)) continue;
    const std::string_view number = name.substr(row.name.size(), name.size() - row.name.size() - suffix.size());
    if (parse_unsigned(number).value_or(count) < count) return &row;
  }
  return nullptr;
}

}  // namespace lanewise::ptx
