// The options of `lanewise run` that write profiles and traces.
#pragma once

#include <list>

#include "cli/command.hpp"
#include "sim/profile/trace.hpp"

namespace lanewise::cli {

class Profiling {
 public:
  /// Opens the files, so that a bad name is found before the run, and sets `run` to collect what they need.
  Profiling(const Arguments& arguments, sim::RunOptions& run);

  /// The trace is kept even if the run stopped.
  void finish(const sim::Counters& counters, bool ran_to_the_end);

 private:
  using Writer = std::function<std::string(const sim::Counters&)>;
  struct Output {
    Output(const Path& path, Writer writer) : file(path), text(std::move(writer)) {}
    Replacement file;
    Writer text;
  };

  void open_trace(const Arguments& arguments);

  std::list<Output> outputs_;
  sim::TraceOptions trace_;
  std::optional<Replacement> trace_file_;
  std::string unwritten_trace_;
};

}  // namespace lanewise::cli
