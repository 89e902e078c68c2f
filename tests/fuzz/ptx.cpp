// Any text parses as PTX whose kernels can be planned and lowered, or gives an Error.
#include "base/file.hpp"
#include "decoder/code.hpp"
#include "sim/ptx/lowering.hpp"

using namespace lanewise;
using namespace lanewise::sim;

extern "C" int LLVMFuzzerTestOneInput(const u8* data, size_t size) {
  try {
    for (ptx::Module& parsed : read_code(std::string(as_text({data, size})), "", true).modules) {
      // Large variables and arguments are allowed, but would spend the fuzzer's memory.
      if (std::ranges::any_of(parsed.variables, [](const ptx::Variable& variable) { return variable.size > 1 << 16; }))
        continue;
      memory::GlobalMemory memory;
      memory::Arena arena(memory);
      const nv::LoadedModule module(std::move(parsed), 0, arena);
      for (const ptx::Function& kernel : module.code.functions) {
        if (!kernel.is_kernel || !kernel.is_defined) continue;
        const nv::KernelPlan plan(module, kernel, size % 2 == 0);
        const nv::LoweringSetup setup{.module = module, .plan = plan};
        for (const nv::PlacedFunction& function : plan.functions) {
          for (const u32 index : function.plan->order) {
            if (index == 0 || function.plan->instructions[index].starts_block ||
                nv::flow_of(function.code().instructions[index - 1]) != nv::FlowKind::Plain)
              nv::Lowering(setup, function.address_of(index, nv::kStart)).lower();
          }
        }
      }
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
