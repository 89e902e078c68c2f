// A PTX module whose variables have been put into a device's memory.
#pragma once

#include "memory/global_memory.hpp"
#include "sim/ptx/function_plan.hpp"
#include "sim/ptx/outline.hpp"

namespace lanewise::sim::nv {

struct LoadedModule {
  /// `sm` is the GPU that runs it, or 0 for the module's own target.
  LoadedModule(ptx::Module parsed, unsigned sm, memory::Arena& arena);

  /// Where a .global or .const variable is in global memory.
  [[nodiscard]] u64 generic_address(u32 variable) const;
  /// A pointer to a function lies in no allocation, and no other module has the same.
  [[nodiscard]] u64 function_address(u32 function) const {
    return function_base + (function * memory::kFunctionSpacing);
  }

  /// Planned when a launch first needs it, and shared by all the kernels that reach it.
  [[nodiscard]] const FunctionPlan& plan_of(u32 function, bool fuses) const;

  ptx::Module code;
  ModuleOutline outline;
  const lanewise::Gpu& gpu;
  u64 function_base = 0;
  /// Addresses in the constant space count from here, so that they fit in 32 bits.
  u64 constant_base = 0;
  u64 constant_bytes = 0;
  /// Of each .global and .const variable, in its own state space.
  std::vector<u64> addresses;

 private:
  mutable std::map<std::pair<u32, bool>, FunctionPlan> plans_;
};

}  // namespace lanewise::sim::nv
