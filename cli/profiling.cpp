#include "cli/profiling.hpp"

#include <charconv>
#include <cmath>

#include "base/text.hpp"
#include "config/gpu_file.hpp"
#include "report/counter_dump.hpp"
#include "report/profile.hpp"

namespace lanewise::cli {
namespace {

constexpr size_t kTraceBufferBytes = size_t{1} << 16;
constexpr u64 kLastPosition = std::numeric_limits<i64>::max();

std::string extension(const Arguments& arguments, const char* option) {
  return lower_case(Path(arguments.text(option)).extension().string());
}

std::vector<u64> numbers(const Arguments& arguments, const char* option, char separator, size_t fewest, size_t most,
                         std::string_view example) {
  const std::string text = arguments.text(option);
  const std::vector<std::string_view> parts = split(text, separator);
  std::vector<u64> values;
  for (const std::string_view part : parts) {
    const std::optional<u64> value = parse_unsigned(trimmed(part));
    if (!value || *value > ~0U || parts.size() < fewest || parts.size() > most)
      throw bad_input("--{}: '{}' is not of the form {}", option, text, example);
    values.push_back(*value);
  }
  return values;
}

sim::TraceOptions trace_filters(const Arguments& arguments) {
  sim::TraceOptions trace{.wave = arguments.number("wave", 0, 31),
                          .lane = arguments.number("lane", 0, 63),
                          .stop_at = arguments.number("stop-at", 0, kLastPosition)};
  if (arguments.has("workgroup"))
    std::ranges::copy(numbers(arguments, "workgroup", ',', 1, 3, "3 or 3,0,1"), trace.workgroup.emplace().begin());
  if (arguments.has("range")) {
    const std::vector<u64> range = numbers(arguments, "range", '-', 2, 2, "0x40-0x80");
    if (range[0] > range[1]) throw bad_input("--range: its start is after its end");
    trace.first = static_cast<i64>(range[0]);
    trace.last = static_cast<i64>(range[1]);
  }
  for (const char* filter : {"workgroup", "wave", "lane", "range"}) {
    if (arguments.has(filter) && !arguments.has("trace") && !trace.stop_at)
      throw bad_input("--{} goes with --trace or --stop-at", filter);
  }
  trace.stop = [](const sim::TraceEntry& entry) {
    throw fault("stops before this, as asked; the registers that it has used are\n  {}",
                trimmed(report::registers_text(entry)));
  };
  return trace;
}

report::Threshold threshold_from(const std::string& text) {
  const size_t equals = text.rfind('=');
  std::string_view number = trimmed(std::string_view(text).substr(equals + 1));
  if (number.ends_with('%')) number.remove_suffix(1);
  report::Threshold threshold{equals == std::string::npos ? "*" : std::string(trimmed(text.substr(0, equals)))};
  const auto [end, error] = std::from_chars(number.begin(), number.end(), threshold.percent);
  if (error != std::errc() || end != number.end() || !std::isfinite(threshold.percent) || threshold.percent < 0)
    throw bad_input("--threshold: '{}' is not of the form wave_instructions=2%", text);
  return threshold;
}

}  // namespace

Profiling::Profiling(const Arguments& arguments, sim::RunOptions& run) : trace_(trace_filters(arguments)) {
  const bool is_csv = extension(arguments, "counters") == ".csv";
  if (arguments.has("counters") && !is_csv && extension(arguments, "counters") != ".json")
    throw bad_input("--counters: the file's name must end in .json or .csv");
  const auto add = [&](const char* option, Writer writer) {
    if (arguments.has(option)) outputs_.emplace_back(arguments.text(option), std::move(writer));
  };
  add("counters", [is_csv](const sim::Counters& counters) { return report::counters_dump(counters, is_csv); });
  add("annotate", report::annotated_listing);
  add("html", report::profile_page);
  add("timeline", report::timeline_json);
  if (arguments.has("gpu")) {
    run.model = [gpu = config::read_gpu_file(arguments.text("gpu"))](std::string_view) { return gpu; };
  } else if (arguments.has("model") || arguments.has("html") || arguments.has("timeline")) {
    run.model = config::gpu_for;
  }
  if (arguments.has("instructions-only")) {
    if (run.model) throw bad_input("--instructions-only does not go with --model, --gpu, --html or --timeline");
    run.counting = sim::Counting::Instructions;
  } else if (run.model || !outputs_.empty() || arguments.has("profile")) {
    run.counting = sim::Counting::Exact;
  }
  if (arguments.has("trace")) open_trace(arguments);
  if (!trace_.write && !trace_.stop_at) return;
  run.marks_instructions = true;
  run.observer = [this] { return sim::make_tracer(trace_); };
}

void Profiling::open_trace(const Arguments& arguments) {
  Replacement& file = trace_file_.emplace(arguments.text("trace"));
  const auto format = extension(arguments, "trace") == ".jsonl" ? report::trace_json : report::trace_text;
  trace_.write = [this, &file, format](const sim::TraceEntry& entry) {
    unwritten_trace_ += format(entry);
    if (unwritten_trace_.size() >= kTraceBufferBytes) file.write(bytes_of(std::exchange(unwritten_trace_, {})));
  };
}

void Profiling::finish(const sim::Counters& counters, bool ran_to_the_end) {
  if (trace_file_) {
    trace_file_->write(bytes_of(unwritten_trace_));
    trace_file_->commit();
  }
  if (!ran_to_the_end) return;
  for (Output& output : outputs_) output.file.write(bytes_of(output.text(counters)));
  for (Output& output : outputs_) output.file.commit();
}

Reply run_compare(const Arguments& arguments) {
  const std::vector<std::string> files = arguments.list("operand");
  if (files.size() != 2) throw bad_input("give two counter dumps, as in: lanewise compare before.json after.json");
  std::vector<report::Threshold> thresholds;
  std::ranges::transform(arguments.list("threshold"), std::back_inserter(thresholds), threshold_from);
  const report::DumpComparison result =
      report::compare_dumps(report::read_dump(files[0]), report::read_dump(files[1]), thresholds);
  return {.status = result.status, .output = arguments.has("json") ? result.json : result.text};
}

}  // namespace lanewise::cli
