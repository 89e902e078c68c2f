#include "report/ptx_info.hpp"

#include "sim/ptx/outline.hpp"

namespace lanewise::report {
namespace {

u32 at_most_32_bits(u64 value) { return static_cast<u32>(std::min<u64>(value, ~0U)); }

std::string kind_of(const ptx::Variable& parameter) {
  if (parameter.pointee == ptx::StateSpace::Shared) return "dynamic_shared_pointer";
  return parameter.is_pointer ? "global_buffer" : "by_value";
}

}  // namespace

std::vector<amdgpu::Kernel> kernels_of(const ptx::Module& module) {
  const sim::nv::ModuleOutline outline(module);
  std::vector<amdgpu::Kernel> kernels;
  for (const ptx::Function& function : module.functions) {
    if (!function.is_kernel || !function.is_defined) continue;
    const sim::nv::KernelOutline plan(module, outline, function);
    amdgpu::Kernel& kernel =
        kernels.emplace_back(amdgpu::Kernel{.name = std::string(function.name),
                                            .shared_bytes = at_most_32_bits(plan.static_shared_bytes),
                                            .scratch_bytes = at_most_32_bits(plan.frame_bytes),
                                            .wave_size = 32,
                                            .dynamic_stack = plan.uses.stack,
                                            .has_metadata = true,
                                            .max_block = at_most_32_bits(function.max_block),
                                            .required_block = function.required_block});
    for (const ptx::Operand& operand : function.parameters) {
      const ptx::Variable& parameter = module.variables[operand.index];
      kernel.arguments.push_back({.name = std::string(parameter.name),
                                  .type_name = "." + std::string(parameter.type->name),
                                  .kind = kind_of(parameter),
                                  .offset = at_most_32_bits(outline.offsets[operand.index]),
                                  .size = at_most_32_bits(parameter.size)});
    }
  }
  return kernels;
}

}  // namespace lanewise::report
