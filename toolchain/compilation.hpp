// One source file on its way through the compiler that its ending calls for.
#pragma once

#include "toolchain/toolchain.hpp"

namespace lanewise::config {

constexpr u64 kLargestCode = u64{2} << 30;

/// The setting that names the compiler for such a file: "clang", "llc" or "llvm-mc". Empty if it is not source.
std::string_view compiler_for(const Path& path);

class Compilation {
 public:
  /// `source` is the file's contents. `target` may be empty.
  Compilation(const Path& path, std::string_view source, std::string_view target, const Toolchain& toolchain);

  /// Gives the object file or the PTX. Throws status 2 with the compiler's words.
  [[nodiscard]] std::string run(const std::vector<std::string>& more_flags = {}) const;

  /// For Clang, after run(): the files that it read.
  [[nodiscard]] std::vector<Path> files_read() const;

 private:
  TemporaryFolder folder_;
  std::vector<std::string> command_;
};

}  // namespace lanewise::config
