#include "runtime/ptx_module.hpp"

#include "sim/ptx/kernel_program.hpp"
#include "sim/ptx/outline.hpp"
#include "sim/schedule/code_cache.hpp"

namespace lanewise::runtime {
namespace {

using sim::nv::LoadedModule;
using sim::nv::ModuleOutline;

constexpr unsigned kWarpSize = 32;

bool is_kernel(const ptx::Function& function) { return function.is_kernel && function.is_defined; }

bool is_in_memory(const ptx::Variable& variable) {
  return variable.space == ptx::StateSpace::Global || variable.space == ptx::StateSpace::Constant;
}

std::string_view kind_of(const ptx::Variable& parameter) {
  if (parameter.pointee == ptx::StateSpace::Shared) return ParameterInfo::kLocal;
  return parameter.is_pointer ? ParameterInfo::kBuffer : ParameterInfo::kValue;
}

KernelInfo describe_kernel(const ptx::Module& module, const ModuleOutline& outline, const ptx::Function& function,
                           const config::Signatures& signatures) {
  const sim::nv::KernelOutline kernel(module, outline, function);
  KernelInfo info{.symbol = std::string(function.name),
                  .wave_size = kWarpSize,
                  .shared_bytes = kernel.static_shared_bytes,
                  .scratch_bytes = kernel.frame_bytes,
                  .has_dynamic_stack = kernel.uses.stack,
                  .max_block = function.max_block,
                  .required_block = function.required_block};
  for (const ptx::Operand& operand : function.parameters) {
    const ptx::Variable& parameter = module.variables[operand.index];
    info.parameters.push_back({.name = std::string(parameter.name),
                               .kind = std::string(kind_of(parameter)),
                               .type_name = fmt::format(".{}", parameter.type->name),
                               .offset = outline.offsets[operand.index],
                               .size = parameter.size});
  }
  add_types(info, signatures);
  return info;
}

class PtxKernel final : public Kernel {
 public:
  PtxKernel(const LoadedModule& text, const ptx::Function& function, const config::Signatures& signatures)
      : Kernel(std::string(function.name), KernelRole::Entry, signatures), text_(text), function_(function) {}

  [[nodiscard]] KernelInfo info() const override {
    return describe_kernel(text_.code, text_.outline, function_, signatures_);
  }

 private:
  void run(const sim::LaunchRequest& request, memory::GlobalMemory& memory, const sim::RunOptions& options,
           sim::Outcome& outcome) override {
    sim::nv::run_kernel(text_, function_, request, memory, options, cache_, outcome);
  }
  /// It has none from another module.
  void forget_lowered_code() override {}

  const LoadedModule& text_;
  const ptx::Function& function_;
  sim::CodeCache cache_;
};

}  // namespace

PtxModule::PtxModule(TypedCode code, memory::GlobalMemory& memory) : Module(std::move(code.signatures), memory) {
  for (ptx::Module& each : code.code.modules) {
    const LoadedModule& text = texts_.emplace_back(std::move(each), code.code.sm, arena());
    for (const ptx::Function& function : text.code.functions) {
      if (is_kernel(function)) add_kernel(std::make_unique<PtxKernel>(text, function, signatures()));
    }
    for (u32 index = 0; index < text.code.variables.size(); ++index) {
      const ptx::Variable& variable = text.code.variables[index];
      if (is_in_memory(variable) && !variable.is_extern && variable.size != 0)
        add_variable(variable.name, text.generic_address(index), variable.size);
    }
  }
}

std::vector<ImageInfo> PtxModule::images() const {
  std::vector<ImageInfo> all;
  for (const LoadedModule& text : texts_) all.push_back(describe(text.code, signatures()));
  return all;
}

ImageInfo describe(const ptx::Module& module, const config::Signatures& signatures) {
  ImageInfo image{.vendor = Vendor::Nvidia,
                  .target = std::string(module.target_name),
                  .version = module.target.version,
                  .format = fmt::format("PTX {} for {}", ptx::version_text(module.target.version), module.target_name)};
  for (const ptx::Variable& variable : module.variables) {
    if (is_in_memory(variable)) image.symbols.push_back({.name = std::string(variable.name), .size = variable.size});
  }
  const ModuleOutline outline(module);
  for (const ptx::Function& function : module.functions) {
    if (is_kernel(function)) image.kernels.push_back(describe_kernel(module, outline, function, signatures));
    if (!function.is_defined && !function.alias_of) image.symbols.push_back({.name = std::string(function.name)});
  }
  return image;
}

}  // namespace lanewise::runtime
