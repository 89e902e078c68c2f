// Declarations of registers, variables and parameters, with their initialisers.
#include <bit>

#include "decoder/ptx/parsing.hpp"

namespace lanewise::ptx {
namespace {

constexpr u64 kLargestVariable = u64{1} << 40;
constexpr u64 kLargestAlignment = 1 << 23;

/// All that comes before the name.
struct Specifiers {
  Variable variable;
  bool is_register = false;
  unsigned vector_size = 1;
};

u64 parse_alignment(Lexer& lexer) {
  const Token token = lexer.peek();
  const u64 alignment = parse_count(lexer, kLargestAlignment);
  if (!std::has_single_bit(alignment)) throw lexer.error(token, "an alignment is a power of two");
  return alignment;
}

void parse_specifier(Lexer& lexer, Specifiers& specifiers) {
  Variable& variable = specifiers.variable;
  const Token token = lexer.take();
  const std::string_view word = token.text.substr(1);
  if (word == "reg") {
    specifiers.is_register = true;
  } else if (word == "align") {
    (variable.is_pointer ? variable.pointee_alignment : variable.alignment) = parse_alignment(lexer);
  } else if (word == "v2" || word == "v4") {
    specifiers.vector_size = word == "v2" ? 2 : 4;
  } else if (word == "ptr") {
    variable.is_pointer = true;
  } else if (word == "attribute") {
    while (!lexer.at(Token::Kind::End) && lexer.take().text != ")") {
    }
    lexer.accept(")");
  } else if (word == "texref" || word == "samplerref" || word == "surfref" || word == "tex") {
    variable.space = StateSpace::Opaque;
    variable.type = &type_named("b64");
  } else if (space_named(word) != StateSpace::Generic) {
    (variable.is_pointer ? variable.pointee : variable.space) = space_named(word);
  } else {
    variable.type = find_type(word);
    if (variable.type == nullptr || (variable.type->bits < 8 && !variable.type->is_predicate()))
      throw lexer.error(token, "'{:.60}' is not a type or a state space", token.text);
  }
}

Specifiers parse_specifiers(Parser& parser) {
  Lexer& lexer = parser.lexer;
  const Token first = lexer.peek();
  Specifiers specifiers;
  while (lexer.at(Token::Kind::Directive)) parse_specifier(lexer, specifiers);
  Variable& variable = specifiers.variable;
  if (variable.type == nullptr) throw lexer.expected("a type");
  if (variable.type->is_predicate() && !specifiers.is_register)
    throw lexer.error(first, "a predicate must be a register");
  const bool in_frame = variable.space == StateSpace::Local || variable.space == StateSpace::Parameter;
  if (parser.at_module_scope() && (specifiers.is_register || in_frame))
    throw lexer.error(first, "this can be declared only inside a function");
  variable.size = u64{variable.type->bytes()} * specifiers.vector_size;
  variable.alignment = std::max(variable.alignment, variable.size);
  return specifiers;
}

class Initializer {
 public:
  Initializer(Parser& parser, Variable& variable, std::vector<u64> extents)
      : parser_(parser), lexer_(parser.lexer), variable_(variable), extents_(std::move(extents)) {}

  /// Gives the number of elements in the outermost list.
  u64 parse(size_t depth, u64 offset) {
    if (depth == extents_.size()) {
      parse_element(offset);
      return 1;
    }
    const Lexer::Nesting nesting(lexer_);
    u64 stride = variable_.type->bytes();
    for (size_t inner = depth + 1; inner < extents_.size(); ++inner) stride *= extents_[inner];
    const u64 room = extents_[depth] != 0 ? extents_[depth] : kLargestVariable / stride;
    lexer_.expect("{");
    u64 count = 0;
    for (bool more = !lexer_.at("}"); more; more = lexer_.accept(",")) {
      if (count == room) throw lexer_.error(lexer_.peek(), "'{}' has room for only {} here", variable_.name, room);
      parse(depth + 1, offset + (count++ * stride));
    }
    lexer_.expect("}");
    return count;
  }

 private:
  void parse_element(u64 offset) {
    const Token first = lexer_.peek();
    if (lexer_.at(Token::Kind::Name) && !lexer_.at("WARP_SZ")) return parse_address(offset, variable_.type->bytes(), 0);
    const Constant constant = parse_constant(lexer_);
    if (lexer_.accept("(")) return parse_masked(first, offset, constant.bits);
    const std::optional<u64> bits = constant.bits_as(*variable_.type);
    if (!bits) throw lexer_.error(first, "this is not a value of type .{}", variable_.type->name);
    put(offset, *bits);
  }

  /// 0xff00(x) is byte 1 of x.
  void parse_masked(const Token& first, u64 offset, u64 mask) {
    const auto shift = static_cast<unsigned>(std::countr_zero(mask));
    if (mask == 0 || shift % 8 != 0 || mask >> shift != 0xff) throw lexer_.error(first, "a mask picks one whole byte");
    lexer_.at(Token::Kind::Name) ? parse_address(offset, 1, shift)
                                 : put(offset, (parse_integer(lexer_) & mask) >> shift);
    lexer_.expect(")");
  }

  void parse_address(u64 offset, unsigned bytes, unsigned shift) {
    Relocation relocation{
        .offset = offset, .bytes = std::min(bytes, 8U), .shift = shift, .generic = lexer_.accept("generic")};
    if (relocation.generic) lexer_.expect("(");
    const Token name = lexer_.expect(Token::Kind::Name, "a name");
    Operand& target = relocation.target = parser_.lookup(name).operand;
    if (relocation.generic) lexer_.expect(")");
    if (lexer_.at("+") || lexer_.at("-")) target.value = parse_integer(lexer_);
    const auto is_static = [](StateSpace space) {
      return space == StateSpace::Global || space == StateSpace::Constant;
    };
    if (target.is(Operand::Kind::Function)) {
      parser_.module.functions[target.index].address_taken = true;
    } else if (!target.is(Operand::Kind::Variable) || !is_static(parser_.module.variables[target.index].space)) {
      throw lexer_.error(name, "an initialiser can name only a function, or a .global or .const variable");
    }
    variable_.relocations.push_back(relocation);
  }

  void put(u64 offset, u64 bits) {
    auto& runs = variable_.contents;
    if (runs.empty() || runs.back().first + runs.back().second.size() != offset) runs.emplace_back(offset, 0);
    for (unsigned byte = 0; byte < variable_.type->bytes(); ++byte, bits >>= 8)
      runs.back().second.push_back(static_cast<u8>(bits));
  }

  Parser& parser_;
  Lexer& lexer_;
  Variable& variable_;
  std::vector<u64> extents_;
};

/// An open first dimension is 0, and leaves the size that of one row.
std::vector<u64> parse_extents(Lexer& lexer, Variable& variable) {
  constexpr size_t kMostDimensions = 32;
  std::vector<u64> extents;
  while (lexer.accept("[")) {
    const Token first = lexer.peek();
    const u64 extent = lexer.at("]") ? 0 : parse_integer(lexer);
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

/// A module may declare a variable before it defines it.
u32 declare_variable(Parser& parser, const Token& name, const Variable& variable) {
  std::vector<Variable>& variables = parser.module.variables;
  const Entity* const earlier = parser.at_module_scope() ? parser.find(name.text) : nullptr;
  if (earlier != nullptr && earlier->operand.is(Operand::Kind::Variable) &&
      (variables[earlier->operand.index].is_extern || variable.is_extern)) {
    return earlier->operand.index;
  }
  const auto index = static_cast<u32>(variables.size());
  variables.push_back(variable);
  parser.declare(name, {.operand = {.kind = Operand::Kind::Variable, .index = index}});
  return index;
}

Operand parse_variable(Parser& parser, const Token& name, const Specifiers& specifiers) {
  Lexer& lexer = parser.lexer;
  Variable variable = specifiers.variable;
  variable.name = name.text;
  variable.shadows = parser.find(name.text) != nullptr;
  std::vector<u64> extents = parse_extents(lexer, variable);
  const bool open = variable.is_array && extents[0] == 0;
  const u32 index = declare_variable(parser, name, variable);
  u64 rows = 0;
  if (variable.space == StateSpace::Opaque && lexer.accept("=")) {
    while (!lexer.at(Token::Kind::End) && !lexer.at(";")) lexer.take();
  } else if (const Token equals = lexer.peek(); lexer.accept("=")) {
    if (variable.is_extern || (variable.space != StateSpace::Global && variable.space != StateSpace::Constant))
      throw lexer.error(equals, "only a .global or .const variable that is defined here has an initialiser");
    if (specifiers.vector_size > 1) extents.push_back(specifiers.vector_size);
    rows = Initializer(parser, variable, extents).parse(0, 0);
  }
  if (open) variable.size *= rows;
  Variable& entry = parser.module.variables[index];
  if (entry.is_extern || !variable.is_extern) entry = std::move(variable);
  return {.kind = Operand::Kind::Variable, .index = index};
}

}  // namespace

bool at_declaration(const Parser& parser) {
  const Lexer& lexer = parser.lexer;
  return lexer.at(Token::Kind::Directive) &&
         (lexer.at(".reg") || lexer.at(".tex") || space_named(lexer.peek().text.substr(1)) != StateSpace::Generic);
}

void parse_declaration(Parser& parser, bool is_extern) {
  Lexer& lexer = parser.lexer;
  Specifiers specifiers = parse_specifiers(parser);
  specifiers.variable.is_extern = is_extern;
  const Variable& common = specifiers.variable;
  do {
    const Token name = lexer.expect(Token::Kind::Name, "a name");
    if (!specifiers.is_register) {
      const Operand declared = parse_variable(parser, name, specifiers);
      if (common.space == StateSpace::Local || common.space == StateSpace::Parameter)
        parser.function->frame_variables.push_back(declared.index);
    } else if (lexer.accept("<")) {
      parser.declare_family(name, *common.type, specifiers.vector_size, parse_count(lexer));
      lexer.expect(">");
    } else {
      parser.declare(name, parser.add_registers(name.text, *common.type, specifiers.vector_size));
    }
  } while (lexer.accept(","));
  lexer.expect(";");
}

void parse_parameter(Parser& parser, std::vector<Operand>& list) {
  Lexer& lexer = parser.lexer;
  if (!lexer.at(".param") && (!lexer.at(".reg") || parser.function->is_kernel)) throw lexer.expected("'.param'");
  const Specifiers specifiers = parse_specifiers(parser);
  const Token name = lexer.expect(Token::Kind::Name, "a name");
  if (!specifiers.is_register) return list.push_back(parse_variable(parser, name, specifiers));
  const Entity entity = parser.add_registers(name.text, *specifiers.variable.type, specifiers.vector_size);
  parser.declare(name, entity);
  for (u32 i = 0; i < entity.count; ++i)
    list.push_back({.kind = Operand::Kind::Register, .index = entity.operand.index + i});
}

}  // namespace lanewise::ptx
