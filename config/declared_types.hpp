// What mangled names, debug information and LLVM IR say of kernels. A type is spelt as in C, with typedefs resolved.
#pragma once

#include <map>

#include "config/signature.hpp"

namespace lanewise::config {

/// Empty if it is not a mangled C++ name.
std::vector<std::string> mangled_parameters(const std::string& symbol);

/// `file` is a code object.
Spellings parameters_in_dwarf(std::span<const u8> file);

struct IrFacts {
  Spellings parameters;
  /// Each "target-cpu" that a definition asks for, with the first function that does.
  std::map<std::string, std::string> processors;
};

/// From text or bitcode. IR that this LLVM cannot read tells nothing.
IrFacts facts_in_ir(const std::string& ir);

}  // namespace lanewise::config
