// Declarations of registers, variables and parameters.
#include <bit>

#include "decoder/ptx/parsing.hpp"

namespace lanewise::ptx {
namespace {

constexpr u64 kLargestVariable = u64{1} << 40;

u64 parse_alignment(Lexer& lexer) {
  constexpr u64 kLargestAlignment = 1 << 23;
  const Token token = lexer.peek();
  const u64 alignment = parse_count(lexer);
  if (!std::has_single_bit(alignment)) throw lexer.error(token, "an alignment is a power of two");
  if (alignment > kLargestAlignment) throw lexer.not_modelled(token, "an alignment of over 8 MiB");
  return alignment;
}

/// Generic if the next token names no state space.
StateSpace space_ahead(const Lexer& lexer) {
  const bool is_plain = lexer.at(Token::Kind::Directive) && lexer.peek().text.find(':') == std::string_view::npos;
  return is_plain ? space_named(lexer.peek().text.substr(1)) : StateSpace::Generic;
}

bool accept_opaque_type(Lexer& lexer, Variable& variable) {
  if (!lexer.accept(".texref") && !lexer.accept(".samplerref") && !lexer.accept(".surfref")) return false;
  variable.space = StateSpace::Opaque;
  variable.type = &type_named("b64");
  return true;
}

/// The state space, the alignment and the attributes, which come in any order.
void parse_storage(Parser& parser, Specifiers& specifiers) {
  Lexer& lexer = parser.lexer;
  const Token first = lexer.peek();
  unsigned spaces = 0;
  bool has_attributes = false;
  while (at_declaration(parser)) {
    if (lexer.accept(".align")) {
      specifiers.variable.alignment = parse_alignment(lexer);
    } else if (lexer.accept(".attribute")) {
      parse_attributes(parser);
      has_attributes = true;
    } else {
      ++spaces;
      specifiers.variable.space = space_ahead(lexer);
      specifiers.is_register = lexer.take().text == ".reg";
    }
  }
  if (spaces != 1) throw lexer.error(first, "a declaration names one state space");
  if (has_attributes && specifiers.variable.space != StateSpace::Global)
    throw lexer.error(first, "only a .global variable has attributes");
}

const DataType& parse_fundamental_type(Parser& parser) {
  const Token token = parser.lexer.expect(Token::Kind::Directive, "a type");
  const DataType* const type = find_type(token.text.substr(1));
  if (type == nullptr) throw parser.lexer.error(token, "'{:.60}' is not a type", token.text);
  const bool is_fundamental = type->is_float() ? type->name.starts_with('f') && type->name != "f32x2"
                                               : type->is_predicate() || (type->bits >= 8 && !is_packed(type->type));
  if (!is_fundamental)
    throw parser.lexer.error(token, "only instructions have the type {}; declare bits instead", token.text);
  if (type->bits == 128) parser.require(token, {70, 83});
  return *type;
}

Specifiers parse_specifiers(Parser& parser) {
  Lexer& lexer = parser.lexer;
  const Token first = lexer.peek();
  Specifiers specifiers;
  Variable& variable = specifiers.variable;
  parse_storage(parser, specifiers);
  const StateSpace space = variable.space;
  if (parser.at_module_scope() &&
      (specifiers.is_register || space == StateSpace::Local || space == StateSpace::Parameter))
    throw lexer.error(first, "this can be declared only inside a function");
  if (!accept_opaque_type(lexer, variable)) {
    if (lexer.at(".v2") || lexer.at(".v4")) specifiers.vector_size = lexer.take().text == ".v2" ? 2 : 4;
    variable.type = &parse_fundamental_type(parser);
  } else if (space != StateSpace::Global && space != StateSpace::Parameter) {
    throw lexer.error(first, "a texture, sampler or surface is .global or a parameter");
  }
  if (variable.type->is_predicate() && (!specifiers.is_register || specifiers.vector_size > 1))
    throw lexer.error(first, "a predicate must be a register, and no vector");
  variable.size = u64{variable.type->bytes()} * specifiers.vector_size;
  if (variable.size > 16) throw lexer.error(first, "a vector has at most 128 bits");
  variable.alignment = std::max(variable.alignment, variable.size);
  return specifiers;
}

/// What may follow the type of a kernel's parameter: .ptr .global .align 16
void parse_pointee(Lexer& lexer, Variable& variable) {
  variable.is_pointer = lexer.accept(".ptr");
  if (variable.is_pointer && !accept_opaque_type(lexer, variable) && !lexer.at(".param")) {
    variable.pointee = space_ahead(lexer);
    if (variable.pointee != StateSpace::Generic) lexer.take();
  }
  if (!lexer.accept(".align")) return;
  const u64 alignment = parse_alignment(lexer);
  if (variable.is_pointer) {
    variable.pointee_alignment = alignment;
  } else {
    variable.alignment = std::max(alignment, variable.size);
  }
}

/// An open first dimension is 0, and leaves the size that of one row.
std::vector<u64> parse_extents(Lexer& lexer, Variable& variable) {
  constexpr size_t kMostDimensions = 32;
  std::vector<u64> extents;
  while (lexer.accept("[")) {
    const Token first = lexer.peek();
    const u64 extent = lexer.at("]") ? 0 : parse_count(lexer, ~u64{0});
    if (extent == 0 && !extents.empty()) throw lexer.error(first, "only the first dimension may be left open");
    if (extent > kLargestVariable / variable.size || extents.size() == kMostDimensions)
      throw lexer.error(first, "a variable has at most 2^40 bytes and {} dimensions", kMostDimensions);
    variable.size *= std::max<u64>(extent, 1);
    extents.push_back(extent);
    lexer.expect("]");
  }
  variable.is_array = !extents.empty();
  return extents;
}

/// The extents and the initialiser, which settle the variable's size.
void parse_contents(Parser& parser, const Token& name, Specifiers& specifiers) {
  Lexer& lexer = parser.lexer;
  Variable& variable = specifiers.variable;
  const std::vector<u64> extents = parse_extents(lexer, variable);
  u64 rows = 0;
  if (variable.space == StateSpace::Opaque && lexer.accept("=")) {
    while (!lexer.at(Token::Kind::End) && !lexer.at(";")) lexer.take();
  } else if (const Token equals = lexer.peek(); lexer.accept("=")) {
    if (variable.is_extern || (variable.space != StateSpace::Global && variable.space != StateSpace::Constant))
      throw lexer.error(equals, "only a .global or .const variable that is defined here has an initialiser");
    rows = parse_initializer(parser, variable, extents, specifiers.vector_size);
  }
  if (!variable.is_array || extents[0] != 0) return;
  if (rows == 0 && !variable.is_extern && variable.space != StateSpace::Parameter)
    throw lexer.error(name, "'{}' needs a size, an initialiser or .extern", name.text);
  if (rows > kLargestVariable / variable.size) throw lexer.error(name, "a variable has at most 2^40 bytes");
  variable.size *= rows;
}

/// A module may declare a variable before or after it defines it.
void declare_variable(Parser& parser, const Token& name, Specifiers specifiers, Linkage linkage) {
  Variable& variable = specifiers.variable;
  variable.name = name.text;
  parse_contents(parser, name, specifiers);
  parser.make_room(name, variable);
  const Entity* const earlier = parser.find(name);
  variable.shadows = earlier != nullptr;
  if (parser.at_module_scope() && earlier != nullptr && earlier->operand.is(Operand::Kind::Variable)) {
    Variable& other = parser.module.variables[earlier->operand.index];
    if (other.is_extern || variable.is_extern) {
      if (linkage == Linkage::Static || other.type != variable.type ||
          (other.size != variable.size && other.size != 0 && variable.size != 0))
        throw parser.lexer.error(name, "'{}' was declared with another type, size or linkage", name.text);
      if (other.is_extern) other = std::move(variable);
      return;
    }
  }
  const Entity entity = parser.add(name, specifiers);
  parser.declare(name, entity);
  if (variable.space == StateSpace::Shared && !parser.at_module_scope())
    parser.function->shared_variables.push_back(entity.operand.index);
}

}  // namespace

bool at_declaration(const Parser& parser) {
  const Lexer& lexer = parser.lexer;
  return lexer.at(Token::Kind::Directive) && (lexer.at(".reg") || lexer.at(".align") || lexer.at(".attribute") ||
                                              space_ahead(lexer) != StateSpace::Generic);
}

void parse_attributes(Parser& parser) {
  Lexer& lexer = parser.lexer;
  lexer.expect("(");
  do {
    const Token attribute = lexer.peek();
    if (lexer.accept(".managed")) continue;
    if (!lexer.accept(".unified")) throw lexer.expected("'.managed' or '.unified'");
    parser.require(attribute, {90, 80});
    for (const std::string_view before : {"(", ","}) {
      lexer.expect(before);
      parse_count(lexer, ~u64{0});
    }
    lexer.expect(")");
  } while (lexer.accept(","));
  lexer.expect(")");
}

void parse_declaration(Parser& parser, Linkage linkage) {
  Lexer& lexer = parser.lexer;
  const Token first = lexer.peek();
  Specifiers specifiers = parse_specifiers(parser);
  specifiers.variable.is_extern = linkage == Linkage::Extern;
  if (linkage == Linkage::Common && specifiers.variable.space != StateSpace::Global)
    throw lexer.error(first, "only a .global variable can be .common");
  do {
    const Token name = lexer.expect(Token::Kind::Name, "a name");
    if (lexer.accept("<")) {
      Specifiers member = specifiers;
      // Its members are made too late to know whether they do.
      member.variable.shadows = true;
      parser.declare_family(name, member, parse_count(lexer));
      lexer.expect(">");
    } else if (specifiers.is_register) {
      parser.declare(name, parser.add(name, specifiers));
    } else {
      declare_variable(parser, name, specifiers, linkage);
    }
  } while (lexer.accept(","));
  lexer.expect(";");
}

Formal parse_parameter(Parser& parser, Variable::Passing passing, std::vector<Operand>* list) {
  Lexer& lexer = parser.lexer;
  const Token first = lexer.peek();
  if (!at_declaration(parser)) throw lexer.expected("'.param'");
  const bool of_kernel = list != nullptr && parser.function->is_kernel;
  Specifiers specifiers = parse_specifiers(parser);
  Variable& variable = specifiers.variable;
  variable.passing = passing;
  if (specifiers.is_register ? of_kernel
                             : variable.space != StateSpace::Parameter && variable.space != StateSpace::Opaque)
    throw lexer.error(first, "a parameter is .param, or for a .func .reg");
  if (of_kernel) parse_pointee(lexer, variable);
  const Token name = lexer.expect(Token::Kind::Name, "a name");
  if (!specifiers.is_register) {
    const std::vector<u64> extents = parse_extents(lexer, variable);
    if (extents.size() > 1 || (of_kernel && specifiers.vector_size > 1))
      throw lexer.error(name, "this parameter must be one value, or an array of one dimension");
    if (variable.is_array && extents[0] == 0) variable.size = 0;
  }
  if (variable.size == 0 && (of_kernel || passing == Variable::Passing::Result || !lexer.at(")")))
    throw lexer.error(name, "only the last parameter of a .func can be an array of no stated size");
  if (list != nullptr) {
    const Entity entity = parser.add(name, specifiers);
    parser.declare(name, entity);
    for (u32 i = 0; i < entity.count; ++i)
      list->push_back({.kind = entity.operand.kind, .index = entity.operand.index + i});
  }
  return {variable.type,          specifiers.vector_size, variable.size,
          specifiers.is_register, variable.is_array,      variable.alignment};
}

}  // namespace lanewise::ptx
