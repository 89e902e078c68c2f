// One source file on its way through the tool that its ending calls for.
#pragma once

#include "toolchain/toolchain.hpp"

namespace lanewise::toolchain {

enum class Tool : u8 { Clang, Llc, LlvmMc };

/// Nothing if such a file is not source.
std::optional<Tool> compiler_for(const Path& path);

/// "clang", "llc" or "llvm-mc", which is also the setting that names the program.
std::string_view name_of(Tool compiler);

/// The GPU to compile for: `target`, or else the one that assembly or IR names, or else a default.
const Gpu& gpu_for_source(std::string_view source, std::string_view target);

/// Gives an object file or PTX. `source` is the file's contents. Throws status 2 with the tool's words.
std::string compile(const Path& path, std::string_view source, const Gpu& gpu, const Toolchain& toolchain);

}  // namespace lanewise::toolchain
