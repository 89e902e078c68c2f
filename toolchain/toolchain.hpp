// Gets machine code from a file, compiling it first if it is source.
#pragma once

#include <string>
#include <vector>

#include "base/file.hpp"
#include "decoder/amdgpu/decode.hpp"
#include "decoder/code.hpp"
#include "decoder/gpu.hpp"

namespace lanewise::toolchain {

constexpr std::string_view kAmdTriple = "amdgcn-amd-amdhsa";
constexpr std::string_view kPtxTriple = "nvptx64-nvidia-cuda";

constexpr u64 kLargestCode = u64{2} << 30;

struct Toolchain {
  std::string clang;
  std::string llc;
  std::string llvm_mc;
  /// ROCm's bitcode libraries; without them, OpenCL's come from libclc if that is installed.
  std::string device_libs;
  std::vector<std::string> flags;
  std::string triple{kAmdTriple};  ///< for the assembler

  /// From LANEWISE_CLANG, LANEWISE_LLC, LANEWISE_LLVM_MC and LANEWISE_DEVICE_LIBS, or else LLVM 22's names.
  static Toolchain from_environment();
};

constexpr std::string_view kDefaultTarget = "gfx1100";
constexpr std::string_view kDefaultPtxTarget = "sm_80";

/// Whether its ending is that of a file that is compiled first.
bool is_source(const Path& path);

/// The same path, in a form that LLVM's tools take neither for an option nor for a file of options.
Path as_operand(const Path& path);

/// `target` may be empty.
Code load_code(const Path& path, std::string_view target, const Toolchain& toolchain);

/// A few instructions, with newlines or semicolons between them.
std::vector<u8> assemble(std::string_view text, const amdgpu::Isa& isa, const Toolchain& toolchain);

}  // namespace lanewise::toolchain
