// The options of `lanewise run` that write profiles and traces.
#pragma once

#include "cli/command.hpp"
#include "runtime/job.hpp"
#include "sim/profile/trace.hpp"

namespace lanewise::cli {

class Profiling {
 public:
  /// Sets `run` to collect what the files need. None is opened before the run has something to put in it.
  Profiling(const Arguments& arguments, sim::RunOptions& run, FileRoster& files);

  /// The trace is kept even if the kernel faulted. A filter that nothing passed makes the result an error.
  void finish(runtime::JobResult& result);

 private:
  using Writer = std::function<std::string(const sim::Counters&)>;
  struct Output {
    Path path;
    Writer text;
  };

  void flush_trace();

  std::vector<Output> outputs_;
  Path trace_path_;
  bool has_traced_ = false;
  sim::TraceOptions trace_;
  std::optional<Replacement> trace_file_;
  std::string unwritten_trace_;
};

}  // namespace lanewise::cli
