// Spellings such as add.rn.ftz.f32, matched against the rows of instructions.txt.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/error.hpp"
#include "base/grade.hpp"
#include "decoder/ptx/role.hpp"
#include "decoder/ptx/types.hpp"

namespace lanewise::ptx {

struct Mnemonic;
struct Qualifier;

struct Row {
  std::string_view heading;
  std::string_view name;
  std::string_view qualifiers;
  std::string_view operands;
  std::string_view lowering;  ///< empty if it is not modelled
  Role role = Role::Stop;
  Grade grade = Grade::NotModelled;
};

std::span<const Row> rows();

/// A row's spellings in the manual's notation: add{.rn|.rz}{.ftz}.f32
std::string syntax_of(const Row& row);

struct OperandRule {
  enum class Kind : u8 { Value, Address, Label, Call };

  Kind kind = Kind::Value;
  const DataType* type = nullptr;  ///< null takes any
  unsigned count = 0;              ///< of a vector in braces
  bool is_result = false;
  bool may_be_wider = false;
  bool must_be_constant = false;
  bool may_be_symbol = false;
  bool may_have_predicate = false;
  bool optional = false;
};

/// The sizes in a qualifier such as m16n8k16.
struct MatrixShape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
};

struct Form {
  std::string_view spelling;
  std::string_view name;
  std::vector<std::string_view> qualifiers;
  std::vector<const DataType*> types;
  std::vector<OperandRule> operands;
  std::string_view lowering;
  Role role = Role::Stop;
  Gate gate;
  Grade grade = Grade::NotModelled;

  [[nodiscard]] bool modelled() const { return grade != Grade::NotModelled; }
  [[nodiscard]] Error not_modelled() const { return unsupported("reached {}, which is not modelled", spelling); }
  /// These need words.hpp.
  [[nodiscard]] bool is(const Mnemonic& mnemonic) const;
  [[nodiscard]] bool has(const Qualifier& qualifier) const;
  [[nodiscard]] bool has_any(std::initializer_list<Qualifier> any) const;
  /// 1 if it has no qualifier such as v4 or x4.
  [[nodiscard]] unsigned vector_size() const;
  /// For a load or store. Such a one may skip elements, with `_`.
  [[nodiscard]] bool moves_256_bits() const { return types[0]->bits < 128 && vector_size() * types[0]->bits == 256; }
  [[nodiscard]] MatrixShape shape() const;
};

/// The form points into `spelling`. Throws status 2 if no row has it.
Form find_form(std::string_view spelling);

}  // namespace lanewise::ptx
