#include "decoder/ptx/parsing.hpp"

#include "base/text.hpp"

namespace lanewise::ptx {

void Parser::close_scope() {
  const Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  for (const LabelUse& use : scope.label_uses) {
    const auto found = scope.names.find(use.name.text);
    if (found == scope.names.end() && !at_module_scope()) {
      use_label(use);
      continue;
    }
    if (found == scope.names.end() || !found->second.operand.is(Operand::Kind::Label))
      throw lexer.error(use.name, "there is no label '{}' here", use.name.text);
    u32& index = use.in_list ? function->label_lists[use.owner][use.element]
                             : function->instructions[use.owner].operands[use.element].index;
    index = found->second.operand.index;
  }
}

void Parser::declare(const Token& name, const Entity& entity) {
  if (name.text.find('.') != std::string_view::npos) throw lexer.error(name, "a name cannot have a dot in it");
  if (name.text != "_" && !scopes_.back().names.try_emplace(name.text, entity).second)
    throw lexer.error(name, "'{}' is already declared", name.text);
}

void Parser::declare_family(const Token& prefix, const DataType& type, unsigned vector_size, u64 count) {
  if (!scopes_.back().families.try_emplace(prefix.text, Family{&type, vector_size, count}).second)
    throw lexer.error(prefix, "'{}' is already declared", prefix.text);
}

Entity Parser::add_registers(std::string_view name, const DataType& type, unsigned count) const {
  const auto first = static_cast<u32>(function->registers.size());
  function->registers.insert(function->registers.end(), count, &type);
  function->register_names.insert(function->register_names.end(), count, name);
  return {.operand = {.kind = Operand::Kind::Register, .index = first}, .count = count};
}

const Entity* Parser::find(std::string_view name) {
  constexpr size_t kMostDigits = 10;
  const size_t first_digit =
      std::max(name.find_last_not_of("0123456789") + 1, name.size() - std::min(name.size(), kMostDigits));
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->names.find(name); found != scope->names.end()) return &found->second;
    // A family's own name may end in digits.
    for (size_t cut = first_digit; cut < name.size() && !scope->families.empty(); ++cut) {
      const auto family = scope->families.find(name.substr(0, cut));
      if (family == scope->families.end() || (name[cut] == '0' && cut + 1 < name.size())) continue;
      const auto& [type, vector_size, count] = family->second;
      if (parse_unsigned(name.substr(cut)).value_or(count) < count)
        return &(scope->names[name] = add_registers(name, *type, vector_size));
    }
  }
  return nullptr;
}

const Entity& Parser::lookup(const Token& name) {
  const Entity* const entity = find(name.text);
  if (entity == nullptr) throw lexer.error(name, "'{:.200}' is not declared", name.text);
  return *entity;
}

void Parser::require(const Token& token, const Gate& gate) const {
  if (gate.sm > module.target.sm)
    throw lexer.error(token, "{} needs .target sm_{} or higher, not {}", token.text, gate.sm, module.target_name);
  if (gate.version > module.target.version) {
    throw lexer.error(token, "{} needs .version {} or later, not {}", token.text, version_text(gate.version),
                      version_text(module.target.version));
  }
}

const Form& Parser::form_of(const Token& spelling) {
  const Form*& known = forms_[spelling.text];
  if (known != nullptr) return *known;
  try {
    known = &module.forms.emplace_back(find_form(spelling.text));
  } catch (const Error& error) {
    throw lexer.placed(spelling, error);
  }
  const Form& form = *known;
  Gate gate = form.gate;
  // sm_89 got these conversions after sm_90 did.
  if (gate.sm == 89 && module.target.sm == 89) gate.raise_to({.version = 81});
  require(spelling, gate);
  if ((form.name == "shfl" || form.name == "vote") && !form.has("sync") && module.target.sm >= 70 &&
      module.target.version >= 64) {
    throw lexer.error(spelling, "{} without .sync is not allowed on sm_70 and higher since PTX 6.4", form.name);
  }
  if (form.name == "wmma" && !form.has("aligned") && module.target.version >= 63)
    throw lexer.error(spelling, "wmma needs .aligned since PTX 6.3");
  if ((form.name == "wgmma" || form.name == "setmaxnreg" || form.name == "tensormap") &&
      !module.target_name.ends_with('a'))
    throw lexer.error(spelling, "{} needs .target sm_90a, not {}", form.name, module.target_name);
  return form;
}

}  // namespace lanewise::ptx
