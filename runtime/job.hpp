// Carries out a launch file: loads, launches, checks and saves.
#pragma once

#include "base/file_roster.hpp"
#include "config/settings.hpp"
#include "runtime/comparison.hpp"

namespace lanewise::runtime {

/// A buffer that changed, in a run with nothing to check or save.
struct Changed {
  std::string name;
  const config::ElementType* type = nullptr;
  u64 count = 0;
  std::vector<u64> first_elements;
};

struct JobResult {
  Status status = Status::Ok;
  std::string error;
  sim::Outcome outcome;
  std::vector<Comparison> comparisons;
  std::vector<Changed> changed;
  std::vector<Path> saved;
};

class Module;

/// Throws status 2 if a setting of launches could have no effect on that module.
void refuse_idle_settings(const config::JobOptions& options, const Module& module);

/// Puts any error from `work` in the result.
JobResult catching(const std::function<void(JobResult&)>& work);

/// Errors end up in the result, with whatever was counted and printed before them. `files` has the caller's own
/// inputs and outputs.
JobResult run_job(const Path& launch_file, const config::JobOptions& options, FileRoster files = {});

/// Runs the launch file with `earlier` code too, and expects the buffers to end the same, within the file's tolerances.
/// Nothing is saved.
JobResult compare_jobs(const Path& launch_file, const Path& earlier, const config::JobOptions& options);

}  // namespace lanewise::runtime
