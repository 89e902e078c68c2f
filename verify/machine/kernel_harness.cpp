#include <llvm/ADT/STLExtras.h>

#include "sim/amdgpu/kernel_program.hpp"
#include "sim/ptx/kernel_program.hpp"
#include "verify/machine/harness.hpp"

namespace lanewise::verify {
namespace {

constexpr u32 kStackBytes = 96 << 10;

/// The bare triple has no descriptor. Its registers are in .AMDGPU.config, and the rest follows from the attributes.
amdgpu::Kernel bare_kernel(const LoadedCode& code, const Subject& subject) {
  constexpr u32 kResource1 = 0xb848;
  constexpr u32 kResource2 = 0xb84c;
  constexpr u32 kFirstArgument = 36;
  const auto& all = code.compiled.object->settings;
  const auto settings = all.find(subject.name);
  if (settings == all.end() || !settings->second.contains(kResource1) || !settings->second.contains(kResource2) ||
      code.build.is_mesa())
    throw unsupported("kernels are modelled for the amdhsa and bare amdgcn triples");
  amdgpu::Kernel kernel{.name = subject.name,
                        .entry = code.symbol(subject.name).offset,
                        .shared_bytes = field(settings->second.at(kResource2), 23, 15) * 512,
                        .kernarg_bytes = kFirstArgument,
                        .resource1 = settings->second.at(kResource1),
                        .resource2 = settings->second.at(kResource2),
                        .wave_size = subject.script.wave_size,
                        .dynamic_stack = true,
                        .has_metadata = true};
  kernel.shared_bytes = std::max(kernel.shared_bytes, code.compiled.object->linked_shared_bytes);
  const auto told = code.compiled.passed.find(subject.name);
  const auto enable = [&](unsigned property, std::string_view name, bool otherwise) {
    if (told != code.compiled.passed.end() ? told->second.contains(name) : otherwise)
      kernel.properties |= static_cast<u16>(1U << property);
  };
  enable(1, "dispatchPtr", !subject.attributes.contains("amdgpu-no-dispatch-ptr"));
  enable(2, "queuePtr", !subject.attributes.contains("amdgpu-no-queue-ptr"));
  enable(3, "kernargSegmentPtr",
         !subject.parameters.empty() || !subject.attributes.contains("amdgpu-no-implicitarg-ptr"));
  enable(4, "dispatchID", !subject.attributes.contains("amdgpu-no-dispatch-id"));
  enable(5, "flatScratchInit", code.compiled.object->target->is_gfx9() && code.build.uses_flat_scratch());
  for (const Formal& formal : subject.parameters) {
    const auto offset =
        static_cast<u32>(kFirstArgument + round_up(kernel.kernarg_bytes - kFirstArgument, formal.alignment));
    const bool is_shared = formal.fields.size() == 1 && formal.fields[0].type.space == 3;
    kernel.arguments.push_back({.kind = is_shared ? "dynamic_shared_pointer" : "by_value",
                                .offset = offset,
                                .size = static_cast<u32>(formal.size)});
    kernel.kernarg_bytes = offset + kernel.arguments.back().size;
  }
  return kernel;
}

class KernelHarness final : public Harness {
 public:
  KernelHarness(LoadedCode& code, Subject& subject) : Harness(code, subject) {
    if (code.build.is_ptx()) {
      ptx_kernel_ = &code.ptx_function(subject.name);
      if (!ptx_kernel_->is_kernel || ptx_kernel_->parameters.size() != subject.parameters.size())
        throw unsupported("the code has no kernel with the IR's parameters");
      return;
    }
    const auto& kernels = code.compiled.object->kernels;
    const auto found = std::ranges::find(kernels, subject.name, &amdgpu::Kernel::name);
    kernel_ = found != kernels.end() ? *found : bare_kernel(code, subject);
    for (amdgpu::KernelArgument& argument : kernel_.arguments) argument.pointee_alignment = kSharedArgumentAlignment;
    subject.script.wave_size = kernel_.wave_size;
    subject.most_threads = std::min(subject.most_threads, kernel_.max_block);
  }

 private:
  void execute(const Trial& trial, const sim::RunOptions& options, sim::Outcome& outcome,
               Observed& /*observed*/) override {
    sim::LaunchRequest request{.grid = trial.grid,
                               .block = trial.block,
                               .dimensions = 3,
                               .shared_bytes = trial.shared_bytes,
                               .stack_bytes = kStackBytes,
                               .place = subject_.name};
    size_t first = 0;
    for (const auto [index, formal] : llvm::enumerate(subject_.parameters)) {
      sim::Argument& argument =
          request.arguments.emplace_back(sim::Argument{.place = fmt::format("argument {}", index + 1)});
      const auto is_shared = [](const Field& field) { return field.type.is_pointer() && field.type.space == 3; };
      if (llvm::any_of(formal.fields, is_shared)) {
        if (formal.fields.size() > 1) throw unsupported("an LDS pointer inside an argument is not modelled");
        argument.kind = sim::Argument::Kind::Local;
        argument.local_bytes = subject_.script.objects[formal.fields[0].object].size;
      } else {
        if (formal.fields.size() == 1 && formal.fields[0].object != 0 && !formal.in_place &&
            formal.fields[0].elements == 0)
          argument.kind = sim::Argument::Kind::Pointer;
        argument.bytes.resize(
            ptx_kernel_ != nullptr
                ? code_.device.ptx_modules()[0].code.variables[ptx_kernel_->parameters[index].index].size
                : formal.size);
        write_parameter(trial, 0, formal, first, argument.bytes);
      }
      first += formal.fields.size();
    }
    sim::Device& device = code_.device;
    if (ptx_kernel_ != nullptr)
      return sim::nv::run_kernel(device.ptx_modules()[0], *ptx_kernel_, request, device.memory, options, cache_,
                                 outcome);
    sim::amd::run_kernel(device.modules()[0], kernel_, request, device.memory, options, cache_, outcome);
  }

  const ptx::Function* ptx_kernel_ = nullptr;
  amdgpu::Kernel kernel_;
  sim::KernelCache cache_;
};

}  // namespace

std::unique_ptr<Harness> make_kernel_harness(LoadedCode& code, Subject& subject) {
  return std::make_unique<KernelHarness>(code, subject);
}

}  // namespace lanewise::verify
