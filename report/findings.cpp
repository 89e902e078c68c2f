// What the checks found, as text.
#include "base/text.hpp"
#include "report/text.hpp"

namespace lanewise::report {

std::string finding_text(const sim::Finding& finding) {
  std::string text = fmt::format("{} [{}]: {}{}", finding.is_warning ? "warning" : "error",
                                 sim::kCheckNames[static_cast<size_t>(finding.check)], finding.message,
                                 finding.count == 1 ? "" : fmt::format(" ({} times)", finding.count));
  for (const sim::Party& party : finding.parties) {
    const auto [x, y, z] = party.position;
    text += fmt::format("\n  {}\n    {}: workgroup ({},{},{}), wave {}{}", party.code.text(), party.action, x, y, z,
                        party.wave, party.lane ? fmt::format(", lane {}", *party.lane) : "");
  }
  return text;
}

std::string findings_text(std::span<const sim::Finding> findings) {
  constexpr size_t kShown = 20;
  std::vector<std::string> parts;
  for (const bool warnings : {false, true}) {
    for (const sim::Finding& finding : findings) {
      if (finding.is_warning == warnings && parts.size() < kShown) parts.push_back(finding_text(finding));
    }
  }
  if (findings.size() > kShown)
    parts.push_back(fmt::format("... and {} more; --json gives them all", findings.size() - kShown));
  return join(parts, {}, "\n");
}

}  // namespace lanewise::report
