// A profile's numbers under the names that users see. docs/counters.md defines them.
#pragma once

#include "sim/profile/profile.hpp"

namespace lanewise::report {

using CounterTable = std::vector<std::pair<std::string, u64>>;

sim::Counts total_of(const sim::LaunchProfile& launch);
/// Those of one instruction, or of many.
CounterTable table_of(const sim::Counts& counts);
/// All but the opcodes are there even if they are 0.
CounterTable table_of(const sim::LaunchProfile& launch);
CounterTable table_of(const sim::Estimate& estimate);
/// Under the names that rocprof or Nsight Compute gives them.
CounterTable vendor_table(const sim::LaunchProfile& launch);

std::array<u64, sim::kUnitNames.size()> executions_by_unit(const sim::LaunchProfile& launch);
std::map<std::string, sim::Counts> counts_by_source_line(const sim::LaunchProfile& launch);
/// Null if it never happened.
const sim::InstructionProfile* first_with(const sim::LaunchProfile& launch, size_t event);
/// The percentage of lanes that were active.
double lane_use(const sim::Counts& counts, unsigned wave_size);
std::string traffic_name(std::pair<sim::CountedSpace, sim::AccessKind> kind);

}  // namespace lanewise::report
