#include "toolchain/compilation.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "toolchain/preludes.hpp"

namespace lanewise::config {
namespace {

/// A prelude's code then counts as the line that calls it.
std::string without_lines(const std::string& prelude) {
  return "#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))\n" + prelude +
         "\n#pragma clang attribute pop\n";
}

using Command = std::vector<std::string>;

constexpr std::string_view kPtxLibclc = "/usr/lib/clc/nvptx64--nvidiacl.bc";
constexpr std::string_view kLibclc = "/usr/lib/clc/amdgcn-amd-amdhsa.bc";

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
Command ptx_compiler(const std::string& extension, const std::string& target, const Toolchain& toolchain,
                     const TemporaryFolder& folder) {
  const ptx::Gate gpu = ptx::find_target(target);
  const std::string processor = target.ends_with('a') ? "sm_90a" : fmt::format("sm_{}", gpu.sm);
  if (extension == ".s") throw bad_input("the target is {}, but this is not PTX", target);
  if (extension == ".ll" || extension == ".bc")
    return {toolchain.llc, fmt::format("-mtriple={}", kPtxTriple), "-mcpu=" + processor};
  Command command{toolchain.clang, "-S", "-O3"};
  const auto append = [&](const Command& words) { command.insert(command.end(), words.begin(), words.end()); };
  const auto link_libdevice = [&] {
    const Path libdevice = Path(".") / toolchain.device_libs / "libdevice.10.bc";
    if (!toolchain.device_libs.empty() && std::filesystem::exists(libdevice))
      append({"-Xclang", "-mlink-builtin-bitcode", "-Xclang", libdevice});
  };
  if (extension == ".cl") {
    append({"-x", "cl", "--target=nvptx64-nvidia-nvcl", "-march=" + processor});
    if (std::filesystem::exists(kPtxLibclc))
      append({"-Xclang", "-mlink-builtin-bitcode", "-Xclang", std::string(kPtxLibclc)});
    link_libdevice();
    return command;
  }
  append({"-x", "cuda", "--cuda-gpu-arch=" + processor, "--cuda-device-only", "-Wno-unknown-cuda-version"});
  if (!has_flag(toolchain, "--cuda-path")) {
    const Path prelude =
        folder.add("include/cuda_runtime.h", without_lines(std::string(kLanguagePrelude) + std::string(kCudaPrelude)));
    append({"-nogpuinc", "-nogpulib", "--cuda-feature=+ptx88", "-include", prelude, "-idirafter", folder / "include"});
    link_libdevice();
  }
  return command;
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

Command compiler(const std::string& extension, const std::string& target, const Toolchain& toolchain,
                 const TemporaryFolder& folder) {
  if (ptx::is_target_name(target)) return ptx_compiler(extension, target, toolchain, folder);
  const std::string processor(amdgpu::find_target(target).name);
  if (extension == ".s") return assembler(toolchain, processor);
  if (extension == ".cl") return opencl_compiler(toolchain, processor, folder);
  if (extension == ".hip" || extension == ".cu") return hip_compiler(toolchain, processor, folder);
  return {toolchain.llc, fmt::format("-mtriple={}", kAmdTriple), "-mcpu=" + processor, "-filetype=obj"};
}

}  // namespace

std::string_view compiler_for(const Path& path) {
  const std::string ending = ending_of(path);
  if (ending == ".cl" || ending == ".hip" || ending == ".cu") return "clang";
  if (ending == ".ll" || ending == ".bc") return "llc";
  return ending == ".s" ? "llvm-mc" : "";
}

Compilation::Compilation(const Path& path, std::string_view source, std::string_view target, const Toolchain& toolchain)
    : command_(compiler(ending_of(path), target.empty() ? target_named_in(source) : lower_case(target), toolchain,
                        folder_)) {
  // LLVM's tools take a word that starts with - for an option, and one that starts with @ for a file of options.
  Path input = path.string().find_first_of("-@") == 0 ? Path(".") / path : path;
  if (compiler_for(path) == "clang") {
    command_.insert(command_.end(), {"-MD", "-MT", "code", "-MF", folder_ / "dependencies"});
    // Clang passes the bare name on to its front end.
    if (const std::string name = path.filename(); name.starts_with('@')) {
      command_.insert(command_.end(), {"-iquote", Path(".") / path.parent_path()});
      input = folder_.add("_" + name, source);
    }
  } else if (without_byte_order_mark(source).size() != source.size()) {
    input = folder_.add(path.filename(), without_byte_order_mark(source));
  }
  command_.insert(command_.end(), toolchain.flags.begin(), toolchain.flags.end());
  command_.insert(command_.end(), {"-o", folder_ / "code.o", input});
}

std::string Compilation::run(const std::vector<std::string>& more_flags) const {
  Command command = command_;
  command.insert(command.end(), more_flags.begin(), more_flags.end());
  const Finished finished = run_program(command);
  if (!finished.failure.empty()) throw bad_input("{} {}:\n{}", command[0], finished.failure, trimmed(finished.printed));
  return read_file(folder_ / "code.o", kLargestCode);
}

std::vector<Path> Compilation::files_read() const {
  const Path list = folder_ / "dependencies";
  if (!std::filesystem::exists(list)) return {};
  // It is a rule for make, in which a backslash keeps a blank or a # in a name, and $$ is a $.
  const std::string rule = read_file(list, kLargestCode);
  std::vector<Path> files(1);
  for (size_t at = rule.find(':') + 1; at < rule.size(); ++at) {
    const std::string_view pair = std::string_view(rule).substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      files.back() += rule[++at];
    } else if (pair[0] != ' ' && pair[0] != '\n' && pair != "\\\n") {
      files.back() += pair[0];
    } else if (!files.back().empty()) {
      files.emplace_back();
    }
  }
  return files;
}

}  // namespace lanewise::config
