// Spellings such as add.rn.ftz.f32, matched against the rows of instructions.txt.
#pragma once

#include <algorithm>
#include <vector>

#include "decoder/ptx/types.hpp"

namespace lanewise::ptx {

/// The table's headings, in order.
enum class Section : u8 {
  Integers,
  Bits,
  Floats,
  Comparisons,
  Conversions,
  Memory,
  Atomics,
  Control,
  Warps,
  Matrices,
  NotModelled
};

struct Row {
  Section section;
  std::string_view heading;
  std::string_view name;
  std::string_view qualifiers;
  std::string_view operands;
  std::string_view grade;
};

const std::vector<Row>& rows();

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
  Section section = Section::NotModelled;
  Gate gate;
  std::string_view grade;

  [[nodiscard]] bool modelled() const { return grade != "none"; }
  [[nodiscard]] bool has(std::string_view qualifier) const {
    return std::ranges::find(qualifiers, qualifier) != qualifiers.end();
  }
  /// The position in `choices` of the one that it has, or the number of choices.
  [[nodiscard]] unsigned pick(std::initializer_list<std::string_view> choices) const {
    return static_cast<unsigned>(std::ranges::find_if(choices, [&](auto choice) { return has(choice); }) -
                                 choices.begin());
  }
  /// 1 if it has no qualifier such as v4 or x4.
  [[nodiscard]] unsigned vector_size() const;
  [[nodiscard]] MatrixShape shape() const;
};

/// The form points into `spelling`. Throws status 2 if no row has it.
Form find_form(std::string_view spelling);

}  // namespace lanewise::ptx
