#include "verify/machine/loaded_code.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace lanewise::verify {
namespace {

constexpr u64 kRecordAlignment = 16;

std::vector<const ptx::Variable*> passed_variables(const ptx::Module& module, const ptx::Function& function) {
  std::vector<const ptx::Variable*> variables;
  for (const auto* operands : {&function.parameters, &function.results}) {
    for (const ptx::Operand& operand : *operands) {
      if (!operand.is(ptx::Operand::Kind::Variable))
        throw unsupported("function {} takes registers, not .param variables", function.name);
      variables.push_back(&module.variables[operand.index]);
    }
  }
  return variables;
}

std::string caller_of(const ptx::Module& module, const ptx::Function& function) {
  const std::vector<u64> offsets = record_offsets(module, function);
  std::string before;
  std::string after;
  std::vector<std::string> names;
  for (const ptx::Variable* variable : passed_variables(module, function)) {
    const u64 start = offsets[names.size()];
    const bool is_result = names.size() == function.parameters.size();
    const std::string& name = names.emplace_back(fmt::format("lanewise_{}", names.size()));
    before += fmt::format(".param .align {} .b8 {}[{}];\n", variable->alignment, name, variable->size);
    const u64 step = std::min<u64>({variable->alignment, variable->size & -variable->size, 4});
    for (u64 byte = 0; byte < variable->size; byte += step) {
      if (is_result) {
        after += fmt::format("ld.param.u{0} %w, [{1}+{2}]; st.global.u{0} [%r+{3}], %w;\n", 8 * step, name, byte,
                             start + byte);
      } else {
        before += fmt::format("ld.global.u{0} %w, [%r+{3}]; st.param.u{0} [{1}+{2}], %w;\n", 8 * step, name, byte,
                              start + byte);
      }
    }
  }
  const std::string result = function.results.empty() ? "" : fmt::format("({}), ", names.back());
  return fmt::format(
      "\n.entry {}{}(.param .u64 lanewise_records) {{\n.reg .b64 %r; .reg .b32 %w; .reg .pred %p;\n"
      "ld.param.u64 %r, [lanewise_records]; mov.u32 %w, %tid.x; mad.wide.u32 %r, %w, {}, %r;\n"
      "ld.global.u32 %w, [%r]; setp.eq.u32 %p, %w, 0; @%p exit;\n{{\n{}call {}{}, ({});\n{}}}\n}}\n",
      kCallerPrefix, function.name, offsets.back(), before, result, function.name,
      join(std::span(names).first(function.parameters.size())), after);
}

Code with_callers(const std::string& text, std::span<const std::string> functions) {
  const ptx::Module module = ptx::parse_module(text);
  std::string whole = text;
  const std::set<std::string_view> wanted(functions.begin(), functions.end());
  for (const ptx::Function& function : module.functions) {
    if (function.is_defined && !function.is_kernel && wanted.contains(function.name))
      whole += caller_of(module, function);
  }
  return read_code(std::move(whole), "", true);
}

runtime::Module& load(runtime::Device& device, const Compiled& compiled, std::span<const std::string> functions) {
  sim::Outcome constructors;
  Code code = compiled.object ? Code{.objects = {*compiled.object}} : with_callers(compiled.ptx, functions);
  return device.load({.code = std::move(code)}, {}, constructors);
}

const auto& function_in(const auto& functions, const std::string& name) {
  const auto found = functions.find(name);
  if (found == functions.end()) throw unsupported("the code has no function of that name");
  return *found->second;
}

}  // namespace

std::vector<u64> record_offsets(const ptx::Module& module, const ptx::Function& function) {
  std::vector<u64> offsets{kRecordAlignment};
  for (const ptx::Variable* variable : passed_variables(module, function))
    offsets.push_back(offsets.back() + round_up(variable->size, kRecordAlignment));
  return offsets;
}

LoadedCode::LoadedCode(const Compiled& its_compiled, const Build& its_build, std::span<const std::string> functions)
    : compiled(its_compiled), build(its_build), module(load(device, its_compiled, functions)) {
  for (const memory::Allocation* allocation : module.allocations()) {
    if (allocation->permission == memory::Permission::Write)
      variables_.emplace_back(*allocation, std::vector(allocation->host, allocation->host + allocation->size));
  }
  if (compiled.object) {
    for (const amdgpu::Symbol& symbol : amd().object().symbols) {
      if (symbol.kind == amdgpu::Symbol::Kind::Function) symbols_.emplace(symbol.name, &symbol);
    }
    for (const amdgpu::Kernel& kernel : amd().object().kernels) kernels_.emplace(kernel.name, &kernel);
    return;
  }
  for (const ptx::Function& function : ptx().functions) {
    if (function.is_defined) ptx_functions_.emplace(function.name, &function);
  }
}

void LoadedCode::restore() {
  for (const auto& [window, bytes] : variables_) std::ranges::copy(bytes, window.host);
}

const amdgpu::Symbol& LoadedCode::symbol(const std::string& name) const { return function_in(symbols_, name); }

const ptx::Function& LoadedCode::ptx_function(const std::string& name) const {
  return function_in(ptx_functions_, name);
}

const amdgpu::Kernel* LoadedCode::kernel(const std::string& name) const {
  const auto found = kernels_.find(name);
  return found != kernels_.end() ? found->second : nullptr;
}

}  // namespace lanewise::verify
