// Launches a PTX .entry.
#include <llvm/ADT/STLExtras.h>

#include "verify/nvptx/harnesses.hpp"

namespace lanewise::verify {
namespace {

class NvptxKernelHarness final : public Harness {
 public:
  NvptxKernelHarness(LoadedCode& code, Subject& subject)
      : Harness(code, subject), kernel_(code.ptx_function(subject.name)) {
    if (!kernel_.is_kernel || kernel_.parameters.size() != subject.parameters.size())
      throw unsupported("the code has no kernel with the IR's parameters");
    for (const ptx::Operand& parameter : kernel_.parameters)
      parameter_bytes_.push_back(code.ptx().variables[parameter.index].size);
  }

  [[nodiscard]] std::vector<u64> instructions() const override { return ptx_instructions(code_.ptx(), kernel_); }

 private:
  void execute(const Trial& trial, const sim::RunOptions& options, sim::Outcome& outcome,
               Observed& /*observed*/) override {
    code_.device.launch(code_.module.kernel(kernel_.name), launch_request(trial, parameter_bytes_), options, outcome);
  }

  const ptx::Function& kernel_;
  std::vector<u64> parameter_bytes_;
};

}  // namespace

std::unique_ptr<Harness> make_nvptx_kernel_harness(LoadedCode& code, Subject& subject) {
  return std::make_unique<NvptxKernelHarness>(code, subject);
}

std::vector<u64> ptx_instructions(const ptx::Module& module, const ptx::Function& function) {
  std::vector<u64> offsets;
  // The last stands for the closing brace.
  for (const ptx::Instruction& instruction : llvm::drop_end(function.instructions))
    offsets.push_back(static_cast<u64>(instruction.text.data() - module.text->data()));
  return offsets;
}

}  // namespace lanewise::verify
