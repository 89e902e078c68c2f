#include "decoder/ptx/operand_parser.hpp"

#include "base/text.hpp"

namespace lanewise::ptx {

using Kind = Operand::Kind;

bool suits(const DataType& held, const DataType& wanted, bool may_be_wider) {
  if (held.is_predicate() || wanted.is_predicate()) return held.is_predicate() == wanted.is_predicate();
  const bool typed = held.kind != DataType::Kind::Bits && wanted.kind != DataType::Kind::Bits;
  if (typed && (held.is_float() || wanted.is_float())) return held.type == wanted.type;
  return may_be_wider ? held.bits >= wanted.bits : held.bits == wanted.bits;
}

void OperandParser::parse_all() {
  for (const OperandRule& rule : form_.operands) {
    if (rule.optional && !lexer_.at(position_ == 0 ? "[" : ",")) break;
    if (position_ != 0 && !lexer_.accept(","))
      throw lexer_.expected(fmt::format("',' and operand {} of {}", position_ + 1, form_.spelling));
    switch (rule.kind) {
      case OperandRule::Kind::Address: parse_address(); break;
      case OperandRule::Kind::Label: parse_label(); break;
      case OperandRule::Kind::Call: return parse_call();
      case OperandRule::Kind::Value: parse_value(rule);
    }
    ++position_;
  }
  position_ = kArrayIndex;
  if (array_index_) add(*array_index_);
}

void OperandParser::add(Operand operand) {
  operand.position = position_;
  instruction_.operands.push_back(operand);
}

OperandParser::Named OperandParser::Named::element(unsigned index) const {
  Named one = *this;
  one.count = 1;
  if (special != nullptr) {
    one.operand.value += index;
  } else {
    one.operand.index += index;
  }
  return one;
}

OperandParser::Named OperandParser::parse_name() {
  Named named{.token = lexer_.expect(Token::Kind::Name, "a name")};
  const std::string_view text = named.token.text;
  const Token base{Token::Kind::Name, text.substr(0, text.find('.')), named.token.line};
  const Entity* const declared = parser_.find(base);
  if (declared == nullptr) named.special = find_special(base.text);
  if (named.special != nullptr) {
    parser_.require(base, named.special->gate);
    named.operand = {.kind = Kind::Special, .index = static_cast<u32>(named.special->special)};
    named.count = named.special->elements;
  } else {
    static_cast<Entity&>(named) = declared != nullptr ? *declared : parser_.lookup(base);
  }
  std::string_view suffix = text.substr(base.text.size());
  if (suffix.empty() && named.count > 1 && lexer_.at(Token::Kind::Directive)) suffix = lexer_.take().text;
  if (suffix.empty()) return named;
  const size_t axis = suffix.size() == 2 ? std::string_view("xyzwrgba").find(suffix[1]) : std::string_view::npos;
  if (axis == std::string_view::npos || named.count == 1 || axis % 4 >= named.count)
    throw lexer_.error(named.token, "'{}' has no element '{:.20}'", base.text, suffix);
  return named.element(axis % 4);
}

/// After a variable's name: + 8, or an array's [2] or [register + 2]. Gives the part that is constant, in bytes.
u64 OperandParser::parse_displacement(const Named& base) {
  if (!lexer_.accept("[")) return parse_offset(lexer_);
  if (!variable(base.operand).is_array) throw lexer_.error(base.token, "'{}' is not an array", base.token.text);
  u64 elements = 0;
  if (lexer_.at_identifier()) {
    const Named index = parse_name();
    if (!index.operand.is(Kind::Register) || index.count != 1 || !type_of(index.operand).is_integer())
      throw lexer_.error(index.token, "an array's index is a constant or an integer register");
    const unsigned bits = type_of(index.operand).bits;
    if (bits < 16 || bits > 64 || array_index_ || !may_index_arrays())
      throw lexer_.not_modelled(index.token, fmt::format("this register as an array's index in {}", form_.spelling));
    array_index_ = index.operand;
    array_index_->value = parse_offset(lexer_) & low_bits(bits);
  } else {
    elements = parse_integer(lexer_);
  }
  lexer_.expect("]");
  return elements * variable(base.operand).type->bytes();
}

void OperandParser::check_special(const Named& named, const OperandRule& rule) const {
  const bool converts = form_.is("cvt") && std::ranges::none_of(form_.types, &DataType::is_float);
  if (!form_.is("mov") && !converts)
    throw lexer_.error(named.token, "{} cannot read a special register; use mov first", form_.spelling);
  const unsigned own = named.special->bits;
  const unsigned wanted = rule.type->bits;
  if (wanted != own && (wanted > own || wanted == 1 || (!converts && !named.special->was_narrower)))
    throw lexer_.error(named.token, "{} has {}, but {} takes {} here", named.token.text, counted(own, "bit"),
                       form_.spelling, wanted);
}

/// For a variable or a function whose address is the value.
void OperandParser::check_symbol(const Named& named, const OperandRule& rule) {
  const Operand& operand = named.operand;
  // ptxas takes `name + 4` wherever it takes a constant.
  const bool is_sum = operand.is(Kind::Variable) && lexer_.at("+") && (is_alu(form_.role) || form_.is("cvt"));
  if ((!rule.may_be_symbol && !is_sum) || form_.has("to"))
    throw lexer_.error(named.token, "{} cannot take an address here; use mov first", form_.spelling);
  if (operand.is(Kind::Function)) {
    parser_.module.functions[operand.index].address_taken = true;
  } else if (variable(operand).space == StateSpace::Parameter && variable(operand).passing == Variable::Passing::Own) {
    throw lexer_.error(named.token, "a .param variable of the body has no address");
  } else if (form_.is("cvta")) {
    check_access(named.token, variable(operand));
  }
}

void OperandParser::add_named(const Named& named, const OperandRule& rule) {
  const Token& token = named.token;
  Operand operand = named.operand;
  if (rule.must_be_constant) throw lexer_.error(token, "{} takes a constant here", form_.spelling);
  if (operand.is(Kind::Register)) {
    if (rule.type != nullptr && !suits(type_of(operand), *rule.type, rule.may_be_wider)) {
      throw lexer_.error(token, "{} is .{}, but {} takes .{} here", token.text, type_of(operand).name, form_.spelling,
                         rule.type->name);
    }
    if (!rule.is_result && rule.type != nullptr && (lexer_.at("+") || lexer_.at("-"))) {
      operand.value = parse_offset(lexer_);
      if (rule.type->is_float() || type_of(operand).is_float() || rule.type->bits < 16 || rule.type->bits > 64)
        throw lexer_.not_modelled(token, "an offset from a register of this type");
    }
  } else if (rule.is_result) {
    throw lexer_.error(token, "a result must be a register");
  } else if (rule.type != nullptr && (rule.type->is_float() || rule.type->bits > 64 ||
                                      (rule.type->is_predicate() && !operand.is(Kind::Special)))) {
    throw lexer_.error(token, "'{}' is not a value of type .{}", token.text, rule.type->name);
  } else if (operand.is(Kind::Variable) || operand.is(Kind::Function)) {
    check_symbol(named, rule);
    if (operand.is(Kind::Variable)) operand.value = parse_displacement(named);
  } else if (operand.is(Kind::Special)) {
    check_special(named, rule);
  } else {
    throw lexer_.error(token, "'{}' is a label, which is no value", token.text);
  }
  operand.is_result = rule.is_result;
  add(operand);
}

void OperandParser::parse_element(const OperandRule& rule) {
  const bool negated = !rule.is_result && lexer_.at("!") && lexer_.peek_second().kind == Token::Kind::Name &&
                       lexer_.peek_second().text != "WARP_SZ" && lexer_.accept("!");
  const Token token = lexer_.peek();
  if (lexer_.accept("_")) {
    const bool is_skipped = form_.role == Role::Store && form_.moves_256_bits();
    if (!rule.is_result && !is_skipped) throw lexer_.error(token, "only a result can be '_'");
    return add({});
  }
  if (lexer_.at_identifier()) {
    Named named = parse_name();
    if (named.count != 1) throw lexer_.error(token, "'{}' is a vector; pick an element such as .x", token.text);
    named.operand.negated = negated;
    if (negated && (!named.operand.is(Kind::Register) || !type_of(named.operand).is_predicate()))
      throw lexer_.error(token, "only a predicate can be negated");
    return add_named(named, rule);
  }
  if (rule.is_result) throw lexer_.expected("a register");
  const Constant constant = parse_constant(lexer_);
  const std::optional<u64> bits = rule.type != nullptr ? constant.bits_as(*rule.type) : constant.bits;
  if (!bits) throw lexer_.error(token, "this is not a value of type .{}", rule.type->name);
  add({.kind = Kind::Constant, .value = *bits});
}

/// Counts the elements in the braces that come next, by reading ahead.
unsigned OperandParser::elements_ahead() const {
  Lexer ahead = lexer_;
  unsigned count = 1;
  while (!ahead.at(Token::Kind::End) && !ahead.at("}") && !ahead.at(";")) count += ahead.take().text == "," ? 1 : 0;
  return count;
}

/// mov packs and unpacks: its vector has the width of its type.
void OperandParser::split_for_mov(const Token& first, OperandRule& rule, unsigned count) const {
  if (!form_.is("mov") || rule.count != 0 || count == 1) return;
  if ((count != 2 && count != 4) || rule.type->kind != DataType::Kind::Bits || rule.type->bits < 8 * count)
    throw lexer_.error(first, "{} cannot take a vector of {}", form_.spelling, count);
  rule.type = &type_named(fmt::format("b{}", rule.type->bits / count));
  rule.count = count;
}

void OperandParser::parse_braces(const OperandRule& rule, unsigned count) {
  const Token first = lexer_.take();
  if (is_alu(form_.role)) throw lexer_.error(first, "{} takes no vector", form_.spelling);
  std::optional<unsigned> register_bits;
  for (unsigned i = 0; i < count; ++i) {
    const Token token = lexer_.peek();
    parse_element(rule);
    const Operand& added = instruction_.operands.back();
    if (added.is(Kind::Register) &&
        std::exchange(register_bits, type_of(added).bits).value_or(type_of(added).bits) != type_of(added).bits)
      throw lexer_.error(token, "the registers of a vector have one size");
    if (count > 1 && array_index_ && form_.is("mov")) throw lexer_.not_modelled(token, "an indexed array in a vector");
    lexer_.expect(i + 1 < count ? "," : "}");
  }
  if (rule.is_result && !register_bits) throw lexer_.error(first, "a vector of results needs at least one register");
}

void OperandParser::parse_value(OperandRule rule) {
  const Token first = lexer_.peek();
  std::optional<Named> named;
  if (lexer_.at_identifier() && !lexer_.at("_") && (rule.count != 0 || form_.is("mov"))) named = parse_name();
  const unsigned count = named ? named->count : lexer_.at("{") ? elements_ahead() : 1;
  split_for_mov(first, rule, count);
  if (count != std::max(rule.count, 1U))
    throw lexer_.error(first, "{} takes {} here, not {}", form_.spelling, counted(std::max(rule.count, 1U), "value"),
                       count);
  if (named) {
    for (unsigned i = 0; i < count; ++i) add_named(named->element(i), rule);
  } else if (lexer_.at("{")) {
    parse_braces(rule, count);
  } else {
    if (rule.is_result && lexer_.at("_") && !rule.may_have_predicate && !form_.is("atom") && !form_.is("mbarrier"))
      throw lexer_.error(first, "{} cannot discard its result", form_.spelling);
    parse_element(rule);
  }
  if (rule.may_have_predicate && lexer_.accept("|")) parse_element({.type = &type_named("pred"), .is_result = true});
}

void OperandParser::parse_address() {
  // A load or store may name an array's element with no brackets round it.
  const bool bracketed = lexer_.accept("[");
  const Token token = lexer_.peek();
  if (!bracketed && (!lexer_.at_identifier() || lexer_.peek_second().text != "[" || !may_index_arrays()))
    throw lexer_.error(token, "an address goes in square brackets");
  Operand operand{.kind = Kind::Constant};
  if (lexer_.at_identifier()) {
    const Named named = parse_name();
    operand = named.operand;
    if (operand.is(Kind::Variable)) {
      check_access(token, variable(operand));
    } else if (!bracketed || !operand.is(Kind::Register) || named.count != 1 || !type_of(operand).is_integer()) {
      throw lexer_.error(token, "an address is a variable or an integer register, in square brackets");
    } else if (type_of(operand).bits != 32 && type_of(operand).bits != 64) {
      throw lexer_.not_modelled(token, fmt::format("an address of {} bits", type_of(operand).bits));
    }
    operand.value = bracketed ? parse_offset(lexer_) : parse_displacement(named);
  } else {
    operand.value = parse_integer(lexer_);
    if (!form_.has("local")) throw lexer_.error(token, "only a .local address can be a number; use mov first");
  }
  if (bracketed) lexer_.expect("]");
  lexer_.accept(".unified");
  operand.is_address = true;
  add(operand);
}

void OperandParser::check_access(const Token& token, const Variable& accessed) const {
  if (form_.is("cp")) return;
  const auto qualifier = std::ranges::find_if(
      form_.qualifiers, [](std::string_view word) { return space_named(word) != StateSpace::Generic; });
  const bool is_parameter = accessed.space == StateSpace::Parameter;
  if (qualifier == form_.qualifiers.end()) {
    if (is_parameter || accessed.space == StateSpace::Constant)
      throw lexer_.error(token, "an access to '{}' must name its state space", token.text);
    return;
  }
  // A .func's parameter is copied to the stack if its address is taken.
  const bool is_copied = is_parameter && form_.is("cvta") && *qualifier == "local" && !parser_.function->is_kernel;
  if (space_named(*qualifier) != accessed.space && !is_copied)
    throw lexer_.error(token, "'{}' is not in the .{} state space", token.text, *qualifier);
  if (!is_parameter || form_.is("cvta")) return;
  if (accessed.passing == (form_.is("st") ? Variable::Passing::Input : Variable::Passing::Result))
    throw lexer_.error(token, "a function can only read its parameters, and only write its result");
  if (accessed.passing == Variable::Passing::Own && instruction_.guard.is(Kind::Register))
    throw lexer_.error(token, "an access to a call's .param variable cannot have a guard");
}

void OperandParser::parse_label() {
  const Token name = lexer_.expect(Token::Kind::Name, "a label");
  if (form_.is("bra")) {
    parser_.use_label({name, false, parser_.function->instructions.size(), instruction_.operands.size()});
    return add({.kind = Kind::Label});
  }
  const Operand list = parser_.lookup(name).operand;
  if (!list.is(Kind::LabelList)) throw lexer_.error(name, "'{}' is no list of .branchtargets", name.text);
  add(list);
}

}  // namespace lanewise::ptx
