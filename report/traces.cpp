#include "base/text.hpp"
#include "report/json_values.hpp"
#include "report/profile.hpp"

namespace lanewise::report {
namespace {

std::string hex(u64 value, unsigned bits) { return fmt::format("{:#0{}x}", value, 2 + ((bits + 3) / 4)); }

std::string values_text(std::string_view verb, const std::vector<sim::TracedValue>& values) {
  std::string text;
  for (const sim::TracedValue& value : values) {
    const bool is_uniform = std::ranges::adjacent_find(value.values, std::not_equal_to{}) == value.values.end();
    const auto shown =
        std::span(value.values).first(is_uniform ? std::min<size_t>(value.values.size(), 1) : value.values.size());
    text += fmt::format("  {}{} = {}\n", verb, value.name,
                        join(shown, [&](u64 bits) { return hex(bits, value.bits); }, " "));
  }
  return text;
}

json::object values_object(const std::vector<sim::TracedValue>& values) {
  json::object object;
  for (const sim::TracedValue& value : values) {
    const json::array lanes = array_of(value.values, [&](u64 bits) { return hex(bits, value.bits); });
    object[valid(value.name)] = value.varies_by_lane ? json::value(lanes) : lanes[0];
  }
  return object;
}

}  // namespace

std::string trace_text(const sim::TraceEntry& entry) {
  return fmt::format("workgroup ({}, {}, {}), wave {}, lanes {:#x}: {}\n", entry.workgroup[0], entry.workgroup[1],
                     entry.workgroup[2], entry.wave, entry.lanes, entry.code.text()) +
         values_text("read  ", entry.reads) + values_text("wrote ", entry.writes);
}

std::string registers_text(const sim::TraceEntry& entry) {
  return fmt::format("  active lanes = {:#x}\n", entry.active) + values_text("", entry.reads);
}

std::string trace_json(const sim::TraceEntry& entry) {
  return line({{"workgroup", array_of(entry.workgroup, std::identity{})},
               {"wave", entry.wave},
               {"place", valid(entry.code.place)},
               {"instruction", valid(entry.code.instruction)},
               {"source", entry.code.source.empty() ? json::value() : valid(entry.code.source)},
               {"active", hex(entry.active, 4)},
               {"lanes", hex(entry.lanes, 4)},
               {"reads", values_object(entry.reads)},
               {"writes", values_object(entry.writes)}});
}

std::string timeline_json(const sim::Counters& counters) {
  json::array events;
  size_t process = 0;
  for (const sim::LaunchProfile& launch : counters.launches) {
    if (!launch.estimate) continue;
    const sim::Estimate& estimate = *launch.estimate;
    events.emplace_back(json::object{{"name", "process_name"},
                                     {"ph", "M"},
                                     {"pid", ++process},
                                     {"args", json::object{{"name", valid(launch.resources.kernel + " (estimate)")}}}});
    for (const sim::Span& span : estimate.timeline) {
      const std::string name = span.stall ? std::string(sim::kStallNames[static_cast<size_t>(*span.stall)])
                                          : fmt::format("workgroup {}, wave {}", span.workgroup, span.wave);
      // A cycle is shown as a microsecond: whole numbers keep the slices nested.
      events.emplace_back(json::object{{"name", name},
                                       {"ph", "X"},
                                       {"pid", process},
                                       {"tid", span.slot + 1},
                                       {"ts", span.start},
                                       {"dur", span.cycles}});
    }
  }
  return line({{"traceEvents", events}});
}

}  // namespace lanewise::report
