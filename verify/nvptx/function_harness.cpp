// Calls a PTX .func from the kernel that LoadedCode added for it.
#include "verify/nvptx/harnesses.hpp"

namespace lanewise::verify {
namespace {

/// PTX passes a narrow integer in a whole word.
bool is_widened(const FormalParameter& formal, u64 bytes) {
  return formal.fields.size() == 1 && formal.fields[0].elements == 0 && !formal.in_place &&
         formal.fields[0].type.bits < 8 * bytes;
}

class NvptxFunctionHarness final : public Harness {
 public:
  NvptxFunctionHarness(LoadedCode& code, Subject& subject)
      : Harness(code, subject),
        module_(code.ptx()),
        function_(code.ptx_function(subject.name)),
        caller_(code.module.kernel(std::string(kCallerPrefix) + subject.name)),
        offsets_(record_offsets(module_, function_)),
        records_(arena_.allocate("the arguments and results", offsets_.back() * kMostFunctionThreads)) {
    const std::vector<Field>& results = subject.result.fields;
    if (function_.parameters.size() != subject.parameters.size() ||
        function_.results.size() != (results.empty() ? 0 : 1) ||
        (!results.empty() && size_of(function_.results[0]) < results.back().offset + results.back().type.bytes()))
      throw unsupported("the code's parameters are not the IR's");
    if (llvm::any_of(results, is_odd_element))
      throw unsupported("how a vector of such elements is returned depends on the compiler");
  }

  [[nodiscard]] std::vector<u64> instructions() const override { return ptx_instructions(module_, function_); }

 private:
  [[nodiscard]] u64 size_of(const ptx::Operand& parameter) const { return module_.variables[parameter.index].size; }
  [[nodiscard]] u64 result_offset(u32 thread) const {
    return (thread * offsets_.back()) + offsets_[function_.parameters.size()];
  }

  [[nodiscard]] Origin origin_of_result(const Address& address) const override {
    return {.in_memory =
                records_.address + result_offset(address.thread) + subject_.result.fields[address.offset].offset};
  }

  void write_record(const Trial& trial, u32 thread) const {
    u8* const record = records_.host + (thread * offsets_.back());
    record[0] = trial.threads[thread].active ? 1 : 0;
    for (size_t index = 0, first = 0; record[0] != 0 && index < subject_.parameters.size();
         first += subject_.parameters[index++].fields.size()) {
      const FormalParameter& formal = subject_.parameters[index];
      const auto size = static_cast<unsigned>(size_of(function_.parameters[index]));
      if (is_widened(formal, size)) {
        llvm::StoreIntToMemory(
            extended(argument(trial, thread, first, formal.fields[0]), 8 * size, formal, thread + (first << 8)),
            record + offsets_[index], size);
      } else {
        write_parameter(trial, thread, formal, first, {record + offsets_[index], size});
      }
    }
  }

  void read_results(u32 thread, Observed& observed) const {
    const FormalParameter& formal = subject_.result;
    for (const auto [index, field] : llvm::enumerate(formal.fields)) {
      const u64 whole = size_of(function_.results[0]);
      const auto size = static_cast<unsigned>(is_widened(formal, whole) ? whole : field.type.bytes());
      APInt bits(8 * size, 0);
      llvm::LoadIntFromMemory(bits, records_.host + result_offset(thread) + field.offset, size);
      observed.results[(thread * formal.fields.size()) + index] = bits.trunc(field.type.bits);
      if (!observed.violation) observed.violation = check_extension(bits, field.type.bits, formal, thread);
    }
  }

  void execute(const Trial& trial, const sim::RunOptions& options, sim::Outcome& outcome, Observed& observed) override {
    for (u32 thread = 0; thread < trial.threads.size(); ++thread) write_record(trial, thread);
    const auto* const address = reinterpret_cast<const u8*>(&records_.address);
    const sim::LaunchRequest request{.block = trial.block,
                                     .stack_bytes = kStackBytes,
                                     .arguments = {{sim::Argument::Kind::Pointer, {address, address + 8}}},
                                     .place = subject_.name};
    code_.device.launch(caller_, request, options, outcome);
    for (u32 thread = 0; thread < trial.threads.size(); ++thread) {
      if (trial.threads[thread].active) read_results(thread, observed);
    }
  }

  const ptx::Module& module_;
  const ptx::Function& function_;
  runtime::Kernel& caller_;
  std::vector<u64> offsets_;
  memory::Window records_;
};

}  // namespace

std::unique_ptr<Harness> make_nvptx_function_harness(LoadedCode& code, Subject& subject) {
  return std::make_unique<NvptxFunctionHarness>(code, subject);
}

}  // namespace lanewise::verify
