#include <llvm/ADT/STLExtras.h>

#include "sim/amdgpu/kernel_program.hpp"
#include "sim/ptx/kernel_program.hpp"
#include "verify/amdgpu/entry_state.hpp"
#include "verify/machine/harness.hpp"

namespace lanewise::verify {
namespace {

constexpr u32 kStackBytes = 96 << 10;

class KernelHarness final : public Harness {
 public:
  KernelHarness(LoadedCode& code, Subject& subject) : Harness(code, subject) {
    if (code.build.is_ptx()) {
      ptx_kernel_ = &code.ptx_function(subject.name);
      if (!ptx_kernel_->is_kernel || ptx_kernel_->parameters.size() != subject.parameters.size())
        throw unsupported("the code has no kernel with the IR's parameters");
      return;
    }
    const amdgpu::Kernel* const described = code.kernel(subject.name);
    kernel_ = described != nullptr ? *described : bare_kernel(code, subject);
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
