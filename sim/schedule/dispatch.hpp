// Runs all the workgroups of one launch.
#pragma once

#include <atomic>
#include <functional>
#include <map>

#include "sim/interpreter/handlers.hpp"
#include "sim/jit/engine.hpp"
#include "sim/model/gpu_model.hpp"
#include "sim/profile/profile.hpp"

namespace lanewise::sim {

enum class Counting : u8 {
  Totals,
  Coverage,      ///< fills in Counters::executed
  Instructions,  ///< fills in Counters::launches, with executions alone
  Exact,
};

struct RunOptions {
  unsigned threads = 1;
  HostSimd simd = available_simd().back();
  /// For the whole launch. Without it, a launch stops if no workgroup ends in kWatchdogInstructions.
  std::optional<u64> max_instructions;
  /// Not 0: moves approximate and disputed results within what is documented.
  u8 perturbation = 0;
  Checks checks;
  /// Picks what unwritten registers and memory hold.
  u64 junk_seed = 0;
  /// Not 0: shuffles the order of workgroups and of their waves.
  u64 schedule_seed = 0;
  /// Fuses each PTX mul and add that ptxas may fuse.
  bool fuses = false;
  Engine engine = Engine::Auto;
  Counting counting = Counting::Totals;
  /// Describes the GPU for a target. With it, an Exact launch runs on one thread, and gets an estimate.
  std::function<GpuModel(std::string_view target)> model;
  /// Shows the observer where each instruction starts.
  bool marks_instructions = false;
  /// Makes an observer of every Op, for each workgroup that is in flight.
  std::function<std::unique_ptr<Observer>()> observer;
  /// Called now and then on the calling thread, with the share of workgroups that have started.
  std::function<void(double)> progress;
};

constexpr u64 kWatchdogInstructions = 4'000'000'000;

struct Counters {
  u64 waves = 0;
  u64 wave_instructions = 0;
  u64 lane_instructions = 0;
  std::map<Inexact, u64> inexact;
  /// How often each instruction was issued, by Program::offset_of.
  std::map<u64, u64> executed;
  std::vector<LaunchProfile> launches;
  std::vector<Finding> findings;
  double seconds = 0;
  double jit_seconds = 0;  ///< the part of that spent compiling
  u64 compilations = 0;
  u64 compiled_instructions = 0;
};

struct CachedCode;

/// `code` is that of the launch's program. Adds to `counters`, also if it throws. A race-free kernel gives the same
/// results and counts on any number of threads.
void dispatch(Launch& launch, CachedCode& code, const memory::GlobalMemory& global, const RunOptions& options,
              Counters& counters);

}  // namespace lanewise::sim
