// The element types of launch files, and their values as text.
#pragma once

#include <span>
#include <string>

#include "base/integers.hpp"

namespace lanewise::config {

struct ElementType {
  enum class Kind : u8 { Signed, Unsigned, Float };

  std::string_view name;
  Kind kind;
  unsigned bytes;
  std::string_view numpy;  ///< without the byte order

  [[nodiscard]] bool is_float() const { return kind == Kind::Float; }

  /// The bits of a value as a user writes it. Throws status 2 if it is none, or does not fit.
  [[nodiscard]] u64 parse(std::string_view text) const;
  /// The shortest text that reads back the same.
  [[nodiscard]] std::string text(u64 bits) const;
  [[nodiscard]] std::string hex(u64 bits) const;

  [[nodiscard]] long double number(u64 bits) const;
  /// For a float type: rounds to nearest-even.
  [[nodiscard]] u64 from_double(double value) const;
  /// How many representable values apart two are. The zeros are 0 apart.
  [[nodiscard]] u64 ulps_between(u64 a, u64 b) const;

  [[nodiscard]] u64 load(std::span<const u8> elements, u64 index) const;
  void store(std::span<u8> elements, u64 index, u64 bits) const;
};

/// Throws status 2 for an unknown name.
const ElementType& element_type(std::string_view name);

}  // namespace lanewise::config
