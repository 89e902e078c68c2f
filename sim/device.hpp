// A simulated GPU: its memory and the code loaded into it.
#pragma once

#include "decoder/amdgpu/code_object.hpp"
#include "sim/launch.hpp"

namespace lanewise::sim {

struct Module {
  amdgpu::CodeObject object;
  u64 base = 0;
};

class Device {
 public:
  /// Also runs the constructors of the object's variables.
  void load(amdgpu::CodeObject object, const RunOptions& options, Outcome& outcome);

  /// A variable in the loaded code, by its symbol or its C++ name.
  [[nodiscard]] memory::Window variable(std::string_view name) const;

  void launch(const LaunchRequest& request, const RunOptions& options, Outcome& outcome);

  memory::GlobalMemory memory;

 private:
  std::vector<Module> modules_;
};

/// A kernel by its symbol or its C++ name, with or without parameters. An empty name finds the only one.
std::pair<size_t, const amdgpu::Kernel*> find_kernel(std::span<const amdgpu::CodeObject* const> objects,
                                                     std::string_view name);

}  // namespace lanewise::sim
