// An instruction's operands, checked against its form.
#include "base/text.hpp"
#include "decoder/ptx/parsing.hpp"

namespace lanewise::ptx {
namespace {

using Kind = Operand::Kind;

struct SpecialRegister {
  std::string_view name;
  Special special;
  Gate gate;
};

std::optional<SpecialRegister> find_special(std::string_view name) {
  using enum Special;
  constexpr auto kRegisters = std::to_array<SpecialRegister>({{"%tid", ThreadId},
                                                              {"%ntid", BlockSize},
                                                              {"%ctaid", BlockId},
                                                              {"%nctaid", GridSize},
                                                              {"%laneid", LaneId},
                                                              {"%warpid", WarpId},
                                                              {"%nwarpid", WarpCount},
                                                              {"%smid", ProcessorId},
                                                              {"%nsmid", ProcessorCount},
                                                              {"%gridid", GridId},
                                                              {"%lanemask_eq", LanesEqual},
                                                              {"%lanemask_lt", LanesBelow},
                                                              {"%lanemask_le", LanesAtMost},
                                                              {"%lanemask_gt", LanesAbove},
                                                              {"%lanemask_ge", LanesAtLeast},
                                                              {"%clock", Clock},
                                                              {"%clock64", Clock},
                                                              {"%clock_hi", ClockHigh, {.version = 50}},
                                                              {"%globaltimer", Clock},
                                                              {"%globaltimer_lo", Clock},
                                                              {"%globaltimer_hi", ClockHigh},
                                                              {"%dynamic_smem_size", DynamicShared, {.version = 41}},
                                                              {"%total_smem_size", TotalShared, {.version = 41}},
                                                              {"%aggr_smem_size", NotModelled, {90, 81}},
                                                              {"%current_graph_exec", NotModelled, {50, 80}}});
  if (const auto* const found = std::ranges::find(kRegisters, name, &SpecialRegister::name); found != kRegisters.end())
    return *found;
  if (name.starts_with("%envreg")) return SpecialRegister{name, Environment};
  if (name.starts_with('%') && name.find("cluster") != std::string_view::npos)
    return SpecialRegister{name, NotModelled, {90, 78}};
  if (name.starts_with("%reserved_smem_offset") || (name.starts_with("%pm") && name.size() > 3 && name[3] <= '7'))
    return SpecialRegister{name, NotModelled};
  return std::nullopt;
}

bool suits(const DataType& held, const DataType& wanted, bool may_be_wider) {
  if (held.is_predicate() || wanted.is_predicate()) return held.is_predicate() == wanted.is_predicate();
  const bool typed = held.kind != DataType::Kind::Bits && wanted.kind != DataType::Kind::Bits;
  if (typed && (held.is_float() || wanted.is_float())) return held.type == wanted.type;
  return may_be_wider ? held.bits >= wanted.bits : held.bits == wanted.bits;
}

class OperandParser {
 public:
  OperandParser(Parser& parser, Instruction& instruction)
      : parser_(parser), lexer_(parser.lexer), instruction_(instruction), form_(*instruction.form) {}

  void parse_all() {
    for (const OperandRule& rule : form_.operands) {
      if (rule.optional && !lexer_.at(position_ == 0 ? "[" : ",")) break;
      if (position_ != 0 && !lexer_.accept(","))
        throw lexer_.expected(fmt::format("',' and operand {} of {}", position_ + 1, form_.spelling));
      switch (rule.kind) {
        case OperandRule::Kind::Address: parse_address(); break;
        case OperandRule::Kind::Label: parse_label(); break;
        case OperandRule::Kind::Call: return parse_call();
        default: parse_value(rule);
      }
      ++position_;
    }
  }

 private:
  void add(Operand operand) {
    operand.position = position_;
    instruction_.operands.push_back(operand);
  }

  [[nodiscard]] const DataType& type_of(const Operand& operand) const {
    return *parser_.function->registers[operand.index];
  }

  /// A name, with its element picked if it has a suffix such as .x.
  Entity resolve(const Token& token) {
    const size_t dot = token.text.find('.');
    const Token base{token.kind, token.text.substr(0, dot), token.line};
    const Entity* const declared = parser_.find(base.text);
    const std::optional<SpecialRegister> special = declared == nullptr ? find_special(base.text) : std::nullopt;
    Entity entity;
    if (special) {
      parser_.require(base, special->gate);
      entity = {.operand = {.kind = Kind::Special, .index = static_cast<u32>(special->special)},
                .count = special->special <= Special::GridSize || dot != std::string_view::npos ? 4U : 1U};
    } else {
      entity = declared != nullptr ? *declared : parser_.lookup(base);
    }
    if (dot == std::string_view::npos) return entity;
    const size_t axis = token.text.size() == dot + 2 ? std::string_view("xyzwrgba").find(token.text.back()) : 8;
    if (axis >= 8 || entity.count == 1 || axis % 4 >= entity.count)
      throw lexer_.error(token, "'{}' has no element '{:.20}'", base.text, token.text.substr(dot));
    return {.operand = element(entity, axis % 4)};
  }

  static Operand element(const Entity& entity, unsigned index) {
    Operand operand = entity.operand;
    operand.is(Kind::Special) ? operand.value += index : operand.index += index;
    return operand;
  }

  /// After a name: + 8, - 8, or an array's [2].
  u64 parse_offset(const Operand& base) {
    if (lexer_.at("+") || lexer_.at("-")) return parse_integer(lexer_);
    if (!base.is(Kind::Variable) || !lexer_.accept("[")) return 0;
    const u64 index = parse_integer(lexer_);
    lexer_.expect("]");
    return index * parser_.module.variables[base.index].type->bytes();
  }

  void add_named(const Token& token, Operand operand, const OperandRule& rule) {
    if (operand.is(Kind::Register)) {
      if (rule.type != nullptr && !suits(type_of(operand), *rule.type, rule.may_be_wider)) {
        throw lexer_.error(token, "{} is .{}, but {} takes .{} here", token.text, type_of(operand).name, form_.spelling,
                           rule.type->name);
      }
      if (!rule.is_result && rule.type != nullptr && !rule.type->is_float() && rule.type->bits >= 16 &&
          rule.type->bits <= 64)
        operand.value = parse_offset(operand);
    } else if (rule.is_result) {
      throw lexer_.error(token, "a result must be a register");
    } else if (rule.type != nullptr && (rule.type->is_float() || rule.type->bits > 64 ||
                                        (rule.type->is_predicate() && !operand.is(Kind::Special)))) {
      throw lexer_.error(token, "'{}' is not a value of type .{}", token.text, rule.type->name);
    } else if (operand.is(Kind::Variable) || operand.is(Kind::Function)) {
      if (!rule.may_be_symbol)
        throw lexer_.error(token, "{} cannot take an address here; use mov first", form_.spelling);
      if (operand.is(Kind::Function)) parser_.module.functions[operand.index].address_taken = true;
      operand.value = parse_offset(operand);
    } else if (!operand.is(Kind::Special)) {
      throw lexer_.error(token, "'{}' is a label, which is no value", token.text);
    }
    operand.is_result = rule.is_result;
    add(operand);
  }

  void parse_element(const OperandRule& rule) {
    const bool negated = !rule.is_result && (rule.type == nullptr || rule.type->is_predicate()) && lexer_.accept("!");
    const Token token = lexer_.peek();
    if (lexer_.accept("_")) {
      if (!rule.is_result) throw lexer_.error(token, "only a result can be '_'");
      return add({});
    }
    if (lexer_.at(Token::Kind::Name) && !lexer_.at("WARP_SZ")) {
      if (rule.must_be_constant) throw lexer_.error(token, "{} takes a constant here", form_.spelling);
      Entity entity = resolve(lexer_.take());
      if (entity.count != 1) throw lexer_.error(token, "'{}' is a vector; pick an element such as .x", token.text);
      entity.operand.negated = negated;
      if (negated && (!entity.operand.is(Kind::Register) || !type_of(entity.operand).is_predicate()))
        throw lexer_.error(token, "only a predicate can be negated");
      return add_named(token, entity.operand, rule);
    }
    if (rule.is_result) throw lexer_.expected("a register");
    const Constant constant = parse_constant(lexer_);
    const std::optional<u64> bits = rule.type != nullptr ? constant.bits_as(*rule.type) : constant.bits;
    if (!bits) throw lexer_.error(token, "this is not a value of type .{}", rule.type->name);
    add({.kind = Kind::Constant, .value = negated ? u64{*bits == 0} : *bits});
  }

  /// Counts the elements in the braces that come next, by reading ahead.
  [[nodiscard]] unsigned elements_ahead() const {
    Lexer ahead = lexer_;
    unsigned count = 1;
    while (!ahead.at(Token::Kind::End) && !ahead.at("}") && !ahead.at(";")) count += ahead.take().text == "," ? 1 : 0;
    return count;
  }

  /// mov packs and unpacks: its vector has the width of its type.
  void split_for_mov(OperandRule& rule, unsigned count) const {
    if (form_.name != "mov" || rule.count != 0 || count == 1) return;
    if ((count != 2 && count != 4) || rule.type->kind != DataType::Kind::Bits || rule.type->bits < 8 * count)
      throw lexer_.error(lexer_.peek(), "{} cannot take a vector of {}", form_.spelling, count);
    rule.type = &type_named(fmt::format("b{}", rule.type->bits / count));
    rule.count = count;
  }

  void parse_value(OperandRule rule) {
    const Token first = lexer_.peek();
    const Entity* const named =
        lexer_.at(Token::Kind::Name) && (rule.count != 0 || form_.name == "mov") ? parser_.find(first.text) : nullptr;
    const unsigned count = lexer_.at("{") ? elements_ahead() : named != nullptr ? named->count : 1;
    split_for_mov(rule, count);
    if (count != std::max(rule.count, 1U))
      throw lexer_.error(first, "{} takes {} here, not {}", form_.spelling, counted(std::max(rule.count, 1U), "value"),
                         count);
    if (lexer_.accept("{")) {
      for (unsigned i = 0; i < count; ++i) {
        parse_element(rule);
        lexer_.expect(i + 1 < count ? "," : "}");
      }
    } else if (count > 1) {
      lexer_.take();
      for (unsigned i = 0; i < count; ++i) add_named(first, element(*named, i), rule);
    } else {
      parse_element(rule);
    }
    if (rule.may_have_predicate && lexer_.accept("|")) parse_element({.type = &type_named("pred"), .is_result = true});
  }

  void parse_address() {
    // An array's element may be named with no brackets round it.
    const bool bracketed = !lexer_.at(Token::Kind::Name);
    if (bracketed) lexer_.expect("[");
    const Token token = lexer_.peek();
    Operand operand{.kind = Kind::Constant};
    if (lexer_.at(Token::Kind::Name)) {
      operand = resolve(lexer_.take()).operand;
      const bool in_register = operand.is(Kind::Register) && !type_of(operand).is_float() &&
                               (type_of(operand).bits == 32 || type_of(operand).bits == 64);
      if (!bracketed && (in_register || !lexer_.at("[")))
        throw lexer_.error(token, "an address goes in square brackets");
      if (!in_register && !operand.is(Kind::Variable))
        throw lexer_.error(token, "an address is a variable, or an integer register of 32 or 64 bits");
      operand.value = parse_offset(operand);
      check_space(token, operand);
    } else {
      operand.value = parse_integer(lexer_);
    }
    if (bracketed) lexer_.expect("]");
    lexer_.accept(".unified");
    operand.is_address = true;
    add(operand);
  }

  void check_space(const Token& token, const Operand& address) const {
    if (!address.is(Kind::Variable) || form_.name == "cp") return;
    const StateSpace own = parser_.module.variables[address.index].space;
    for (const std::string_view qualifier : form_.qualifiers) {
      if (space_named(qualifier) != StateSpace::Generic && space_named(qualifier) != own)
        throw lexer_.error(token, "'{}' is not in the .{} state space", token.text, qualifier);
    }
  }

  void parse_label() {
    const Token name = lexer_.expect(Token::Kind::Name, "a label");
    if (form_.name == "bra") {
      parser_.use_label({name, false, parser_.function->instructions.size(), instruction_.operands.size()});
      return add({.kind = Kind::Label});
    }
    const Operand list = parser_.lookup(name).operand;
    if (!list.is(Kind::LabelList)) throw lexer_.error(name, "'{}' is no list of .branchtargets", name.text);
    add(list);
  }

  /// A constant takes its type from `declared`, where that is known.
  void parse_call_list(const std::vector<Operand>& declared, const Function* callee) {
    for (bool more = !lexer_.at(")"); more; more = lexer_.accept(",")) {
      const Token token = lexer_.peek();
      if (!lexer_.at(Token::Kind::Name)) {
        const size_t index = instruction_.at(position_).size();
        OperandRule rule{.is_result = position_ == kCallResults};
        if (index < declared.size()) {
          rule.type = declared[index].is(Kind::Register) ? callee->registers[declared[index].index]
                                                         : parser_.module.variables[declared[index].index].type;
        }
        parse_element(rule);
        continue;
      }
      const Entity entity = resolve(lexer_.take());
      const Operand& first = entity.operand;
      if (!first.is(Kind::Register) &&
          (!first.is(Kind::Variable) || parser_.module.variables[first.index].space != StateSpace::Parameter))
        throw lexer_.error(token, "a call passes registers, constants and .param variables");
      for (unsigned i = 0; i < entity.count; ++i) {
        add(element(entity, i));
        instruction_.operands.back().is_result = position_ == kCallResults;
      }
    }
    lexer_.expect(")");
  }

  void parse_call() {
    position_ = kCallResults;
    if (lexer_.accept("(")) {
      parse_call_list({}, nullptr);
      lexer_.expect(",");
    }
    position_ = kCallee;
    const Token name = lexer_.expect(Token::Kind::Name, "a function");
    const Operand target = resolve(name).operand;
    const Function* const callee = target.is(Kind::Function) ? &parser_.module.functions[target.index] : nullptr;
    if (callee != nullptr ? callee->is_kernel : !target.is(Kind::Register) || type_of(target).bits != 64)
      throw lexer_.error(name, "'{}' is neither a .func nor a 64-bit register", name.text);
    add(target);
    position_ = kCallArguments;
    bool more = lexer_.accept(",");
    if (more && lexer_.accept("(")) {
      parse_call_list(callee != nullptr ? callee->parameters : std::vector<Operand>{}, callee);
      more = lexer_.accept(",");
    }
    if (more || callee == nullptr) parser_.lookup(lexer_.expect(Token::Kind::Name, "a prototype or a list of targets"));
    if (callee != nullptr) check_call(name, *callee);
  }

  void check_call(const Token& name, const Function& callee) const {
    const size_t given = instruction_.at(kCallArguments).size();
    const size_t wanted = callee.parameters.size();
    const bool open_ended = wanted != 0 && callee.parameters.back().is(Kind::Variable) &&
                            parser_.module.variables[callee.parameters.back().index].size == 0;
    if (given != wanted && (!open_ended || given + 1 != wanted))
      throw lexer_.error(name, "'{}' takes {}, not {}", name.text, counted(wanted, "argument"), given);
    if (instruction_.at(kCallResults).size() != callee.results.size())
      throw lexer_.error(name, "'{}' gives {}", name.text, counted(callee.results.size(), "result"));
  }

  Parser& parser_;
  Lexer& lexer_;
  Instruction& instruction_;
  const Form& form_;
  u8 position_ = 0;
};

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
  if (form.name == "setp" || form.name == "set") {
    require((form.pick({"and", "or", "xor"}) < 3) != instruction.at(3).empty(),
            "takes a predicate as its last operand just if it has .and, .or or .xor");
  } else if (form.name == "mov") {
    require(form.vector_size() > 1 || instruction.at(0).size() == 1 || instruction.at(1).size() == 1,
            "has a vector on one side at most");
  } else if (form.name == "ld" || form.name == "ldu" || form.name == "st") {
    require(form.vector_size() * form.types[0]->bits <= 128, "moves more than 128 bits, which needs sm_100");
  } else if (form.name == "cp" && form.has("global")) {
    const u64 size = instruction.at(2)[0].value;
    require(size == 16 || (form.has("ca") && (size == 4 || size == 8)), "copies 16 bytes, or with .ca 4 or 8");
  } else if (form.has("red")) {
    require(is_predicate(instruction.operands.back()), "takes a predicate as its last operand");
  } else if (form.name == "mbarrier" && form.pick({"arrive", "arrive_drop"}) < 2 && !form.has("noComplete") &&
             !instruction.at(2).empty()) {
    parser.require(spelling, {90, 78});
  }
}

}  // namespace

Operand parse_guard(Parser& parser) {
  Lexer& lexer = parser.lexer;
  const bool negated = lexer.accept("!");
  const Token name = lexer.expect(Token::Kind::Name, "a predicate");
  Operand guard = parser.lookup(name).operand;
  if (!guard.is(Kind::Register) || !parser.function->registers[guard.index]->is_predicate())
    throw lexer.error(name, "'{}' is not a predicate", name.text);
  guard.negated = negated;
  return guard;
}

void parse_instruction(Parser& parser, const Token& first, const Token& spelling, const Operand& guard) {
  Lexer& lexer = parser.lexer;
  Instruction instruction{
      .form = &parser.form_of(spelling), .guard = guard, .line = first.line, .source = parser.source};
  if (instruction.form->modelled()) {
    instruction.operands.reserve(instruction.form->operands.size());
    OperandParser(parser, instruction).parse_all();
    check_operands(parser, spelling, instruction);
  } else {
    while (!lexer.at(Token::Kind::End) && !lexer.at(";")) lexer.take();
  }
  instruction.text = lexer.since(first);
  lexer.expect(";");
  parser.function->instructions.push_back(std::move(instruction));
}

}  // namespace lanewise::ptx
