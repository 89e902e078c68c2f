// An instruction: its guard, its spelling, and the rules that span its operands.
#include "decoder/ptx/operand_parser.hpp"

namespace lanewise::ptx {
namespace {

using Kind = Operand::Kind;

constexpr Gate kWideAccess{100, 88};
constexpr Gate kThreeSources{100, 88};

/// Space or a comment may come before a qualifier.
std::string_view parse_spelling(Parser& parser, const Token& name) {
  if (!parser.lexer.at(Token::Kind::Directive)) return name.text;
  std::string& spelling = parser.module.joined_spellings.emplace_back(name.text);
  while (parser.lexer.at(Token::Kind::Directive)) spelling += parser.lexer.take().text;
  return spelling;
}

/// Rules that tie an operand to the qualifiers or to another operand.
void check_operands(const Parser& parser, const Token& spelling, const Instruction& instruction) {
  const Form& form = *instruction.form;
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds) throw parser.lexer.error(spelling, "{} {}", form.spelling, rule);
  };
  const auto is_predicate = [&](const Operand& operand) {
    return operand.is(Kind::Constant) ||
           (operand.is(Kind::Register) && parser.function->registers[operand.index]->is_predicate());
  };
  if (form.is("setp") || form.is("set")) {
    require(form.has_any({"and", "or", "xor"}) != instruction.at(3).empty(),
            "takes a predicate as its last operand just if it has .and, .or or .xor");
  } else if (form.is("mov")) {
    require(form.vector_size() > 1 || instruction.at(0).size() == 1 || instruction.at(1).size() == 1,
            "has a vector on one side at most");
  } else if (form.role == Role::Load || form.role == Role::Store) {
    const bool is_wide = form.vector_size() * form.types[0]->bits > 128;
    if (is_wide) parser.require(spelling, kWideAccess);
    const bool is_global = std::ranges::all_of(form.qualifiers, [](std::string_view word) {
      return space_named(word) == StateSpace::Generic || space_named(word) == StateSpace::Global;
    });
    require(!is_wide || (form.moves_256_bits() && is_global && !form.is("ldu")),
            "moves over 128 bits, which only a global ld or st of 8 x 32 or 4 x 64 bits does");
    require(is_wide || !form.has_any({"L2::evict_normal", "L2::evict_first", "L2::evict_last"}),
            "must move 256 bits to have that hint");
  } else if ((form.is("min") || form.is("max")) && !instruction.at(3).empty()) {
    parser.require(spelling, kThreeSources);
  } else if (form.is("cp") && form.has("global")) {
    const u64 size = instruction.at(2)[0].value;
    require(size == 16 || (form.has("ca") && (size == 4 || size == 8)), "copies 16 bytes, or with .ca 4 or 8");
  } else if (form.has("red")) {
    require(is_predicate(instruction.operands.back()), "takes a predicate as its last operand");
  } else if (form.is("mbarrier") && form.has_any({"arrive", "arrive_drop"}) && !form.has("noComplete") &&
             !instruction.at(2).empty()) {
    parser.require(spelling, {90, 78});
  }
}

}  // namespace

Operand parse_guard(Parser& parser) {
  Lexer& lexer = parser.lexer;
  const bool negated = lexer.accept("!");
  const Token name = lexer.expect(Token::Kind::Name, "a predicate");
  if (name.text == "%is_explicit_cluster") throw lexer.not_modelled(name, name.text);
  Operand guard = parser.lookup(name).operand;
  if (!guard.is(Kind::Register) || !parser.function->registers[guard.index]->is_predicate())
    throw lexer.error(name, "'{}' is not a predicate", name.text);
  guard.negated = negated;
  return guard;
}

void parse_instruction(Parser& parser, const Token& first, const Token& name, const Operand& guard) {
  Lexer& lexer = parser.lexer;
  Instruction instruction{.form = &parser.form_of(name, parse_spelling(parser, name)),
                          .guard = guard,
                          .line = first.line,
                          .source = parser.source};
  if (instruction.form->modelled()) {
    instruction.operands.reserve(instruction.form->operands.size());
    OperandParser(parser, instruction).parse_all();
    check_operands(parser, name, instruction);
  } else {
    while (!lexer.at(Token::Kind::End) && !lexer.at(";")) lexer.take();
  }
  instruction.text = lexer.since(first);
  lexer.expect(";");
  parser.function->instructions.push_back(std::move(instruction));
}

}  // namespace lanewise::ptx
