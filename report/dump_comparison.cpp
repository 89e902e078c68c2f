#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "report/counter_dump.hpp"
#include "report/json_values.hpp"

namespace lanewise::report {
namespace {

/// A launch's opcodes that never ran are left out of a dump.
std::optional<u64> value_in(const FlatDump& dump, const std::string& name) {
  if (const auto found = dump.find(name); found != dump.end()) return found->second;
  const size_t opcode = name.rfind("/opcode.");
  if (opcode != std::string::npos && dump.contains(name.substr(0, opcode) + "/waves")) return 0;
  return std::nullopt;
}

bool matches(const Threshold& threshold, const std::string& name) {
  const auto fits = [&](const std::string& text) {
    return fnmatch(threshold.pattern.c_str(), text.c_str(), FNM_CASEFOLD) == 0;
  };
  return fits(name) || fits(name.substr(name.rfind('/') + 1));
}

/// Such as "0:saxpy".
std::set<std::string> launches_in(const FlatDump& dump) {
  constexpr std::string_view kWaves = "/waves";
  std::set<std::string> launches;
  for (const auto& [name, value] : dump) {
    if (name.ends_with(kWaves)) launches.insert(name.substr(0, name.size() - kWaves.size()));
  }
  return launches;
}

/// A dump that has only totals leaves nothing to pair.
std::vector<std::string> unpaired_launches(const FlatDump& before, const FlatDump& after) {
  const std::set<std::string> earlier = launches_in(before);
  const std::set<std::string> later = launches_in(after);
  std::vector<std::string> unpaired;
  if (!earlier.empty() && !later.empty())
    std::ranges::set_symmetric_difference(earlier, later, std::back_inserter(unpaired));
  return unpaired;
}

double growth_percent(u64 before, u64 after) {
  return 100 * (static_cast<double>(after) - static_cast<double>(before)) / static_cast<double>(before);
}

}  // namespace

DumpComparison compare_dumps(const FlatDump& before, const FlatDump& after, std::span<const Threshold> thresholds) {
  std::set<std::string> names;
  for (const FlatDump* dump : {&before, &after}) {
    for (const auto& [name, value] : *dump) names.insert(name);
  }
  std::set<const Threshold*> used;
  std::string text;
  json::array changes;
  u64 failures = 0;
  u64 unmatched = 0;
  for (const std::string& name : names) {
    const std::optional<u64> old_value = value_in(before, name);
    const std::optional<u64> new_value = value_in(after, name);
    if (!old_value || !new_value) {
      ++unmatched;
      continue;
    }
    const double growth = growth_percent(*old_value, *new_value);
    bool fails = thresholds.empty();
    for (const Threshold& threshold : thresholds) {
      if (!matches(threshold, name)) continue;
      used.insert(&threshold);
      fails = growth > threshold.percent;
    }
    if (*old_value == *new_value) continue;
    failures += fails ? 1 : 0;
    text += fmt::format("{:>14} -> {:<14} {:>8}  {}{}\n", *old_value, *new_value,
                        *old_value == 0 ? "new" : fmt::format("{:+.1f}%", growth), name,
                        fails && !thresholds.empty() ? "  (over its threshold)" : "");
    changes.emplace_back(
        json::object{{"counter", valid(name)}, {"before", *old_value}, {"after", *new_value}, {"fails", fails}});
  }
  for (const Threshold& threshold : thresholds) {
    if (!used.contains(&threshold))
      throw bad_input("--threshold: '{}' matches no counter that both dumps have", threshold.pattern);
  }
  std::string message = counted(changes.size(), "counter") + " changed";
  if (!thresholds.empty()) message += fmt::format(", {} by more than allowed", failures);
  if (unmatched != 0) message += fmt::format("; not compared: {} in one dump only", counted(unmatched, "counter"));
  const std::vector<std::string> unpaired = unpaired_launches(before, after);
  if (!unpaired.empty()) message += fmt::format("; these launches are in one dump only: {}", join(unpaired));
  const Status status = failures == 0 && unpaired.empty() ? Status::Ok : Status::Mismatch;
  json::object object = envelope(status, message);
  object.insert({{"changes", changes}, {"not_compared", unmatched}});
  return {status, text + message + '\n', line(object)};
}

}  // namespace lanewise::report
