// Code that is loaded to be launched, with what is known of its kernels' parameters.
#pragma once

#include "config/settings.hpp"
#include "config/signature.hpp"

namespace lanewise::runtime {

struct TypedCode {
  Code code;
  config::Signatures signatures;
  /// By the compiler, such as headers.
  std::vector<Path> files_read;
};

/// As load_code, but it also refuses a compiler or a flag that was given and has nothing to do.
TypedCode load_typed_code(const Path& path, const config::JobOptions& options);

/// The same for a file that has been read. Only source need exist at `path`.
TypedCode typed_code_in(std::string bytes, const Path& path, const config::JobOptions& options);

}  // namespace lanewise::runtime
