// A simulated GPU: its memory and the code loaded into it.
#pragma once

#include "decoder/code.hpp"
#include "runtime/symbol_index.hpp"
#include "sim/amdgpu/loaded_module.hpp"
#include "sim/ptx/loaded_module.hpp"
#include "sim/schedule/code_cache.hpp"
#include "sim/schedule/launch.hpp"

namespace lanewise::sim {

struct LoadedKernel {
  std::string_view symbol;
  std::function<void(const LaunchRequest&, memory::GlobalMemory&, const RunOptions&, KernelCache&, Outcome&)> run;
  KernelCache cache;
};

struct LoadedVariable {
  u64 address;
  u64 size;
};

class Device {
 public:
  /// The code of one file.
  struct Unit {
    std::vector<const Module*> objects;
    std::vector<const nv::LoadedModule*> modules;
    SymbolIndex kernel_names;
    std::vector<LoadedKernel*> kernels;
    SymbolIndex variable_names;
    std::vector<LoadedVariable> variables;
  };

  /// Also runs the constructors of the code's variables. Gives the number of its Unit.
  u32 load(Code code, const RunOptions& options, Outcome& outcome);

  /// A variable in the loaded code, by its symbol or its C++ name.
  [[nodiscard]] memory::Window variable(std::string_view name, std::optional<u32> number = {}) const;

  /// Without a number, all the code.
  [[nodiscard]] const Unit& unit(std::optional<u32> number) const;

  [[nodiscard]] LoadedKernel& kernel_for(const LaunchRequest& request) const;

  void launch(const LaunchRequest& request, const RunOptions& options, Outcome& outcome);

  [[nodiscard]] const std::deque<Module>& modules() const { return modules_; }
  [[nodiscard]] const std::deque<nv::LoadedModule>& ptx_modules() const { return ptx_modules_; }

  memory::GlobalMemory memory;

 private:
  const Module& load_object(amdgpu::CodeObject object);
  void add_to(Unit& unit, const Module& module);
  void add_to(Unit& unit, const nv::LoadedModule& module);
  void add_kernel(Unit& unit, LoadedKernel kernel, bool is_hidden);
  void add_variable(Unit& unit, std::string_view symbol, LoadedVariable variable);

  std::deque<Module> modules_;
  std::deque<nv::LoadedModule> ptx_modules_;
  std::vector<Unit> units_;
  Unit all_;
  std::deque<LoadedKernel> kernels_;
};

/// The index of a kernel, by its symbol or its C++ name, with or without parameters. An empty name finds the only one.
size_t find_kernel(std::span<const std::string_view> symbols, std::string_view name);

}  // namespace lanewise::sim
