#include "config/toolchain.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/preludes.hpp"

namespace lanewise::config {
namespace {

using Command = std::vector<std::string>;

constexpr u64 kLargestCode = u64{2} << 30;
constexpr std::string_view kTriple = "amdgcn-amd-amdhsa";
constexpr std::string_view kLibclc = "/usr/lib/clc/amdgcn-amd-amdhsa.bc";

std::string setting(const char* variable, const char* otherwise) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr && *value != '\0' ? value : otherwise;
}

/// Runs a compiler, with no shell, and gives the object file that it makes.
std::string compile(Command command, const Toolchain& toolchain, const Path& source, const TemporaryFolder& folder) {
  const Path log = folder / "log";
  const Path output = folder / "code.o";
  command.insert(command.end(), toolchain.flags.begin(), toolchain.flags.end());
  command.insert(command.end(), {"-o", output, source.string().starts_with('-') ? Path(".") / source : source});
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw bad_input("cannot run {}: {}; install it, or name another with --clang, --llc or --llvm-mc", command[0],
                    std::generic_category().message(failure));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0)
    throw bad_input("{} {}:\n{}", command[0], WIFSIGNALED(status) ? "crashed" : "failed",
                    trimmed(read_file(log, kLargestCode)));
  return read_file(output, kLargestCode);
}

Command assembler(const Toolchain& toolchain, std::string_view processor) {
  return {toolchain.llvm_mc, fmt::format("-triple={}", kTriple), fmt::format("-mcpu={}", processor), "-filetype=obj"};
}

Command clang(const Toolchain& toolchain, Command command) {
  command.insert(command.begin(), {toolchain.clang, "-c", "-O3"});
  command.push_back(toolchain.device_libs.empty() ? "-nogpulib" : "--rocm-device-lib-path=" + toolchain.device_libs);
  return command;
}

Command opencl_compiler(const Toolchain& toolchain, std::string_view target, const TemporaryFolder& folder) {
  Command command =
      clang(toolchain, {"-x", "cl", fmt::format("--target={}", kTriple), fmt::format("-mcpu={}", target)});
  if (!toolchain.device_libs.empty()) return command;
  command.insert(command.end(), {"-include", folder.add("prelude.h", kOpenClPrelude)});
  if (std::filesystem::exists(kLibclc))
    command.insert(command.end(), {"-Xclang", "-mlink-builtin-bitcode", "-Xclang", std::string(kLibclc)});
  return command;
}

Command hip_compiler(const Toolchain& toolchain, std::string_view target, const TemporaryFolder& folder) {
  Command command = clang(toolchain, {"-x", "hip", fmt::format("--offload-arch={}", target), "--cuda-device-only",
                                      "--no-gpu-bundle-output"});
  const auto names_rocm = [](const std::string& flag) {
    return flag.starts_with("--rocm-path") || flag.starts_with("--hip-path");
  };
  if (std::ranges::any_of(toolchain.flags, names_rocm)) return command;
  const Path prelude = folder.add("include/hip/hip_runtime.h", kHipPrelude);
  command.insert(command.end(), {"-nogpuinc", "-include", prelude, "-idirafter", folder / "include"});
  if (toolchain.device_libs.empty()) command.insert(command.end(), {"-DLANEWISE_OWN_PRINTF", "-mprintf-kind=buffered"});
  return command;
}

/// Assembly and IR often name their processor.
std::string target_named_in(std::string_view source) {
  for (const std::string_view lead : {"amdgcn-amd-amdhsa--gfx", R"("target-cpu"="gfx)"}) {
    const size_t start = source.find(lead);
    if (start == std::string_view::npos) continue;
    const std::string_view rest = source.substr(start + lead.size() - 3);
    return std::string(rest.substr(0, rest.find_first_of("\"': \r\n")));
  }
  return std::string(kDefaultTarget);
}

std::string compile_source(const Path& path, const std::string& extension, std::string_view source,
                           std::string_view target, const Toolchain& toolchain) {
  const std::string processor(amdgpu::find_target(target.empty() ? target_named_in(source) : target).name);
  const TemporaryFolder folder;
  if (extension == ".s") return compile(assembler(toolchain, processor), toolchain, path, folder);
  if (extension == ".cl") return compile(opencl_compiler(toolchain, processor, folder), toolchain, path, folder);
  if (extension == ".hip" || extension == ".cu")
    return compile(hip_compiler(toolchain, processor, folder), toolchain, path, folder);
  return compile({toolchain.llc, fmt::format("-mtriple={}", kTriple), "-mcpu=" + processor, "-filetype=obj"}, toolchain,
                 path, folder);
}

}  // namespace

Toolchain Toolchain::from_environment() {
  return {.clang = setting("LANEWISE_CLANG", "clang-22"),
          .llc = setting("LANEWISE_LLC", "llc-22"),
          .llvm_mc = setting("LANEWISE_LLVM_MC", "llvm-mc-22"),
          .device_libs = setting("LANEWISE_DEVICE_LIBS", "")};
}

std::vector<amdgpu::CodeObject> load_code(const Path& path, std::string_view target, const Toolchain& toolchain) {
  std::string bytes = read_file(path, kLargestCode);
  return located(path.string(), [&] {
    const std::string extension = lower_case(path.extension().string());
    if (extension == ".ptx") throw unsupported("PTX is not modelled");
    constexpr std::array<std::string_view, 6> kSources{".s", ".ll", ".bc", ".cl", ".hip", ".cu"};
    if (std::ranges::find(kSources, extension) != kSources.end())
      bytes = compile_source(path, extension, bytes, target, toolchain);
    return amdgpu::read_code_objects(bytes_of(bytes), target);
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
