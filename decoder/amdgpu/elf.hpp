// What the readers of code objects and bundles share.
#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "base/error.hpp"
#include "base/file.hpp"

namespace lanewise::amdgpu {

/// `size` bytes at `offset`. `what` names them in the error if the file is too short.
inline std::span<const u8> slice(std::span<const u8> bytes, u64 offset, u64 size, std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw bad_input("{} needs {} bytes at offset {}, but there are only {} in all", what, size, offset, bytes.size());
  }
  return bytes.subspan(offset, size);
}

template <class T>
T read_at(std::span<const u8> bytes, u64 offset, std::string_view what) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof value, what).data(), sizeof value);
  return value;
}

/// The offload bundles of a host program or library; nothing if `file` is a GPU's own ELF file.
std::optional<std::span<const u8>> embedded_bundles(std::span<const u8> file);

}  // namespace lanewise::amdgpu
