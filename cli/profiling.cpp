#include "cli/profiling.hpp"

#include <charconv>
#include <cmath>
#include <list>

#include "base/text.hpp"
#include "config/gpu_file.hpp"
#include "report/counter_dump.hpp"
#include "report/profile.hpp"

namespace lanewise::cli {
namespace {

constexpr size_t kTraceBufferBytes = size_t{1} << 16;
constexpr u64 kLastPosition = std::numeric_limits<i64>::max();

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
  if (arguments.has("range") && !arguments.has("trace")) throw bad_input("--range goes with --trace");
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

Profiling::Profiling(const Arguments& arguments, sim::RunOptions& run, FileRoster& files)
    : trace_path_(arguments.text("trace")), trace_(trace_filters(arguments)) {
  const std::string dump_ending = ending_of(arguments.text("counters"));
  const bool is_csv = dump_ending == ".csv";
  if (arguments.has("counters") && !is_csv && dump_ending != ".json")
    throw bad_input("--counters: the file's name must end in .json or .csv");
  if (arguments.has("gpu")) files.add_input(arguments.text("gpu"), "the GPU's description");
  const auto add = [&](const char* option, Writer writer) {
    if (!arguments.has(option)) return;
    files.add_output(arguments.text(option), fmt::format("--{}", option));
    outputs_.push_back({arguments.text(option), std::move(writer)});
  };
  add("counters", [is_csv](const sim::Counters& counters) { return report::counters_dump(counters, is_csv); });
  add("annotate", report::annotated_listing);
  add("html", report::profile_page);
  add("timeline", report::timeline_json);
  if (!run.model && (arguments.has("html") || arguments.has("timeline"))) run.model = config::gpu_for;
  if (run.counting == sim::Counting::Instructions && run.model)
    throw bad_input("--instructions-only does not go with --html or --timeline");
  if (run.counting == sim::Counting::Totals && !outputs_.empty()) run.counting = sim::Counting::Exact;
  if (!trace_path_.empty()) {
    files.add_output(trace_path_, "--trace");
    const auto format = ending_of(trace_path_) == ".jsonl" ? report::trace_json : report::trace_text;
    trace_.write = [this, format](const sim::TraceEntry& entry) {
      has_traced_ = true;
      unwritten_trace_ += format(entry);
      if (unwritten_trace_.size() >= kTraceBufferBytes) flush_trace();
    };
  }
  if (!trace_.write && !trace_.stop_at) return;
  run.marks_instructions = true;
  run.observer = [this] { return sim::make_tracer(trace_); };
}

void Profiling::flush_trace() {
  if (!trace_file_) trace_file_.emplace(trace_path_);
  trace_file_->write(bytes_of(std::exchange(unwritten_trace_, {})));
}

void Profiling::finish(runtime::JobResult& result) {
  if (has_traced_ && result.status != Status::BadInput) {
    flush_trace();
    trace_file_->commit();
  }
  if (result.status > Status::Mismatch) return;
  std::list<Replacement> files;
  for (const Output& output : outputs_)
    files.emplace_back(output.path).write(bytes_of(output.text(result.outcome.counters)));
  for (Replacement& file : files) file.commit();
  if (!trace_.stop_at && (trace_path_.empty() || has_traced_)) return;
  result.status = Status::BadInput;
  result.error = trace_.stop_at ? "--stop-at: no wave that was asked for reached that position"
                                : "--trace: nothing ran in the workgroup, wave, lane and range that were asked for";
}

Reply run_compare(const Arguments& arguments) {
  const std::vector<std::string>& files = arguments.operands();
  if (files.size() != 2) throw bad_input("give two counter dumps, as in: lanewise compare before.json after.json");
  std::vector<report::Threshold> thresholds;
  std::ranges::transform(arguments.list("threshold"), std::back_inserter(thresholds), threshold_from);
  const report::DumpComparison result =
      report::compare_dumps(report::read_dump(files[0]), report::read_dump(files[1]), thresholds);
  return {.status = result.status, .output = arguments.has("json") ? result.json : result.text};
}

}  // namespace lanewise::cli
