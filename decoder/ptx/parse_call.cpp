// A call's operands. They are read first and matched later, since an indirect call names its prototype last.
#include "base/text.hpp"
#include "decoder/ptx/operand_parser.hpp"

namespace lanewise::ptx {

using Kind = Operand::Kind;

/// An argument or a result. A discarded result has an absent operand.
struct OperandParser::Passed : Named {
  Constant constant;
};

std::vector<OperandParser::Passed> OperandParser::parse_call_list() {
  std::vector<Passed> list;
  for (bool more = !lexer_.at(")"); more; more = lexer_.accept(",")) {
    Passed& passed = list.emplace_back();
    passed.token = lexer_.peek();
    if (lexer_.accept("_")) continue;
    if (lexer_.at_identifier()) {
      static_cast<Named&>(passed) = parse_name();
    } else {
      passed.operand.kind = Kind::Constant;
      passed.constant = parse_constant(lexer_);
    }
  }
  lexer_.expect(")");
  return list;
}

const Prototype& OperandParser::parse_prototype_name() {
  const Token name = lexer_.expect(Token::Kind::Name, "a prototype or a list of targets");
  const Operand& named = parser_.lookup(name).operand;
  if (named.is(Kind::Prototype)) return parser_.prototypes[named.index];
  if (named.is(Kind::Variable) && variable(named).is_array) {
    for (const Relocation& entry : variable(named).relocations) {
      if (entry.target.is(Kind::Function)) return parser_.declarations[entry.target.index].signature;
    }
  }
  throw lexer_.error(name, "'{}' is no .callprototype, .calltargets or array of functions", name.text);
}

void OperandParser::add_passed(const Passed& passed, const Formal& formal) {
  const Operand& operand = passed.operand;
  const bool is_result = position_ == kCallResults;
  const auto require = [&](bool matches) {
    if (!matches) {
      throw lexer_.error(passed.token, "this does not match what the callee declares, which is {}.{} of {}",
                         formal.is_array ? fmt::format("an array, aligned to {}, of ", formal.alignment) : "",
                         formal.type->name, counted(formal.bytes, "byte"));
    }
  };
  if (operand.is(Kind::Register)) {
    require(!formal.is_array && passed.count == formal.vector_size && suits(type_of(operand), *formal.type));
  } else if (operand.is(Kind::Variable) && variable(operand).space == StateSpace::Parameter &&
             variable(operand).passing == Variable::Passing::Own) {
    const Variable& given = variable(operand);
    require(formal.bytes == 0 ||
            (given.size == formal.bytes && (!formal.is_array || given.alignment == formal.alignment)));
  } else if (operand.is(Kind::Constant) && !is_result) {
    const std::optional<u64> bits = passed.constant.bits_as(*formal.type);
    if (!bits && formal.type->kind == DataType::Kind::Bits)
      throw lexer_.not_modelled(passed.token, "a float constant for bits of another size");
    require(bits && !formal.is_array && formal.vector_size == 1);
    return add({.kind = Kind::Constant, .value = *bits});
  } else if (operand.is(Kind::Absent) && is_result) {
    if (formal.is_array || formal.vector_size > 1) throw lexer_.not_modelled(passed.token, "discarding such a result");
  } else {
    throw lexer_.error(passed.token, "a call passes registers, constants and .param variables of the body");
  }
  for (unsigned index = 0; index < passed.count; ++index) {
    add(passed.element(index).operand);
    instruction_.operands.back().is_result = is_result;
  }
}

void OperandParser::add_passed(const Token& callee, const std::vector<Passed>& list,
                               const std::vector<Formal>& formals) {
  const bool last_is_optional = !formals.empty() && formals.back().bytes == 0;
  if (list.size() != formals.size() && (!last_is_optional || list.size() + 1 != formals.size())) {
    throw lexer_.error(callee, "'{}' has {}, not {}", callee.text,
                       counted(formals.size(), position_ == kCallResults ? "result" : "argument"), list.size());
  }
  for (size_t index = 0; index < list.size(); ++index) add_passed(list[index], formals[index]);
}

void OperandParser::parse_call() {
  std::vector<Passed> results;
  if (lexer_.accept("(")) {
    results = parse_call_list();
    lexer_.expect(",");
  }
  const Named callee = parse_name();
  const Operand& target = callee.operand;
  const bool direct = target.is(Kind::Function);
  if (target.is(Kind::Register) && type_of(target).bits == 32)
    throw lexer_.not_modelled(callee.token, "a function's address in 32 bits");
  if (direct ? parser_.module.functions[target.index].is_kernel
             : !target.is(Kind::Register) || type_of(target).bits != 64)
    throw lexer_.error(callee.token, "'{}' is neither a .func nor a 64-bit register", callee.token.text);
  std::vector<Passed> arguments;
  if (lexer_.at(",") && lexer_.peek_second().text == "(") {
    lexer_.take();
    lexer_.take();
    arguments = parse_call_list();
  }
  if (!direct && !lexer_.accept(",")) throw lexer_.expected("',' and a prototype or a list of targets");
  const Prototype& signature = direct ? parser_.declarations[target.index].signature : parse_prototype_name();
  position_ = kCallResults;
  add_passed(callee.token, results, signature.results);
  position_ = kCallee;
  add(target);
  position_ = kCallArguments;
  add_passed(callee.token, arguments, signature.parameters);
}

}  // namespace lanewise::ptx
