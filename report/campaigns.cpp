#include "report/campaigns.hpp"

#include "base/text.hpp"
#include "report/json_values.hpp"

namespace lanewise::report {

using verify::fuzz::Summary;

Status status_of(const Summary& summary) { return summary.miscompiles.empty() ? Status::Ok : Status::Mismatch; }

std::string campaign_line(const Summary& summary) {
  return fmt::format("{}, {} skipped; {} of miscompiles, {} of compiler failures, {} muted",
                     counted(summary.tally.programs, "program"), summary.tally.skipped,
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
  json::object object = envelope(status_of(summary), "");
  const verify::fuzz::Tally& tally = summary.tally;
  object.insert({{"programs", tally.programs},
                 {"skipped", tally.skipped},
                 {"instructions", tally.instructions},
                 {"inputs", tally.inputs},
                 {"muted", summary.muted},
                 {"seconds", {{"judge", summary.judging_seconds}, {"reduce", summary.reducing_seconds}}},
                 {"findings", array_of(summary.miscompiles, entry_object)},
                 {"failures", array_of(summary.failures, entry_object)}});
  return line(object);
}

}  // namespace lanewise::report
