#include "report/campaigns.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "report/json_values.hpp"

namespace lanewise::report {

using verify::fuzz::Summary;

Status status_of(const Summary& summary) {
  const auto is_refusal = [](const Summary::Entry& entry) { return entry.finding.is_refusal(); };
  if (!summary.miscompiles.empty() || !std::ranges::all_of(summary.failures, is_refusal)) return Status::Mismatch;
  if (summary.was_interrupted) return Status::Fault;
  return summary.has_checked ? Status::Ok : Status::Unsupported;
}

std::string campaign_message(const Summary& summary) {
  std::vector<std::string> lines;
  if (summary.was_interrupted) lines.emplace_back("interrupted; the same command goes on from here");
  if (status_of(summary) == Status::Unsupported) lines.emplace_back("nothing was checked: no program was judged");
  for (const std::string& words : summary.idle_mutes)
    lines.push_back(fmt::format("--mute '{}' matches no cause", words));
  return join(lines, {}, "\n");
}

std::string campaign_line(const Summary& summary) {
  return fmt::format("{}, {} skipped; {} of miscompiles, {} of compiler failures, {} muted",
                     counted(summary.counts.programs, "program"), summary.counts.skipped,
                     counted(summary.miscompiles.size(), "cause"), summary.failures.size(), summary.muted);
}

std::string campaign_text(const Summary& summary) {
  std::string text;
  for (const auto* entries : {&summary.miscompiles, &summary.failures}) {
    for (const auto& [finding, file, hits] : *entries)
      text += fmt::format("{}  {} ({}, {})\n", file.string(), finding.cause, counted(hits, "time"),
                          counted(finding.instructions, "instruction"));
  }
  return text + campaign_line(summary) + '\n';
}

std::string campaign_json(const Summary& summary) {
  const auto entry_object = [](const Summary::Entry& entry) {
    return json::object{{"file", valid(entry.file.string())},
                        {"function", valid(entry.finding.function)},
                        {"cause", valid(entry.finding.cause)},
                        {"id", entry.finding.id()},
                        {"hits", entry.hits},
                        {"instructions", entry.finding.instructions}};
  };
  json::object object = envelope(status_of(summary), campaign_message(summary));
  const verify::fuzz::BatchCounts& counts = summary.counts;
  object.insert({{"programs", counts.programs},
                 {"skipped", counts.skipped},
                 {"instructions", counts.instructions},
                 {"inputs", counts.inputs},
                 {"muted", summary.muted},
                 {"seconds", {{"judge", summary.judging_seconds}, {"reduce", summary.reducing_seconds}}},
                 {"findings", array_of(summary.miscompiles, entry_object)},
                 {"failures", array_of(summary.failures, entry_object)}});
  return line(object);
}

}  // namespace lanewise::report
