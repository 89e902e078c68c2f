#include "report/counter_dump.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "base/table.hpp"
#include "base/text.hpp"
#include "report/counter_table.hpp"
#include "report/json_values.hpp"

namespace lanewise::report {
namespace {

constexpr int kVersion = 1;
constexpr u64 kLargestDump = u64{1} << 30;

json::object object_of(const CounterTable& table, bool with_zeros = true) {
  json::object object;
  for (const auto& [name, value] : table) {
    if (with_zeros || value != 0) object[valid(name)] = value;
  }
  return object;
}

json::object place_object(const sim::CodePlace& code) {
  return {{"place", valid(code.place)},
          {"instruction", valid(code.instruction)},
          {"source", code.source.empty() ? json::value() : valid(code.source)}};
}

json::object first_places(const sim::LaunchProfile& launch) {
  json::object places;
  for (size_t event = 0; event < sim::kFloatEventNames.size(); ++event) {
    const sim::InstructionProfile* instruction = first_with(launch, event);
    if (instruction == nullptr) continue;
    const sim::Occurrences::First& first = instruction->counts.events[event].first;
    json::object place = place_object(instruction->code);
    place.insert({{"workgroup", array_of(sim::position_in(launch.shape.grid, first.workgroup), std::identity{})},
                  {"wave", first.wave},
                  {"lane", first.lane}});
    places[sim::kFloatEventNames[event]] = std::move(place);
  }
  return places;
}

json::object instruction_object(const sim::InstructionProfile& instruction) {
  json::object object = place_object(instruction.code);
  object.insert(
      {{"executions", instruction.counts.executions}, {"counters", object_of(table_of(instruction.counts), false)}});
  return object;
}

json::object launch_object(const sim::LaunchProfile& launch) {
  json::object object{{"kernel", valid(launch.resources.kernel)},
                      {"target", valid(launch.resources.target)},
                      {"grid", array_of(launch.shape.grid, std::identity{})},
                      {"block", array_of(launch.shape.block, std::identity{})},
                      {"wave_size", launch.wave_size},
                      {"counters", object_of(table_of(launch))},
                      {"vendor_names", object_of(vendor_table(launch))},
                      {"first", first_places(launch)},
                      {"instructions", array_of(launch.instructions, instruction_object)}};
  if (launch.estimate) {
    object["estimate"] = {{"gpu", valid(launch.estimate->gpu)},
                          {"occupancy_limit", launch.estimate->occupancy.limit},
                          {"counters", object_of(table_of(*launch.estimate))}};
  }
  return object;
}

/// A launch's names start with its number, so no spreadsheet takes a kernel's name for a formula.
CounterTable flattened(const json::object& dump) {
  CounterTable table;
  const auto add = [&](const std::string& prefix, const json::value& counters) {
    for (const auto& entry : counters.as_object())
      table.emplace_back(prefix + std::string(entry.key()), entry.value().to_number<u64>());
  };
  add("", dump.at("counters"));
  if (!dump.contains("launches")) return table;
  size_t number = 0;
  for (const json::value& launch : dump.at("launches").as_array()) {
    std::string prefix = fmt::format("{}:{}/", number++, std::string_view(launch.at("kernel").as_string()));
    // Some spreadsheets also end a cell at these.
    std::ranges::replace_if(prefix, [](char letter) { return letter == ';' || static_cast<u8>(letter) < ' '; }, '_');
    add(prefix, launch.at("counters"));
    add(prefix, launch.at("vendor_names"));
    if (launch.as_object().contains("estimate")) add(prefix + "estimate.", launch.at("estimate").at("counters"));
  }
  return table;
}

std::string csv_text(const CounterTable& table) {
  std::ostringstream text;
  text << "counter,value\nversion," << kVersion << '\n';
  for (const auto& [name, value] : table) {
    name.find_first_of(",\"") == std::string::npos ? text << name : text << std::quoted(name, '"', '"');
    text << ',' << value << '\n';
  }
  return text.str();
}

FlatDump read_csv(std::string_view text) {
  FlatDump dump;
  for_each_row(text, [&](std::span<const std::string> cells) {
    if (dump.empty() && lower_case(cells[0]) == "counter") return;
    const std::optional<u64> value = cells.size() == 2 ? parse_unsigned(cells[1]) : std::nullopt;
    if (!value) throw bad_input("'{}' is not a counter's name and a whole number with all its digits", join(cells));
    if (!dump.emplace(cells[0], *value).second) throw bad_input("{} is there twice", cells[0]);
  });
  return dump;
}

FlatDump read_json(std::string_view text) {
  try {
    const json::object object = json::parse(without_byte_order_mark(text)).as_object();
    const CounterTable table = flattened(object);
    FlatDump dump(table.begin(), table.end());
    dump["version"] = object.at("version").to_number<u64>();
    return dump;
  } catch (const std::exception& error) {
    const std::string_view cause = error.what();
    throw bad_input("this is no counter dump: {}", cause.substr(0, cause.find(" [")));
  }
}

}  // namespace

std::string counters_dump(const sim::Counters& counters, bool csv) {
  const json::object dump{{"version", kVersion},
                          {"counters", counts(counters)},
                          {"fidelity", fidelity(counters)},
                          {"launches", array_of(counters.launches, launch_object)}};
  return csv ? csv_text(flattened(dump)) : line(dump);
}

u64 counter_named(const sim::Counters& counters, std::string_view name) {
  CounterTable table{{"waves", counters.waves},
                     {"wave_instructions", counters.wave_instructions},
                     {"lane_instructions", counters.lane_instructions}};
  if (!counters.launches.empty()) std::ranges::move(table_of(counters.launches.back()), std::back_inserter(table));
  const auto found = std::ranges::find(table, name, &CounterTable::value_type::first);
  if (found != table.end()) return found->second;
  throw bad_input("there is no counter named '{}'{}", name, counters.launches.empty() ? " without --profile" : "");
}

FlatDump read_dump(const Path& path) {
  const std::string text = read_file(path, kLargestDump);
  return located(path.string(), [&] {
    FlatDump dump = trimmed(without_byte_order_mark(text)).find_first_of("{[") == 0 ? read_json(text) : read_csv(text);
    if (!dump.contains("version") || !dump.contains("wave_instructions"))
      throw bad_input("this is no counter dump: it has no version or no wave_instructions");
    if (const u64 version = dump.extract("version").mapped(); version != kVersion)
      throw bad_input("it is in version {} of the format, and this lanewise reads version {}", version, kVersion);
    return dump;
  });
}

}  // namespace lanewise::report
