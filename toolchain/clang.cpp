#include "toolchain/clang.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace lanewise::toolchain {
namespace {

using namespace std::string_literals;

#pragma clang diagnostic ignored "-Wc23-extensions"
// NOLINTBEGIN(modernize-avoid-c-arrays): their sizes are the files'
constexpr char kOpenClPrelude[] = {
#embed "preludes/opencl.h" suffix(, 0)
};
constexpr char kCommonPrelude[] = {
#embed "preludes/lanewise_common.h" suffix(, 0)
};
constexpr char kHipPrelude[] = {
#embed "preludes/hip_runtime.h" suffix(, 0)
};
constexpr char kCudaPrelude[] = {
#embed "preludes/cuda_runtime.h" suffix(, 0)
};
// NOLINTEND(modernize-avoid-c-arrays)

constexpr const char* kAmdLibclc = "/usr/lib/clc/amdgcn-amd-amdhsa.bc";
constexpr const char* kPtxLibclc = "/usr/lib/clc/nvptx64--nvidiacl.bc";
/// The oldest that is asked for. Clang's own default for CUDA is too old for most of its builtins.
constexpr unsigned kPtxVersion = 88;

/// Clang's flags for a language and a GPU.
class Flags {
 public:
  Flags(bool is_opencl, const Gpu& gpu, const Toolchain& toolchain, const TemporaryFolder& folder)
      : gpu_(gpu), toolchain_(toolchain), folder_(folder) {
    if (gpu.is_nvidia()) {
      add({"-S", "-O3"});
      if (is_opencl) {
        add_opencl_for_nvidia();
      } else {
        add_cuda();
      }
      return;
    }
    add({"-c", "-O3", has_device_libs() ? "--rocm-device-lib-path=" + toolchain.device_libs : "-nogpulib"});
    if (is_opencl) {
      add_opencl_for_amd();
    } else {
      add_hip();
    }
  }

  std::vector<std::string> words;

 private:
  void add(std::initializer_list<std::string> more) { words.insert(words.end(), more); }

  [[nodiscard]] bool has_device_libs() const { return !toolchain_.device_libs.empty(); }
  [[nodiscard]] bool user_gives(std::string_view start) const {
    return std::ranges::any_of(toolchain_.flags, [&](const std::string& flag) { return flag.starts_with(start); });
  }

  /// Clang has no names for the families, such as sm_100f. They run the code of their first member.
  [[nodiscard]] std::string nvidia_name() const {
    return gpu_.name.ends_with('f') ? fmt::format("sm_{}", gpu_.sm) : std::string(gpu_.name);
  }

  void link_if_there(const Path& bitcode) {
    if (std::filesystem::exists(bitcode)) add({"-Xclang", "-mlink-builtin-bitcode", "-Xclang", bitcode});
  }

  void link_libdevice() {
    if (has_device_libs()) link_if_there(Path(".") / toolchain_.device_libs / "libdevice.10.bc");
  }

  /// A source file may also include it, by that name.
  void add_runtime_header(const Path& name, std::string_view text) {
    folder_.add("include/lanewise_common.h", kCommonPrelude);
    add({"-nogpuinc", "-include", folder_.add("include" / name, text), "-idirafter", folder_ / "include"});
  }

  void add_opencl_for_amd() {
    add({"-x", "cl", fmt::format("--target={}", gpu_.triple()), fmt::format("-mcpu={}", gpu_.name)});
    if (has_device_libs()) return;
    add({"-include", folder_.add("opencl.h", kOpenClPrelude)});
    link_if_there(kAmdLibclc);
  }

  void add_hip() {
    add({"-x", "hip", fmt::format("--offload-arch={}", gpu_.name), "--cuda-device-only", "--no-gpu-bundle-output"});
    if (user_gives("--rocm-path") || user_gives("--hip-path")) return;
    add_runtime_header("hip/hip_runtime.h", kHipPrelude);
    if (!has_device_libs()) add({"-DLANEWISE_OWN_PRINTF", "-mprintf-kind=buffered"});
  }

  void add_opencl_for_nvidia() {
    add({"-x", "cl", "--target=nvptx64-nvidia-nvcl", "-march=" + nvidia_name()});
    if (gpu_.ptx_version > kPtxVersion)
      add({"-Xclang", "-target-feature", "-Xclang", fmt::format("+ptx{}", gpu_.ptx_version)});
    link_if_there(kPtxLibclc);
    link_libdevice();
  }

  void add_cuda() {
    add({"-x", "cuda", "--cuda-gpu-arch=" + nvidia_name(), "--cuda-device-only", "-Wno-unknown-cuda-version"});
    if (user_gives("--cuda-path")) return;
    add({"-nogpulib", fmt::format("--cuda-feature=+ptx{}", std::max(kPtxVersion, gpu_.ptx_version))});
    add_runtime_header("cuda_runtime.h", kCudaPrelude);
    link_libdevice();
  }

  const Gpu& gpu_;
  const Toolchain& toolchain_;
  const TemporaryFolder& folder_;
};

}  // namespace

Clang::Clang(const Path& path, std::string_view source, const Gpu& gpu, const Toolchain& toolchain)
    : command_(Flags(ending_of(path) == ".cl", gpu, toolchain, folder_).words) {
  command_.insert(command_.begin(), toolchain.clang);
  // For HIP the driver drops -MD, so these go straight to the front end.
  for (const std::string& word :
       {"-dependency-file"s, (folder_ / "dependencies").string(), "-MT"s, "code"s, "-sys-header-deps"s})
    command_.insert(command_.end(), {"-Xclang", word});
  Path input = as_operand(path);
  // Clang passes the bare name on to its front end, which would take it for a file of options.
  if (const std::string name = path.filename(); name.starts_with('@')) {
    command_.insert(command_.end(), {"-iquote", Path(".") / path.parent_path()});
    input = folder_.add("_" + name, source);
  }
  command_.insert(command_.end(), toolchain.flags.begin(), toolchain.flags.end());
  command_.insert(command_.end(), {"-o", folder_ / "code.o", input});
}

std::string Clang::debug_ir() const {
  return run({"-emit-llvm", "-g", "-O0", "-w", "-Xclang", "-disable-llvm-passes"});
}

std::string Clang::run(const std::vector<std::string>& more_flags) const {
  std::vector<std::string> command = command_;
  command.insert(command.end(), more_flags.begin(), more_flags.end());
  const Finished finished = run_program(command);
  if (!finished.failure.empty()) throw bad_input("{} {}:\n{}", command[0], finished.failure, trimmed(finished.printed));
  return read_file(folder_ / "code.o", kLargestCode);
}

std::vector<Path> Clang::files_read() const {
  const Path list = folder_ / "dependencies";
  return std::filesystem::exists(list) ? prerequisites_in(read_file(list, kLargestCode)) : std::vector<Path>{};
}

std::vector<Path> prerequisites_in(std::string_view rule) {
  // A backslash keeps a blank or a # in a name, and $$ is a $.
  std::vector<Path> files(1);
  for (size_t at = rule.find(':') + 1; at < rule.size(); ++at) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      files.back() += rule[++at];
    } else if (pair[0] != ' ' && pair[0] != '\n' && pair != "\\\n") {
      files.back() += pair[0];
    } else if (!files.back().empty()) {
      files.emplace_back();
    }
  }
  if (files.back().empty()) files.pop_back();
  return files;
}

}  // namespace lanewise::toolchain
