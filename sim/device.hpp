// A simulated GPU: its memory and the code loaded into it.
#pragma once

#include "decoder/code.hpp"
#include "sim/kernel_cache.hpp"
#include "sim/launch.hpp"
#include "sim/ptx/loaded_module.hpp"

namespace lanewise::sim {

struct Module {
  amdgpu::CodeObject object;
  u64 base = 0;
};

class Device {
 public:
  /// The code of one file.
  struct Unit {
    std::vector<const Module*> objects;
    std::vector<const nv::LoadedModule*> modules;
  };

  /// Also runs the constructors of the code's variables. Gives the number of its Unit.
  u32 load(Code code, const RunOptions& options, Outcome& outcome);

  /// A variable in the loaded code, by its symbol or its C++ name.
  [[nodiscard]] memory::Window variable(std::string_view name, std::optional<u32> number = {}) const;

  /// Without a number, all the code.
  [[nodiscard]] const Unit& unit(std::optional<u32> number) const;

  void launch(const LaunchRequest& request, const RunOptions& options, Outcome& outcome);

  [[nodiscard]] const std::deque<Module>& modules() const { return modules_; }
  [[nodiscard]] const std::deque<nv::LoadedModule>& ptx_modules() const { return ptx_modules_; }

  memory::GlobalMemory memory;

 private:
  void load_object(amdgpu::CodeObject object, const RunOptions& options, Outcome& outcome);

  std::deque<Module> modules_;
  std::deque<nv::LoadedModule> ptx_modules_;
  std::vector<Unit> units_;
  Unit all_;
  std::map<const void*, KernelCache> caches_;  ///< by kernel
};

/// The index of a kernel, by its symbol or its C++ name, with or without parameters. An empty name finds the only one.
size_t find_kernel(std::span<const std::string_view> symbols, std::string_view name);

}  // namespace lanewise::sim
