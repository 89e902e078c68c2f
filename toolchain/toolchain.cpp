#include "toolchain/toolchain.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "toolchain/compilation.hpp"

namespace lanewise::config {
namespace {

std::string setting(const char* variable, const char* otherwise) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr && *value != '\0' ? value : otherwise;
}

}  // namespace

Toolchain Toolchain::from_environment() {
  return {.clang = setting("LANEWISE_CLANG", "clang-22"),
          .llc = setting("LANEWISE_LLC", "llc-22"),
          .llvm_mc = setting("LANEWISE_LLVM_MC", "llvm-mc-22"),
          .device_libs = setting("LANEWISE_DEVICE_LIBS", "")};
}

bool is_source(const Path& path) { return !compiler_for(path).empty(); }

Code load_code(const Path& path, std::string_view target, const Toolchain& toolchain) {
  std::string bytes = read_file(path, kLargestCode);
  return located(path.string(), [&] {
    if (is_source(path) && !ptx::looks_like_ptx(bytes)) bytes = Compilation(path, bytes, target, toolchain).run();
    return read_code(std::move(bytes), target, ending_of(path) == ".ptx");
  });
}

std::vector<u8> assemble(std::string_view text, const amdgpu::Isa& isa, const Toolchain& toolchain) {
  std::string lines(text);
  std::ranges::replace(lines, ';', '\n');
  const TemporaryFolder folder;
  const Compilation compilation(folder.add("instructions.s", lines + '\n'), lines, isa.target->name, toolchain);
  const std::string object = isa.wave_size == 64 ? compilation.run({"-mattr=+wavefrontsize64"}) : compilation.run();
  for (amdgpu::Section& section : amdgpu::read_code_object(bytes_of(object)).sections) {
    if (section.executable) return std::move(section.bytes);
  }
  throw bad_input("there is no instruction to run");
}

}  // namespace lanewise::config
