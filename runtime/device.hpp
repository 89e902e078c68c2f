// A simulated GPU: its memory, the code loaded into it, and its one schedule.
#pragma once

#include <unordered_map>

#include "runtime/module.hpp"
#include "runtime/schedule.hpp"

namespace lanewise::runtime {

/// Any thread may call. A call runs on the caller's thread, after the work that streams have queued and can run.
class Device {
 public:
  /// Also runs the code's constructors, and adds what they do to `outcome`. If it throws, nothing is left loaded.
  Module& load(TypedCode code, const sim::RunOptions& options, sim::Outcome& outcome);
  /// Waits for every stream, runs the destructors, and frees the module's memory and kernels even if one faults.
  void unload(Module& module, const sim::RunOptions& options, sim::Outcome& outcome);

  void launch(Kernel& kernel, const sim::LaunchRequest& request, const sim::RunOptions& options, sim::Outcome& outcome);

  /// Does `work` with no other work in between. It may launch, and use an Arena.
  template <class Work>
  void run_now(Work work) {
    const Schedule::Exclusive exclusive(schedule_);
    work();
  }

  /// Waits until every stream is idle.
  void synchronize() { schedule_.wait_for_all(); }

  memory::GlobalMemory memory;

 private:
  friend class Event;
  friend class Stream;

  void run_all(const Module& module, KernelRole role, const sim::RunOptions& options, sim::Outcome& outcome);

  std::unordered_map<const Module*, std::unique_ptr<Module>> modules_;
  /// Goes up when functions are unloaded. A kernel may have called one through a pointer, and kept its lowered code,
  /// which would be stale once the address is used again.
  u64 code_epoch_ = 0;
  /// Last, so that its thread has ended before the rest is destroyed.
  Schedule schedule_{memory};
};

}  // namespace lanewise::runtime
