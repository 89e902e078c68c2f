// What the parts of the parser share: the tokens, the module so far, and the names in scope.
#pragma once

#include <unordered_map>

#include "decoder/ptx/constant.hpp"
#include "decoder/ptx/module.hpp"
#include "decoder/ptx/words.hpp"

namespace lanewise::ptx {

/// What a name stands for. A vector of registers has `count` of them, from the operand's on.
struct Entity {
  Operand operand;
  unsigned count = 1;
};

/// All of a declaration that comes before the name.
struct Specifiers {
  Variable variable;
  bool is_register = false;
  unsigned vector_size = 1;
};

/// A parameter or result, as a call must match it. An array of no stated size has 0 bytes.
struct Formal {
  const DataType* type = nullptr;
  unsigned vector_size = 1;
  u64 bytes = 0;
  bool is_register = false;
  bool is_array = false;
  u64 alignment = 1;

  bool operator==(const Formal&) const = default;
};

struct Prototype {
  std::vector<Formal> results;
  std::vector<Formal> parameters;

  bool operator==(const Prototype&) const = default;
};

class Parser {
 public:
  explicit Parser(Module& its_module) : lexer(*its_module.text), module(its_module), scopes_(1) {}

  Lexer lexer;
  Module& module;
  Function* function = nullptr;
  SourceLine source;
  /// What only the parser needs to know of each of the module's functions.
  struct Declaration {
    Prototype signature;
    Linkage linkage = Linkage::Static;
  };
  std::deque<Declaration> declarations;
  /// Of .callprototype and .calltargets, by their operands' indices.
  std::deque<Prototype> prototypes;

  void open_scope() { scopes_.emplace_back(); }
  /// Also settles the uses of the scope's labels.
  void close_scope();
  [[nodiscard]] bool at_module_scope() const { return scopes_.size() == 1; }

  void declare(const Token& name, const Entity& entity);
  Operand find_or_declare_in_module(const Token& name, const Operand& operand) {
    return scopes_.front().names.try_emplace(name.text, Entity{operand}).first->second.operand;
  }
  /// For %r<10>. Each register or variable is made when it is first used.
  void declare_family(const Token& prefix, const Specifiers& specifiers, u64 count);
  /// Makes the registers or the variable, but puts no name in scope.
  Entity add(const Token& name, const Specifiers& specifiers);
  /// Counts a variable whose size is settled against its state space's limit.
  void make_room(const Token& name, const Variable& variable);
  /// Null if it is not declared.
  const Entity* find(const Token& name);
  const Entity& lookup(const Token& name);

  /// Where a label's instruction index goes, once that is known.
  struct LabelUse {
    Token name;
    bool in_list = false;
    size_t owner = 0;  ///< the instruction or label list
    size_t element = 0;
    std::optional<u64> number;  ///< which completes the name, in a list such as L<5>
  };
  void use_label(const LabelUse& use) { scopes_.back().label_uses.push_back(use); }
  /// Keeps lists such as L<5> from asking for far more memory than their text takes.
  void count_listed_labels(const Token& prefix, u64 count);

  /// What follows may use this target's instructions. The module needs the highest that it names.
  void set_target(const Token& name);
  [[nodiscard]] const Gate& target() const { return target_; }
  /// Checks that the target and version allow it.
  const Form& form_of(const Token& place, std::string_view spelling);
  void require(const Token& token, const Gate& gate) const;

 private:
  struct Family {
    Specifiers specifiers;
    u64 count = 0;
    std::unordered_map<u64, Entity> members;
  };
  struct Scope {
    std::unordered_map<std::string_view, Entity> names;
    std::unordered_map<std::string_view, Family> families;
    /// Of the names that end in a number, by what comes before it. A family must not reach that far.
    std::unordered_map<std::string_view, u64> least_numbers;
    std::vector<LabelUse> label_uses;
  };

  void check_name(const Token& name) const;

  std::deque<Scope> scopes_;
  std::unordered_map<std::string_view, const Form*> forms_;
  Gate target_;
  const Gpu* gpu_ = nullptr;
  u64 constant_bytes_ = 0;
  u64 listed_labels_ = 0;
};

/// Whether the next token starts a declaration of registers or variables.
bool at_declaration(const Parser& parser);
/// Up to and including its semicolon.
void parse_declaration(Parser& parser, Linkage linkage);
/// One parameter or result of a function, which is added to `list`. A prototype's has no list, and needs no name.
Formal parse_parameter(Parser& parser, Variable::Passing passing, std::vector<Operand>* list);
/// From after `.attribute`. Attributes change no result.
void parse_attributes(Parser& parser);
/// From after the equals sign. An open first extent is 0. Gives the number of elements in the outermost list.
u64 parse_initializer(Parser& parser, Variable& variable, const std::vector<u64>& extents, unsigned vector_size);

/// From `.entry` or `.func` to the end of the declaration or body.
void parse_function(Parser& parser, Linkage linkage);
/// The index of the .func that the next token names.
u32 parse_function_name(Parser& parser);
/// `.pragma` and `.target`, which may stand inside a function or outside. False if neither comes next.
bool parse_setting(Parser& parser);

/// From after the guard to the semicolon. `first` is the instruction's first token.
void parse_instruction(Parser& parser, const Token& first, const Token& name, const Operand& guard);
Operand parse_guard(Parser& parser);

}  // namespace lanewise::ptx
