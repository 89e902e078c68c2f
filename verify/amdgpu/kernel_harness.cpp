// Launches an AMD kernel by its descriptor, or by one made for it if it is of the bare triple.
#include "decoder/amdgpu/listing.hpp"
#include "verify/amdgpu/entry_state.hpp"
#include "verify/amdgpu/harnesses.hpp"

namespace lanewise::verify {
namespace {

class AmdgpuKernelHarness final : public Harness {
 public:
  AmdgpuKernelHarness(LoadedCode& code, Subject& subject) : Harness(code, subject) {
    const amdgpu::Kernel* const described = code.kernel(subject.name);
    amdgpu::Kernel descriptor = described != nullptr ? *described : bare_kernel(code, subject);
    for (amdgpu::KernelArgument& argument : descriptor.arguments) argument.pointee_alignment = kSharedArgumentAlignment;
    for (const FormalParameter& formal : subject.parameters) parameter_bytes_.push_back(formal.size);
    subject.script.wave_size = descriptor.wave_size;
    subject.most_threads = std::min(subject.most_threads, descriptor.max_block);
    kernel_ = code.amd().make_kernel(std::move(descriptor));
  }

  [[nodiscard]] std::vector<u64> instructions() const override { return amdgpu_instructions(code_, subject_); }

 private:
  void execute(const Trial& trial, const sim::RunOptions& options, sim::Outcome& outcome,
               Observed& /*observed*/) override {
    code_.device.launch(*kernel_, launch_request(trial, parameter_bytes_), options, outcome);
  }

  std::unique_ptr<runtime::Kernel> kernel_;
  std::vector<u64> parameter_bytes_;
};

}  // namespace

std::unique_ptr<Harness> make_amdgpu_kernel_harness(LoadedCode& code, Subject& subject) {
  return std::make_unique<AmdgpuKernelHarness>(code, subject);
}

std::vector<u64> amdgpu_instructions(const LoadedCode& code, const Subject& subject) {
  const amdgpu::CodeObject& object = code.amd().object();
  const amdgpu::Symbol& symbol = code.symbol(subject.name);
  const std::span<const u8> rest = object.bytes_at(symbol.offset);
  std::vector<u64> offsets;
  amdgpu::for_each_instruction(
      {object.target, subject.script.wave_size},
      symbol.size == 0 && !subject.is_shader() ? rest : rest.first(std::min<u64>(symbol.size, rest.size())),
      [&](u64 offset, const auto& /*issue*/) { offsets.push_back(symbol.offset + offset); });
  return offsets;
}

}  // namespace lanewise::verify
