// Profiles and traces, for people and for their tools.
#pragma once

#include "sim/profile/trace.hpp"
#include "sim/schedule/dispatch.hpp"

namespace lanewise::report {

std::string profile_text(const sim::Counters& counters);
/// The instructions that ran and the source lines, with their counts.
std::string annotated_listing(const sim::Counters& counters);
/// One HTML file that needs no other.
std::string profile_page(const sim::Counters& counters);
/// The model's waves, in the Trace Event format that Perfetto opens.
std::string timeline_json(const sim::Counters& counters);

std::string trace_text(const sim::TraceEntry& entry);
/// The state at a stop.
std::string registers_text(const sim::TraceEntry& entry);
std::string trace_json(const sim::TraceEntry& entry);

/// What is worth saying about an instruction beyond how often it ran.
std::string remarks(const sim::Counts& counts);
/// A line for each kind of float event that happened, with its first place.
std::string float_events_text(const sim::LaunchProfile& launch);
std::string estimate_text(const sim::Estimate& estimate);

}  // namespace lanewise::report
