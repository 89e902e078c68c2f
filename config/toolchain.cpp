#include "config/toolchain.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "config/preludes.hpp"

namespace lanewise::config {
namespace {

/// A prelude's code then counts as the line that calls it.
std::string without_lines(const std::string& prelude) {
  return "#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))\n" + prelude +
         "\n#pragma clang attribute pop\n";
}

using Command = std::vector<std::string>;

constexpr u64 kLargestCode = u64{2} << 30;
constexpr std::string_view kPtxLibclc = "/usr/lib/clc/nvptx64--nvidiacl.bc";
constexpr std::string_view kLibclc = "/usr/lib/clc/amdgcn-amd-amdhsa.bc";

std::string setting(const char* variable, const char* otherwise) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr && *value != '\0' ? value : otherwise;
}

/// Runs a compiler, and gives the object file that it makes.
std::string compile(Command command, const Toolchain& toolchain, const Path& source, const TemporaryFolder& folder) {
  const Path output = folder / "code.o";
  command.insert(command.end(), toolchain.flags.begin(), toolchain.flags.end());
  command.insert(command.end(), {"-o", output, source.string().starts_with('-') ? Path(".") / source : source});
  const Finished finished = run_program(command);
  if (!finished.failure.empty()) throw bad_input("{} {}:\n{}", command[0], finished.failure, trimmed(finished.printed));
  return read_file(output, kLargestCode);
}

bool has_flag(const Toolchain& toolchain, std::string_view start) {
  return std::ranges::any_of(toolchain.flags, [&](const std::string& flag) { return flag.starts_with(start); });
}

Command assembler(const Toolchain& toolchain, std::string_view processor) {
  return {toolchain.llvm_mc, fmt::format("-triple={}", toolchain.triple), fmt::format("-mcpu={}", processor),
          "-filetype=obj"};
}

Command clang(const Toolchain& toolchain, Command command) {
  command.insert(command.begin(), {toolchain.clang, "-c", "-O3"});
  command.push_back(toolchain.device_libs.empty() ? "-nogpulib" : "--rocm-device-lib-path=" + toolchain.device_libs);
  return command;
}

Command opencl_compiler(const Toolchain& toolchain, std::string_view target, const TemporaryFolder& folder) {
  Command command =
      clang(toolchain, {"-x", "cl", fmt::format("--target={}", kAmdTriple), fmt::format("-mcpu={}", target)});
  if (!toolchain.device_libs.empty()) return command;
  command.insert(command.end(), {"-include", folder.add("prelude.h", without_lines(std::string(kOpenClPrelude)))});
  if (std::filesystem::exists(kLibclc))
    command.insert(command.end(), {"-Xclang", "-mlink-builtin-bitcode", "-Xclang", std::string(kLibclc)});
  return command;
}

Command hip_compiler(const Toolchain& toolchain, std::string_view target, const TemporaryFolder& folder) {
  Command command = clang(toolchain, {"-x", "hip", fmt::format("--offload-arch={}", target), "--cuda-device-only",
                                      "--no-gpu-bundle-output"});
  if (has_flag(toolchain, "--rocm-path") || has_flag(toolchain, "--hip-path")) return command;
  const Path prelude =
      folder.add("include/hip/hip_runtime.h", without_lines(std::string(kLanguagePrelude) + std::string(kHipPrelude)));
  command.insert(command.end(), {"-nogpuinc", "-include", prelude, "-idirafter", folder / "include"});
  if (toolchain.device_libs.empty()) command.insert(command.end(), {"-DLANEWISE_OWN_PRINTF", "-mprintf-kind=buffered"});
  return command;
}

/// Clang's own default PTX version is too old for most of its builtins.
std::string compile_to_ptx(const Path& path, const std::string& extension, const std::string& target,
                           const Toolchain& toolchain) {
  const ptx::Gate gpu = ptx::find_target(target);
  const std::string processor = target.ends_with('a') ? "sm_90a" : fmt::format("sm_{}", gpu.sm);
  const TemporaryFolder folder;
  if (extension == ".s") throw bad_input("the target is {}, but this is not PTX", target);
  if (extension == ".ll" || extension == ".bc")
    return compile({toolchain.llc, fmt::format("-mtriple={}", kPtxTriple), "-mcpu=" + processor}, toolchain, path,
                   folder);
  Command command{toolchain.clang, "-S", "-O3"};
  const auto append = [&](const Command& words) { command.insert(command.end(), words.begin(), words.end()); };
  const auto link_libdevice = [&] {
    const Path libdevice = Path(toolchain.device_libs) / "libdevice.10.bc";
    if (!toolchain.device_libs.empty() && std::filesystem::exists(libdevice))
      append({"-Xclang", "-mlink-builtin-bitcode", "-Xclang", libdevice});
  };
  if (extension == ".cl") {
    append({"-x", "cl", "--target=nvptx64-nvidia-nvcl", "-march=" + processor});
    if (std::filesystem::exists(kPtxLibclc))
      append({"-Xclang", "-mlink-builtin-bitcode", "-Xclang", std::string(kPtxLibclc)});
    link_libdevice();
    return compile(command, toolchain, path, folder);
  }
  append({"-x", "cuda", "--cuda-gpu-arch=" + processor, "--cuda-device-only", "-Wno-unknown-cuda-version"});
  if (!has_flag(toolchain, "--cuda-path")) {
    const Path prelude =
        folder.add("include/cuda_runtime.h", without_lines(std::string(kLanguagePrelude) + std::string(kCudaPrelude)));
    append({"-nogpuinc", "-nogpulib", "--cuda-feature=+ptx88", "-include", prelude, "-idirafter", folder / "include"});
    link_libdevice();
  }
  return compile(command, toolchain, path, folder);
}

/// Assembly and IR often name their processor.
std::string target_named_in(std::string_view source) {
  for (const std::string_view lead : {"amdgcn-amd-amdhsa--gfx", R"("target-cpu"="gfx)", R"("target-cpu"="sm_)"}) {
    const size_t start = source.find(lead);
    if (start == std::string_view::npos) continue;
    const std::string_view rest = source.substr(start + lead.size() - 3);
    return std::string(rest.substr(0, rest.find_first_of("\"': \r\n")));
  }
  return std::string(source.find(R"(triple = "nvptx)") != std::string_view::npos ? kDefaultPtxTarget : kDefaultTarget);
}

std::string compile_source(const Path& path, const std::string& extension, std::string_view source,
                           std::string_view target, const Toolchain& toolchain) {
  const std::string wanted = target.empty() ? target_named_in(source) : lower_case(target);
  if (ptx::is_target_name(wanted)) return compile_to_ptx(path, extension, wanted, toolchain);
  const std::string processor(amdgpu::find_target(wanted).name);
  const TemporaryFolder folder;
  if (extension == ".s") return compile(assembler(toolchain, processor), toolchain, path, folder);
  if (extension == ".cl") return compile(opencl_compiler(toolchain, processor, folder), toolchain, path, folder);
  if (extension == ".hip" || extension == ".cu")
    return compile(hip_compiler(toolchain, processor, folder), toolchain, path, folder);
  return compile({toolchain.llc, fmt::format("-mtriple={}", kAmdTriple), "-mcpu=" + processor, "-filetype=obj"},
                 toolchain, path, folder);
}

}  // namespace

Toolchain Toolchain::from_environment() {
  return {.clang = setting("LANEWISE_CLANG", "clang-22"),
          .llc = setting("LANEWISE_LLC", "llc-22"),
          .llvm_mc = setting("LANEWISE_LLVM_MC", "llvm-mc-22"),
          .device_libs = setting("LANEWISE_DEVICE_LIBS", "")};
}

bool is_source(const Path& path) {
  constexpr std::array<std::string_view, 6> kSources{".s", ".ll", ".bc", ".cl", ".hip", ".cu"};
  return std::ranges::find(kSources, lower_case(path.extension().string())) != kSources.end();
}

Code load_code(const Path& path, std::string_view target, const Toolchain& toolchain) {
  std::string bytes = read_file(path, kLargestCode);
  return located(path.string(), [&] {
    const std::string extension = lower_case(path.extension().string());
    if (is_source(path) && !ptx::looks_like_ptx(bytes))
      bytes = compile_source(path, extension, bytes, target, toolchain);
    return read_code(std::move(bytes), target, extension == ".ptx");
  });
}

std::vector<u8> assemble(std::string_view text, const amdgpu::Isa& isa, const Toolchain& toolchain) {
  std::string lines(text);
  std::ranges::replace(lines, ';', '\n');
  const TemporaryFolder folder;
  Command command = assembler(toolchain, isa.target->name);
  if (isa.wave_size == 64) command.emplace_back("-mattr=+wavefrontsize64");
  const std::string object = compile(command, toolchain, folder.add("instructions.s", lines + '\n'), folder);
  for (amdgpu::Section& section : amdgpu::read_code_object(bytes_of(object)).sections) {
    if (section.executable) return std::move(section.bytes);
  }
  throw bad_input("there is no instruction to run");
}

}  // namespace lanewise::config
