#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "report/counter_table.hpp"
#include "report/profile.hpp"

namespace lanewise::report {
namespace {

double ratio(u64 part, u64 whole) { return static_cast<double>(part) / static_cast<double>(std::max<u64>(whole, 1)); }

/// "vector 60%, scalar 40%"
std::string shares(std::span<const std::string_view> names, std::span<const u64> values) {
  const u64 total = std::reduce(values.begin(), values.end());
  std::vector<std::string> parts;
  for (size_t index = 0; index < values.size(); ++index) {
    if (values[index] != 0) parts.push_back(fmt::format("{} {:.1f}%", names[index], 100 * ratio(values[index], total)));
  }
  return parts.empty() ? "none" : join(parts);
}

std::string heading(const sim::LaunchProfile& launch) {
  return fmt::format("{} on {}: {} of {}, {}\n", launch.resources.kernel, launch.resources.target,
                     counted(launch.waves, "wave"), launch.wave_size,
                     counted(total_of(launch).executions, "wave instruction"));
}

std::string exact_text(const sim::LaunchProfile& launch) {
  const sim::Counts total = total_of(launch);
  std::string text = fmt::format("  lanes: {:.1f}% active; divergent branches: {}\n", lane_use(total, launch.wave_size),
                                 total.divergent);
  for (size_t type = 0; type < total.flops.size(); ++type) {
    if (total.flops[type] != 0) text += fmt::format("  {} FLOPs: {}\n", sim::kFlopNames[type], total.flops[type]);
  }
  for (const auto& [kind, traffic] : total.traffic) {
    text += fmt::format("  {}: {}, {}, ", traffic_name(kind), counted(traffic.requests, "request"),
                        counted(traffic.bytes, "byte"));
    text += kind.first == sim::CountedSpace::Shared
                ? counted(traffic.conflicts, "bank conflict") + '\n'
                : fmt::format("{:.1f} sectors for each request\n", ratio(traffic.sectors, traffic.requests));
  }
  return text + float_events_text(launch);
}

std::string annotated_row(const sim::LaunchProfile& launch, const sim::Counts& counts, std::string_view what) {
  const std::string said = remarks(counts);
  return fmt::format("{:>12} {:>6}  {}{}{}\n", counts.executions,
                     launch.is_exact ? fmt::format("{:.0f}%", lane_use(counts, launch.wave_size)) : "", what,
                     said.empty() ? "" : "  ; ", said);
}

}  // namespace

std::string remarks(const sim::Counts& counts) {
  std::vector<std::string> parts;
  if (counts.divergent != 0) parts.push_back(fmt::format("{} divergent", counts.divergent));
  for (const auto& [kind, traffic] : counts.traffic) {
    if (traffic.conflicts != 0) parts.push_back(counted(traffic.conflicts, "bank conflict"));
    if (traffic.sectors != 0 && kind.first != sim::CountedSpace::Constant)
      parts.push_back(
          fmt::format("{} {:.1f} sectors each", traffic_name(kind), ratio(traffic.sectors, traffic.requests)));
  }
  for (size_t event = 0; event < counts.events.size(); ++event) {
    if (counts.events[event].count != 0)
      parts.push_back(fmt::format("{} {}", sim::kFloatEventNames[event], counts.events[event].count));
  }
  if (counts.stall_cycles != 0) parts.push_back(fmt::format("estimated stall {}", counts.stall_cycles));
  return join(parts);
}

std::string float_events_text(const sim::LaunchProfile& launch) {
  const sim::Counts total = total_of(launch);
  std::string text;
  for (size_t event = 0; event < total.events.size(); ++event) {
    const sim::InstructionProfile* instruction = first_with(launch, event);
    if (instruction == nullptr) continue;
    const auto& [count, first] = total.events[event];
    const sim::Dim3 workgroup = sim::position_in(launch.shape.grid, first.workgroup);
    text += fmt::format("  {}: {}, first in workgroup ({}, {}, {}), wave {}, lane {}, at {}\n",
                        sim::kFloatEventNames[event], count, workgroup[0], workgroup[1], workgroup[2], first.wave,
                        first.lane, instruction->code.text());
  }
  return text;
}

std::string estimate_text(const sim::Estimate& estimate) {
  const auto hits = [](const sim::CacheCounts& cache) {
    return fmt::format("{} {:.1f}%", cache.name, 100 * ratio(cache.hits, cache.hits + cache.misses));
  };
  return fmt::format(
      "  estimate for {}: {} cycles, {:.1f} microseconds\n    occupancy: {} of {} waves for each SIMD, limited by {}\n "
      "   cache hits: {}\n    stalls: {}\n",
      estimate.gpu, estimate.cycles, static_cast<double>(estimate.cycles) / estimate.clock_mhz,
      estimate.occupancy.waves_per_simd, estimate.occupancy.most_waves_per_simd, estimate.occupancy.limit,
      join(estimate.caches, hits), shares(sim::kStallNames, estimate.stalls));
}

std::string profile_text(const sim::Counters& counters) {
  std::string text;
  for (const sim::LaunchProfile& launch : counters.launches) {
    text += heading(launch) + fmt::format("  units: {}\n", shares(sim::kUnitNames, executions_by_unit(launch)));
    if (launch.is_exact) text += exact_text(launch);
    if (launch.estimate) text += estimate_text(*launch.estimate);
  }
  return text;
}

std::string annotated_listing(const sim::Counters& counters) {
  std::string text;
  for (const sim::LaunchProfile& launch : counters.launches) {
    text += heading(launch) + "  executions  lanes\n";
    std::string_view source;
    for (const auto& [code, facts, counts] : launch.instructions) {
      if (code.source != source && !code.source.empty()) text += fmt::format("{:21}; {}\n", "", code.source);
      source = code.source;
      text += annotated_row(launch, counts, fmt::format("{}: {}", code.place, code.instruction));
    }
    const auto lines = counts_by_source_line(launch);
    std::vector<std::pair<std::string, sim::Counts>> hottest(lines.begin(), lines.end());
    std::ranges::sort(hottest, [](const auto& a, const auto& b) {
      return std::tie(b.second.executions, a.first) < std::tie(a.second.executions, b.first);
    });
    if (!hottest.empty()) text += "by source line:\n";
    for (const auto& [place, counts] : hottest) text += annotated_row(launch, counts, place);
  }
  return text;
}

}  // namespace lanewise::report
