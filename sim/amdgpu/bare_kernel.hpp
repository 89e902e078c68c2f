// Machine code with no code object, as a mock driver hands it over.
#pragma once

#include "sim/amdgpu/loaded_object.hpp"
#include "sim/schedule/code_cache.hpp"
#include "sim/schedule/launch_request.hpp"

namespace lanewise::sim::amd {

struct BareKernel {
  /// From the entry point on. It runs at its host address, so that it finds the constants beside it.
  std::span<const u8> code;
  u32 resource2 = 0;
  u32 scratch_bytes = 0;
};

/// Callers pass the same code again and again, so this keeps what was made of the latest kernels.
class BareKernelRunner {
 public:
  explicit BareKernelRunner(memory::GlobalMemory& memory) : memory_(memory) {}

  /// It runs in the modes that compilers ask for by default: IEEE, with denormals kept.
  void run(const BareKernel& bare, std::string_view target, const LaunchRequest& request, const RunOptions& options,
           Outcome& outcome);

 private:
  struct Loaded {
    LoadedObject module;
    CodeCache cache{};
  };

  memory::GlobalMemory& memory_;
  RecentlyUsed<Loaded, 64> recent_;
};

}  // namespace lanewise::sim::amd
