// An instruction: its guard, its spelling, and the rules that span its operands.
#include "decoder/ptx/operand_parser.hpp"

namespace lanewise::ptx {
namespace {

using Kind = Operand::Kind;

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
  } else if (form.is("ld") || form.is("ldu") || form.is("st")) {
    require(form.vector_size() * form.types[0]->bits <= 128, "moves more than 128 bits, which needs sm_100");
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
