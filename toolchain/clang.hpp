// The driver of Clang, for OpenCL, HIP and CUDA.
#pragma once

#include "toolchain/toolchain.hpp"

namespace lanewise::toolchain {

/// Small kernels need nothing but Clang: the headers in preludes/ stand in for the vendor's, unless a flag names those.
class Clang {
 public:
  /// `source` is the file's contents.
  Clang(const Path& path, std::string_view source, const Gpu& gpu, const Toolchain& toolchain);

  /// These give an object file or PTX, and IR with debug information. They throw status 2 with Clang's words.
  [[nodiscard]] std::string compile() const { return run({}); }
  [[nodiscard]] std::string debug_ir() const;

  /// After compile(): the files that it read.
  [[nodiscard]] std::vector<Path> files_read() const;

 private:
  [[nodiscard]] std::string run(const std::vector<std::string>& more_flags) const;

  TemporaryFolder folder_;
  std::vector<std::string> command_;
};

/// The files that a rule for make depends on.
std::vector<Path> prerequisites_in(std::string_view rule);

}  // namespace lanewise::toolchain
