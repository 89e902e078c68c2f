// Constant expressions.
#pragma once

#include <optional>

#include "decoder/ptx/lexer.hpp"
#include "decoder/ptx/types.hpp"

namespace lanewise::ptx {

struct Constant {
  enum class Kind : u8 { Signed, Unsigned, Single, Double };

  Kind kind = Kind::Signed;
  u64 bits = 0;

  [[nodiscard]] bool is_integer() const { return kind == Kind::Signed || kind == Kind::Unsigned; }
  /// Nothing if a constant of its kind cannot have that type.
  [[nodiscard]] std::optional<u64> bits_as(const DataType& type) const;
  /// The same for an initialiser, in which a float suits a bit type of any width.
  [[nodiscard]] std::optional<u64> initial_bits_as(const DataType& type) const;
};

Constant parse_constant(Lexer& lexer);
u64 parse_integer(Lexer& lexer);

/// One literal, which may not exceed `limit`.
u64 parse_count(Lexer& lexer, u64 limit = ~0U);

/// The "+ 8" after a name, or 0 if there is none.
u64 parse_offset(Lexer& lexer);

}  // namespace lanewise::ptx
