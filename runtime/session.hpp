// A device that another program drives, with its settings, and numbers for its modules.
#pragma once

#include "runtime/host_launch.hpp"
#include "runtime/job.hpp"
#include "sim/amdgpu/bare_kernel.hpp"

namespace lanewise::runtime {

/// Makes a launch, and gives its status and any error with what came of it.
JobResult result_of(const std::function<void(sim::Outcome&)>& launch);

class Session {
 public:
  /// These give the module's number, which is never used again. If a constructor fails a check they load nothing.
  std::optional<u32> load_file(const Path& path, sim::Outcome& constructors);
  std::optional<u32> load(std::string_view data, const Path& name, sim::Outcome& constructors);
  void unload(u32 number, sim::Outcome& destructors);

  /// Throws status 2.
  [[nodiscard]] Module& module(u32 number) const;

  /// A name for messages about a new buffer.
  std::string next_buffer_name() { return fmt::format("buffer {}", buffers_made_++); }

  /// Takes the kernel from `request`, and fills in the arguments that are arrays.
  void launch(u32 module_number, sim::LaunchRequest& request, std::span<const config::ArgumentType> types,
              std::vector<HostArray> arrays, sim::Outcome& outcome);

  /// Runs code that has no code object, on ranges at the host's addresses.
  void launch_bare(const sim::amd::BareKernel& kernel, const sim::LaunchRequest& request,
                   std::vector<memory::HostRange> ranges, sim::Outcome& outcome);

  /// Until they are set, the defaults and the environment's, which may throw status 2.
  const config::JobOptions& options();
  void set_options(std::span<const std::string> words) { options_ = config::options_from_words(words); }

  Device device;

 private:
  std::optional<u32> install(TypedCode code, sim::Outcome& constructors);

  std::optional<config::JobOptions> options_;
  std::vector<Module*> modules_;  ///< null once unloaded
  sim::amd::BareKernelRunner bare_kernels_{device.memory};
  u64 buffers_made_ = 0;
};

}  // namespace lanewise::runtime
