// The types of a kernel's parameters, as far as its code tells them, and the arguments that fit them.
#pragma once

#include <unordered_map>

#include "config/element.hpp"
#include "decoder/code.hpp"
#include "sim/schedule/launch_request.hpp"

namespace lanewise::config {

struct ParameterType {
  std::string spelling;  ///< such as "float const*"; may be empty
  bool is_pointer = false;
  /// Of the value, of a vector's elements, or of what a pointer points to. Null for a struct, or if it is not known.
  const ElementType* element = nullptr;
  /// PTX and LLVM IR give integers no sign.
  bool has_either_sign = false;
  bool is_bool = false;
};

/// A kernel's explicit parameters.
using Signature = std::vector<ParameterType>;
/// By the kernel's symbol.
using Signatures = std::unordered_map<std::string, Signature>;

/// The same as text, with typedefs resolved.
using Spellings = std::unordered_map<std::string, std::vector<std::string>>;

/// Reads mangled names, AMD's metadata, PTX's declarations and DWARF. If those leave a type open, `from_source` is
/// asked.
Signatures signatures_of(const Code& code, const std::function<Spellings()>& from_source = {});

/// What an argument holds: the value, or the elements of a buffer.
struct ArgumentType {
  const ElementType* element = nullptr;  ///< null for plain bits, which fit any parameter
  /// The user wrote the type out. An array's may be only its library's default.
  bool is_written = false;
};

/// Throws status 2 if the kernel would misread an argument. Their number and sizes are checked by the launch.
void check_types(const Signature& signature, std::span<const sim::Argument> arguments,
                 std::span<const ArgumentType> types);

}  // namespace lanewise::config
