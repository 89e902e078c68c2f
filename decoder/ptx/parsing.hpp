// What the parts of the parser share: the tokens, the module so far, and the names in scope.
#pragma once

#include <unordered_map>

#include "decoder/ptx/constant.hpp"
#include "decoder/ptx/module.hpp"

namespace lanewise::ptx {

/// What a name stands for. A vector of registers has `count` of them, from the operand's on.
struct Entity {
  Operand operand;
  unsigned count = 1;
};

class Parser {
 public:
  explicit Parser(Module& its_module) : lexer(*its_module.text), module(its_module), scopes_(1) {}

  Lexer lexer;
  Module& module;
  Function* function = nullptr;
  SourceLine source;

  void open_scope() { scopes_.emplace_back(); }
  /// Also settles the uses of the scope's labels.
  void close_scope();
  [[nodiscard]] bool at_module_scope() const { return scopes_.size() == 1; }

  void declare(const Token& name, const Entity& entity);
  Operand find_or_declare_in_module(const Token& name, const Operand& operand) {
    return scopes_.front().names.try_emplace(name.text, Entity{operand}).first->second.operand;
  }
  /// For %r<10>. Each register is made when it is first used.
  void declare_family(const Token& prefix, const DataType& type, unsigned vector_size, u64 count);
  Entity add_registers(std::string_view name, const DataType& type, unsigned count) const;
  /// Null if it is not declared.
  const Entity* find(std::string_view name);
  const Entity& lookup(const Token& name);

  /// Where a label's instruction index goes, once that is known.
  struct LabelUse {
    Token name;
    bool in_list = false;
    size_t owner = 0;  ///< the instruction or label list
    size_t element = 0;
  };
  void use_label(const LabelUse& use) { scopes_.back().label_uses.push_back(use); }

  /// Checks that the module's target and version allow it.
  const Form& form_of(const Token& spelling);
  void require(const Token& token, const Gate& gate) const;

 private:
  struct Family {
    const DataType* type;
    unsigned vector_size;
    u64 count;
  };
  struct Scope {
    std::unordered_map<std::string_view, Entity> names;
    std::unordered_map<std::string_view, Family> families;
    std::vector<LabelUse> label_uses;
  };

  std::deque<Scope> scopes_;
  std::unordered_map<std::string_view, const Form*> forms_;
};

/// Whether the next token starts a declaration of registers or variables.
bool at_declaration(const Parser& parser);
/// Up to and including its semicolon.
void parse_declaration(Parser& parser, bool is_extern);
/// One parameter or result of a function.
void parse_parameter(Parser& parser, std::vector<Operand>& list);

/// From after the guard to the semicolon. `first` is the instruction's first token.
void parse_instruction(Parser& parser, const Token& first, const Token& spelling, const Operand& guard);
Operand parse_guard(Parser& parser);

}  // namespace lanewise::ptx
