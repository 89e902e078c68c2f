// Arrays of elements that are produced a piece at a time, so that a large one is never held twice.
#pragma once

#include <functional>
#include <vector>

#include "base/file.hpp"
#include "config/element.hpp"

namespace lanewise::config {

struct Data {
  const ElementType* type = nullptr;
  u64 count = 0;
  std::vector<u64> shape;  ///< of a .npy file
  /// Writes the elements from `first` on, as many as fit.
  std::function<void(u64 first, std::span<u8> into)> read;

  [[nodiscard]] u64 bytes() const { return count * type->bytes; }
};

Data listed_data(const ElementType& type, std::vector<u8> bytes);
Data filled_data(const ElementType& type, u64 count, u64 bits);
/// start, start + step, ...; integers wrap.
Data range_data(const ElementType& type, u64 count, std::string_view start, std::string_view step);
/// Uniform over [low, high) for floats and [low, high] for integers. The same on every host.
Data random_data(const ElementType& type, u64 count, u64 seed, u64 low, u64 high);

/// A .npy file, or raw little-endian bytes.
Data file_data(const ElementType& type, const Path& path);

/// As a .npy file if `path` ends so, and otherwise raw.
void write_data(Replacement& file, const Path& path, const ElementType& type, std::span<const u64> shape,
                std::span<const u8> bytes);

}  // namespace lanewise::config
