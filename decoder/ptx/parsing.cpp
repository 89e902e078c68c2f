#include "decoder/ptx/parsing.hpp"

#include <charconv>
#include <ranges>

namespace lanewise::ptx {
namespace {

struct NumberedName {
  std::string_view prefix;
  u64 number = 0;
};

/// ptxas takes all the digits at the end, in decimal, so %r007 is %r7.
std::optional<NumberedName> split_number(std::string_view name) {
  const size_t cut = name.find_last_not_of("0123456789") + 1;
  u64 number = 0;
  if (std::from_chars(name.begin() + cut, name.end(), number).ec != std::errc{}) return std::nullopt;
  return NumberedName{name.substr(0, cut), number};
}

}  // namespace

void Parser::close_scope() {
  const Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  for (const LabelUse& use : scope.label_uses) {
    const std::string numbered = use.number ? fmt::format("{}{}", use.name.text, *use.number) : "";
    const std::string_view name = use.number ? numbered : use.name.text;
    const auto found = scope.names.find(name);
    if (found == scope.names.end() && !at_module_scope()) {
      use_label(use);
      continue;
    }
    if (found == scope.names.end() || !found->second.operand.is(Operand::Kind::Label))
      throw lexer.error(use.name, "there is no label '{}' here", name);
    u32& index = use.in_list ? function->label_lists[use.owner][use.element]
                             : function->instructions[use.owner].operands[use.element].index;
    index = found->second.operand.index;
  }
}

void Parser::check_name(const Token& name) const {
  if (name.text.find_first_of(".:") != std::string_view::npos)
    throw lexer.error(name, "a name cannot have a dot or a colon in it");
  if (name.text == "_" || name.text == "$" || name.text == "WARP_SZ")
    throw lexer.error(name, "'{}' cannot be declared", name.text);
}

void Parser::declare(const Token& name, const Entity& entity) {
  check_name(name);
  Scope& scope = scopes_.back();
  bool is_new = scope.names.try_emplace(name.text, entity).second;
  if (const std::optional<NumberedName> numbered = split_number(name.text)) {
    u64& least = scope.least_numbers.try_emplace(numbered->prefix, numbered->number).first->second;
    least = std::min(least, numbered->number);
    const auto family = scope.families.find(numbered->prefix);
    is_new = is_new && (family == scope.families.end() || numbered->number >= family->second.count);
  }
  if (!is_new) throw lexer.error(name, "'{}' is already declared", name.text);
}

void Parser::declare_family(const Token& prefix, const Specifiers& specifiers, u64 count) {
  check_name(prefix);
  Scope& scope = scopes_.back();
  if (const auto least = scope.least_numbers.find(prefix.text);
      least != scope.least_numbers.end() && least->second < count)
    throw lexer.error(prefix, "'{}{}' is already declared", prefix.text, least->second);
  if (!scope.families.try_emplace(prefix.text, Family{specifiers, count}).second)
    throw lexer.error(prefix, "'{}' is already declared", prefix.text);
}

Entity Parser::add(const Token& name, const Specifiers& specifiers) {
  if (specifiers.is_register) {
    const auto first = static_cast<u32>(function->registers.size());
    function->registers.insert(function->registers.end(), specifiers.vector_size, specifiers.variable.type);
    function->register_names.insert(function->register_names.end(), specifiers.vector_size, name.text);
    return {.operand = {.kind = Operand::Kind::Register, .index = first}, .count = specifiers.vector_size};
  }
  const auto index = static_cast<u32>(module.variables.size());
  Variable& variable = module.variables.emplace_back(specifiers.variable);
  variable.name = name.text;
  if (variable.space == StateSpace::Local ||
      (variable.space == StateSpace::Parameter && variable.passing == Variable::Passing::Own))
    function->frame_variables.push_back(index);
  return {.operand = {.kind = Operand::Kind::Variable, .index = index}};
}

void Parser::make_room(const Token& name, const Variable& variable) {
  constexpr u64 kMostConstantBytes = 64 << 10;
  if (variable.space != StateSpace::Constant || variable.is_extern) return;
  constant_bytes_ = round_up(constant_bytes_, variable.alignment) + variable.size;
  if (constant_bytes_ > kMostConstantBytes)
    throw lexer.error(name, "the .const variables come to {} bytes here; the limit is {}", constant_bytes_,
                      kMostConstantBytes);
}

const Entity* Parser::find(const Token& name) {
  const std::optional<NumberedName> numbered = split_number(name.text);
  for (Scope& scope : scopes_ | std::views::reverse) {
    const auto found = numbered ? scope.families.find(numbered->prefix) : scope.families.end();
    if (found != scope.families.end() && numbered->number < found->second.count) {
      Family& family = found->second;
      const auto [member, is_new] = family.members.try_emplace(numbered->number);
      if (is_new) {
        member->second = add(name, family.specifiers);
        make_room(name, family.specifiers.variable);
      }
      return &member->second;
    }
    if (const auto named = scope.names.find(name.text); named != scope.names.end()) return &named->second;
  }
  return nullptr;
}

const Entity& Parser::lookup(const Token& name) {
  const Entity* const entity = find(name);
  if (entity == nullptr) throw lexer.error(name, "'{:.200}' is not declared", name.text);
  return *entity;
}

void Parser::count_listed_labels(const Token& prefix, u64 count) {
  constexpr u64 kMostListedLabels = 1 << 20;
  listed_labels_ += count;
  if (listed_labels_ > kMostListedLabels)
    throw lexer.error(prefix, "lists of this form name at most {} labels in a module", kMostListedLabels);
}

void Parser::set_target(const Token& name) {
  try {
    gpu_ = &find_nvidia_gpu(name.text);
  } catch (const Error& error) {
    throw lexer.placed(name, error);
  }
  target_ = {gpu_->sm, module.target.version};
  require(name, {gpu_->sm, gpu_->ptx_version});
  forms_.clear();
  if (gpu_->sm < module.target.sm) return;
  module.target = target_;
  module.gpu = gpu_;
  module.target_name = name.text;
}

void Parser::require(const Token& token, const Gate& gate) const {
  if (gate.sm > target_.sm)
    throw lexer.error(token, "{} needs .target sm_{} or higher, not {}", token.text, gate.sm, gpu_->name);
  if (gate.version > target_.version) {
    throw lexer.error(token, "{} needs .version {} or later, not {}", token.text, version_text(gate.version),
                      version_text(target_.version));
  }
}

const Form& Parser::form_of(const Token& place, std::string_view spelling) {
  const Form*& known = forms_[spelling];
  if (known != nullptr) return *known;
  try {
    known = &module.forms.emplace_back(find_form(spelling));
  } catch (const Error& error) {
    throw lexer.placed(place, error);
  }
  const Form& form = *known;
  Gate gate = form.gate;
  // sm_89 got these conversions after sm_90 did.
  if (gate.sm == 89 && target_.sm == 89) gate.raise_to({.version = 81});
  require(place, gate);
  if ((form.is("shfl") || form.is("vote")) && !form.has("sync") && target_.sm >= 70 && target_.version >= 64) {
    throw lexer.error(place, "{} without .sync is not allowed on sm_70 and higher since PTX 6.4", form.name);
  }
  if (form.is("wmma") && !form.has("aligned") && target_.version >= 63)
    throw lexer.error(place, "wmma needs .aligned since PTX 6.3");
  if (form.is("wgmma") && gpu_->name != "sm_90a")
    throw lexer.error(place, "wgmma needs .target sm_90a, not {}", gpu_->name);
  if ((form.is("setmaxnreg") || form.is("tensormap") || form.is("tcgen05")) && !gpu_->has(Feature::FamilySpecific))
    throw lexer.error(place, "{} needs a .target that ends in 'a' or 'f', not {}", form.name, gpu_->name);
  return form;
}

}  // namespace lanewise::ptx
