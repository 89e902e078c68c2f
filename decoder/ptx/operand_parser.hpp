// Reads an instruction's operands, and checks them against its form.
#pragma once

#include "decoder/ptx/parsing.hpp"
#include "decoder/ptx/special_registers.hpp"

namespace lanewise::ptx {

/// Whether a register of type `held` can stand where `wanted` is asked for.
bool suits(const DataType& held, const DataType& wanted, bool may_be_wider = false);

class OperandParser {
 public:
  OperandParser(Parser& parser, Instruction& instruction)
      : parser_(parser), lexer_(parser.lexer), instruction_(instruction), form_(*instruction.form) {}

  void parse_all();

 private:
  /// A name that has been looked up, with its element picked if it has a suffix such as .x.
  struct Named : Entity {
    Token token;
    const SpecialRegister* special = nullptr;

    [[nodiscard]] Named element(unsigned index) const;
  };

  void add(Operand operand);
  [[nodiscard]] const DataType& type_of(const Operand& operand) const {
    return *parser_.function->registers[operand.index];
  }
  [[nodiscard]] const Variable& variable(const Operand& operand) const {
    return parser_.module.variables[operand.index];
  }
  [[nodiscard]] bool may_index_arrays() const {
    return form_.role == Role::Move || form_.role == Role::Load || form_.role == Role::Store;
  }

  Named parse_name();
  u64 parse_displacement(const Named& base);
  void check_special(const Named& named, const OperandRule& rule) const;
  void check_symbol(const Named& named, const OperandRule& rule);
  void add_named(const Named& named, const OperandRule& rule);
  void parse_element(const OperandRule& rule);
  [[nodiscard]] unsigned elements_ahead() const;
  void split_for_mov(const Token& first, OperandRule& rule, unsigned count) const;
  void parse_braces(const OperandRule& rule, unsigned count);
  void parse_value(OperandRule rule);
  void parse_address();
  void check_access(const Token& token, const Variable& accessed) const;
  void parse_label();

  // These are in parse_call.cpp.
  struct Passed;
  std::vector<Passed> parse_call_list();
  const Prototype& parse_prototype_name();
  void add_passed(const Token& callee, const std::vector<Passed>& list, const std::vector<Formal>& formals);
  void add_passed(const Passed& passed, const Formal& formal);
  void parse_call();

  Parser& parser_;
  Lexer& lexer_;
  Instruction& instruction_;
  const Form& form_;
  u8 position_ = 0;
  std::optional<Operand> array_index_;
};

}  // namespace lanewise::ptx
