#include "runtime/typed_code.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/declared_types.hpp"
#include "toolchain/clang.hpp"
#include "toolchain/compilation.hpp"

namespace lanewise::runtime {
namespace {

/// Whoever names a compiler or a flag takes the result to be its work.
void refuse_unused(const config::JobOptions& options, std::string_view compiler) {
  for (const config::Setting& setting : config::settings()) {
    const std::string_view name = setting.option.name;
    if (setting.scope != config::Setting::Scope::Load || !options.given.contains(name)) continue;
    const bool is_used = name == "target" || name == compiler || (name == "flag" && !compiler.empty()) ||
                         (name == "device-libs" && compiler == "clang");
    if (is_used) continue;
    throw bad_input("--{} would have no effect, since {}", name,
                    compiler.empty() ? "this is compiled already" : fmt::format("this goes through {}", compiler));
  }
}

/// llc compiles a function for the GPU that it names, and marks the file with the one on its command line.
void check_processors(const config::IrFacts& facts, const Code& code) {
  for (const amdgpu::CodeObject& object : code.objects) {
    for (const auto& [processor, function] : facts.processors) {
      if (lookup_gpu(processor) == object.target) continue;
      throw bad_input(R"(@{} has "target-cpu"="{}", but the target is {}; pass --target {}, or remove the attribute)",
                      function, processor, object.target->name, processor);
    }
  }
}

TypedCode typed(Code code) {
  config::Signatures signatures = config::signatures_of(code);
  return {.code = std::move(code), .signatures = std::move(signatures)};
}

}  // namespace

TypedCode typed_code_in(std::string bytes, const Path& path, const config::JobOptions& options) {
  const auto compiler = ptx::looks_like_ptx(bytes) ? std::nullopt : toolchain::compiler_for(path);
  refuse_unused(options, compiler ? name_of(*compiler) : "");
  const std::string& target = options.target;
  if (!compiler) return typed(read_code(std::move(bytes), target, ending_of(path) == ".ptx"));
  const Gpu& gpu = toolchain::gpu_for_source(bytes, target);
  if (compiler == toolchain::Tool::Clang) {
    const toolchain::Clang clang(path, bytes, gpu, options.toolchain);
    TypedCode result{.code = read_code(clang.compile(), target), .files_read = clang.files_read()};
    // A second run, since debug information can change the code.
    result.signatures =
        config::signatures_of(result.code, [&] { return config::facts_in_ir(clang.debug_ir()).parameters; });
    return result;
  }
  Code code = read_code(toolchain::compile(path, bytes, gpu, options.toolchain), target);
  if (compiler == toolchain::Tool::LlvmMc) return typed(std::move(code));
  config::IrFacts facts = config::facts_in_ir(std::string(without_byte_order_mark(bytes)));
  check_processors(facts, code);
  config::Signatures signatures = config::signatures_of(code, [&] { return std::move(facts.parameters); });
  return {.code = std::move(code), .signatures = std::move(signatures)};
}

TypedCode load_typed_code(const Path& path, const config::JobOptions& options) {
  std::string bytes = read_file(path, toolchain::kLargestCode);
  return located(path.string(), [&] { return typed_code_in(std::move(bytes), path, options); });
}

}  // namespace lanewise::runtime
