// A simulator that another program drives, on memory of its own.
#pragma once

#include <set>

#include "runtime/device.hpp"
#include "runtime/job.hpp"
#include "runtime/typed_code.hpp"
#include "sim/amdgpu/bare_kernel.hpp"

namespace lanewise::config {

struct HostArgument {
  size_t index;
  std::span<const u8> bytes;
  u64 offset;  ///< of the pointer that the kernel gets
  bool is_writable;
};

/// Host memory that a kernel sees at the host's addresses.
struct HostRange {
  u64 start;
  u64 size;
  bool is_writable = true;
};

std::vector<HostRange> ranges_of_process();

/// Makes a launch, and gives its status and any error with what came of it.
JobResult result_of(const std::function<void(sim::Outcome&)>& launch);

class Session {
 public:
  explicit Session(JobOptions its_options = options_from_words({})) : options(std::move(its_options)) {}

  /// These give the number of the device's unit.
  u32 load_file(const Path& path);
  u32 load(std::string_view data, const Path& name);

  /// Owns the memory if `host` is null.
  memory::Window add_buffer(u8* host, u64 size);
  void free(u64 address);

  void launch(sim::LaunchRequest& request, std::span<const ArgumentType> types, std::vector<HostArgument> buffers,
              sim::Outcome& outcome);
  void launch_bare(const sim::amd::BareKernel& kernel, const sim::LaunchRequest& request, std::vector<HostRange> ranges,
                   sim::Outcome& outcome);
  /// Runs the first PTX kernel. Each argument is the low bytes of a word.
  void launch_with_words(sim::LaunchRequest request, std::span<const u64> words, std::vector<HostRange> ranges,
                         sim::Outcome& outcome);

  JobOptions options;
  sim::Device device;
  std::vector<Signatures> signatures;  ///< for each of the device's units

 private:
  u32 install(TypedCode loaded);
  /// Leaves out `hole`.
  void map_ranges(std::vector<HostRange> ranges, std::span<const u8> hole = {});

  std::set<u64> buffers_;
  u64 buffers_made_ = 0;
};

}  // namespace lanewise::config
