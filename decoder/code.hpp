// The GPU code in a file, whichever vendor it is for.
#pragma once

#include "decoder/amdgpu/code_object.hpp"
#include "decoder/ptx/module.hpp"

namespace lanewise {

/// One of the two lists is empty.
struct Code {
  std::vector<amdgpu::CodeObject> objects;
  std::vector<ptx::Module> modules;
  unsigned sm = 0;  ///< the NVIDIA GPU that was asked for, if any
};

/// `target` may be empty. Without `is_ptx`, the file's contents say what it is.
Code read_code(std::string file, std::string_view target, bool is_ptx = false);

}  // namespace lanewise
