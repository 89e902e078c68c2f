// What a code object holds, as a listing and as a launch file to start from.
#include <algorithm>
#include <boost/core/demangle.hpp>

#include "base/text.hpp"
#include "report/json.hpp"
#include "report/ptx_info.hpp"
#include "report/text.hpp"
#include "runtime/device.hpp"

namespace lanewise::report {
namespace {

using amdgpu::CodeObject;
using amdgpu::Kernel;
using amdgpu::KernelArgument;

std::string with_source_name(const std::string& symbol) {
  return symbol.starts_with("_Z") ? fmt::format("{} ({})", symbol, boost::core::demangle(symbol.c_str())) : symbol;
}

std::string kernel_text(const Kernel& kernel, const config::Signatures& signatures, bool is_ptx) {
  std::string text =
      fmt::format("\nkernel {}\n  wave{}, {} bytes of {}, {} bytes of {}{}\n", with_source_name(kernel.name),
                  kernel.wave_size, kernel.shared_bytes, is_ptx ? "shared memory" : "LDS", kernel.scratch_bytes,
                  is_ptx ? "local memory" : "scratch", kernel.dynamic_stack ? " and a dynamic stack" : "");
  if (!kernel.has_metadata)
    return text + fmt::format("  {} bytes of arguments, with no metadata to describe them\n", kernel.kernarg_bytes);
  text += is_ptx ? "  " : fmt::format("  {} VGPRs, {} SGPRs, ", kernel.vgprs, kernel.sgprs);
  const auto& block = kernel.required_block;
  text += block ? fmt::format("block [{}, {}, {}]\n", (*block)[0], (*block)[1], (*block)[2])
                : fmt::format("at most {} work-items a block\n", kernel.max_block);
  std::vector<std::string> hidden;
  auto type = signatures.at(kernel.name).begin();
  for (const KernelArgument& argument : kernel.arguments) {
    if (argument.hidden()) {
      hidden.push_back(argument.kind.substr(7));
      continue;
    }
    const std::string line =
        fmt::format("argument at {:<3} {:>2} bytes  {:<14} {} {}", argument.offset, argument.size, argument.kind,
                    type->spelling.empty() ? argument.type_name : type->spelling, argument.name);
    ++type;
    text += fmt::format("  {}\n", trimmed(line));
  }
  return hidden.empty() ? text : text + fmt::format("  hidden arguments: {}\n", join(hidden));
}

std::string module_text(const ptx::Module& module, const config::Signatures& signatures) {
  std::string text = fmt::format("PTX {} for {}\n", ptx::version_text(module.target.version), module.target_name);
  for (const Kernel& kernel : kernels_of(module)) text += kernel_text(kernel, signatures, true);
  std::string others;
  for (const ptx::Variable& variable : module.variables) {
    if (variable.space == ptx::StateSpace::Global || variable.space == ptx::StateSpace::Constant)
      others += fmt::format("variable {}, {}\n", with_source_name(std::string(variable.name)),
                            counted(variable.size, "byte"));
  }
  for (const ptx::Function& function : module.functions) {
    if (!function.is_defined && !function.alias_of)
      others += fmt::format("undefined {}\n", with_source_name(std::string(function.name)));
  }
  return others.empty() ? text : text + '\n' + others;
}

/// Unsigned integers stand for a type that is not known.
const config::ElementType& element_for(const KernelArgument& argument, const config::ParameterType& parameter) {
  if (parameter.element != nullptr && parameter.is_pointer == (argument.kind != "by_value")) return *parameter.element;
  if (argument.kind != "by_value") return config::element_type("u32");
  const bool scalar = argument.size == 2 || argument.size == 4 || argument.size == 8;
  return config::element_type(scalar ? fmt::format("u{}", 8 * argument.size) : "u8");
}

std::string argument_entry(KernelArgument argument, const config::ParameterType& parameter, u64 items) {
  // nvcc does not mark pointers, and they are most of its 64-bit arguments.
  if (argument.kind == "by_value" && (parameter.is_pointer || parameter.spelling == ".u64"))
    argument.kind = "global_buffer";
  const config::ElementType& type = element_for(argument, parameter);
  if (argument.kind == "dynamic_shared_pointer") return fmt::format("type: {}, local: {}", type.name, items);
  if (argument.kind != "by_value") return fmt::format("type: {}, count: {}", type.name, items);
  const std::vector<std::string_view> zeros(std::min<u64>(argument.size / type.bytes, 1 << 20), "0");
  return fmt::format("type: {}, value: {}", type.name, zeros.size() == 1 ? "0" : "[" + join(zeros) + "]");
}

/// A JSON string is a YAML one too.
std::string yaml_string(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '.' || letter == '/';
  };
  return std::ranges::all_of(text, is_plain) && lower_case(text) != "null" ? std::string(text) : json_string(text);
}

}  // namespace

std::string info_text(const config::TypedCode& loaded) {
  const auto& [code, signatures] = std::tie(loaded.code, loaded.signatures);
  std::string text;
  for (const ptx::Module& module : code.modules) text += (text.empty() ? "" : "\n") + module_text(module, signatures);
  for (const CodeObject& object : code.objects) {
    text += fmt::format("{}{} code object{}, {}\n", text.empty() ? "" : "\n", object.target->name,
                        object.version == 0 ? "" : fmt::format(" version {}", object.version),
                        object.relocatable ? "relocatable" : "linked");
    for (const Kernel& kernel : object.kernels) text += kernel_text(kernel, signatures, false);
    std::string others;
    for (const amdgpu::Symbol& symbol : object.symbols) {
      if (symbol.kind == amdgpu::Symbol::Kind::Undefined)
        others += fmt::format("undefined {}\n", with_source_name(symbol.name));
      if (symbol.kind != amdgpu::Symbol::Kind::Variable || symbol.name.ends_with(".kd") ||
          symbol.name.starts_with("__hip_cuid"))
        continue;
      others += fmt::format("variable {}, {}\n", with_source_name(symbol.name), counted(symbol.size, "byte"));
    }
    if (!others.empty()) text += '\n' + others;
  }
  return text;
}

std::string launch_template(const config::TypedCode& loaded, std::string_view name, std::string_view file) {
  const Code& code = loaded.code;
  std::vector<Kernel> kernels;
  std::vector<std::string_view> targets;
  const auto add = [&](const std::vector<Kernel>& more, std::string_view target) {
    std::ranges::copy_if(more, std::back_inserter(kernels),
                         [](const Kernel& each) { return !each.is_initializer && !each.is_finalizer; });
    targets.resize(kernels.size(), target);
  };
  for (const CodeObject& object : code.objects) add(object.kernels, object.target->name);
  for (const ptx::Module& module : code.modules) add(kernels_of(module), module.target_name);
  std::vector<std::string_view> symbols(kernels.size());
  std::ranges::transform(kernels, symbols.begin(), &Kernel::name);
  const size_t index = sim::find_kernel(symbols, name);
  const Kernel* const kernel = &kernels[index];
  const sim::Dim3 block = kernel->required_block.value_or(sim::Dim3{std::min(kernel->max_block, 64U), 1, 1});
  std::string text = fmt::format(
      "code: {}\ntarget: {}\nkernel: {}\ngrid: [1]\nblock: [{}, {}, {}]\nargs:  # check the types, sizes and values\n",
      yaml_string(file), targets[index], yaml_string(kernel->name), block[0], block[1], block[2]);
  unsigned position = 0;
  for (const KernelArgument& argument : kernel->arguments) {
    if (argument.hidden()) continue;
    const std::string label = argument.name.empty() ? fmt::format("arg{}", position) : argument.name;
    const config::ParameterType& parameter = loaded.signatures.at(kernel->name)[position];
    text += fmt::format("  - {{name: {}, {}}}\n", yaml_string(label),
                        argument_entry(argument, parameter, sim::volume(block)));
    ++position;
  }
  return text;
}

}  // namespace lanewise::report
