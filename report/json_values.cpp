#include "report/json_values.hpp"

#include <boost/locale/encoding_utf.hpp>

namespace lanewise::report {

json::string valid(std::string_view text) {
  return json::string(boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size()));
}

json::object envelope(Status status, std::string_view message) {
  constexpr std::array<const char*, 5> kNames{"ok", "mismatch", "error", "fault", "unsupported"};
  return {{"status", kNames[static_cast<size_t>(status)]}, {"message", valid(message)}};
}

json::object counts(const sim::Counters& counters) {
  return {{"waves", counters.waves},
          {"wave_instructions", counters.wave_instructions},
          {"lane_instructions", counters.lane_instructions}};
}

json::array fidelity(const sim::Counters& counters) {
  return array_of(counters.inexact, [](const auto& entry) {
    return json::object{
        {"instruction", entry.first.mnemonic}, {"grade", name_of(entry.first.grade)}, {"count", entry.second}};
  });
}

}  // namespace lanewise::report
