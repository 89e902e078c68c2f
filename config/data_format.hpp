// What kind of data a file holds, so that nothing but raw bytes is ever taken for them.
#pragma once

#include "base/file.hpp"

namespace lanewise::config {

enum class DataFormat : u8 { Raw, Text, Npy };

/// Throws status 2 for an unknown name.
DataFormat data_format_named(std::string_view name);

/// What the file's ending says; Raw if it says nothing. Throws status 2 for an archive or another container.
DataFormat format_by_name(const Path& path);

/// How much of a file is looked at.
constexpr u64 kHeadBytes = 1 << 16;

/// By its ending and its first bytes. Throws status 2 for a container, and for what may be either text or bytes.
DataFormat format_of(const Path& path, std::string_view head);

constexpr std::string_view kNpyMagic = "\x93NUMPY";

}  // namespace lanewise::config
