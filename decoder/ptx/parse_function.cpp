// Kernels and functions: their parameters, their directives and the statements of their bodies.
#include "decoder/ptx/parsing.hpp"

namespace lanewise::ptx {
namespace {

using Kind = Operand::Kind;
using Passing = Variable::Passing;

class FunctionParser {
 public:
  explicit FunctionParser(Parser& parser) : parser_(parser), lexer_(parser.lexer), module_(parser.module) {}

  void parse(Linkage linkage) {
    Function parsed{.line = lexer_.peek().line, .is_kernel = lexer_.take().text == ".entry"};
    if (lexer_.accept(".attribute")) parse_attributes(parser_);
    Function* const enclosing = std::exchange(parser_.function, &parsed);
    parser_.open_scope();
    Parser::Declaration declaration{.linkage = linkage};
    Prototype& signature = declaration.signature;
    if (!parsed.is_kernel) signature.results = parse_list(Passing::Result, &parsed.results);
    const Token name = lexer_.expect(Token::Kind::Name, "the function's name");
    parsed.name = name.text;
    signature.parameters = parse_list(Passing::Input, &parsed.parameters);
    if (parsed.is_kernel) check_parameter_bytes(name, signature);
    if (parsed.is_kernel) {
      parse_kernel_directives(parsed);
    } else {
      parse_function_directives(signature);
    }
    parsed.is_defined = lexer_.at("{");
    Function& entry = declare(name, parsed, declaration);
    if (parsed.is_defined) {
      parsed.index = entry.index;
      parsed.address_taken = entry.address_taken;
      parser_.function = &(entry = std::move(parsed));
      parser_.source = {};
      const Token end = parse_block();
      entry.instructions.push_back(
          {.form = &parser_.form_of(end, "ret"), .text = end.text, .line = end.line, .source = parser_.source});
    } else if (!lexer_.accept(";") && !lexer_.at(Token::Kind::Directive)) {
      throw lexer_.expected("'{' or ';'");
    }
    parser_.close_scope();
    parser_.function = enclosing;
  }

 private:
  std::vector<Formal> parse_list(Passing passing, std::vector<Operand>* operands) {
    std::vector<Formal> list;
    const Token first = lexer_.peek();
    if (!lexer_.accept("(")) return list;
    for (bool more = !lexer_.at(")"); more; more = lexer_.accept(","))
      list.push_back(parse_parameter(parser_, passing, operands));
    lexer_.expect(")");
    if (passing == Passing::Result && list.size() > 1 && !std::ranges::all_of(list, &Formal::is_register))
      throw lexer_.error(first, "a function with several results gives them all in registers");
    return list;
  }

  void check_parameter_bytes(const Token& name, const Prototype& signature) const {
    const bool allows_more = parser_.target().version >= 81 && parser_.target().sm >= 70;
    const u64 limit = allows_more ? 32'764 : 4352;
    u64 bytes = 0;
    for (const Formal& formal : signature.parameters) {
      bytes = round_up(bytes, formal.alignment) + formal.bytes;
      if (bytes > limit) {
        throw lexer_.error(name, "'{}' has over {} bytes of parameters, which is the limit{}", name.text, limit,
                           allows_more ? "" : " before PTX 8.1 and sm_70");
      }
    }
  }

  /// Gives the module's entry for it, which may come from an earlier declaration.
  Function& declare(const Token& name, const Function& parsed, const Parser::Declaration& declaration) {
    if (parsed.is_defined && declaration.linkage == Linkage::Extern)
      throw lexer_.error(name, "an .extern function has no body");
    const Operand added{.kind = Kind::Function, .index = static_cast<u32>(module_.functions.size())};
    const Operand found = parser_.find_or_declare_in_module(name, added);
    if (!found.is(Kind::Function)) throw lexer_.error(name, "'{}' is already declared", name.text);
    if (found.index == added.index) {
      parser_.declarations.push_back(declaration);
      module_.functions.emplace_back(parsed).index = added.index;
      return module_.functions.back();
    }
    Function& entry = module_.functions[found.index];
    if (entry.is_defined || entry.alias_of) throw lexer_.error(name, "'{}' is already defined", name.text);
    const Parser::Declaration& earlier = parser_.declarations[found.index];
    if (entry.is_kernel != parsed.is_kernel || earlier.linkage != declaration.linkage ||
        earlier.signature != declaration.signature)
      throw lexer_.error(name, "'{}' is declared otherwise on line {}", name.text, entry.line);
    return entry;
  }

  u32 parse_positive() {
    const Token token = lexer_.peek();
    const u64 count = parse_count(lexer_, 1 << 20);
    if (count == 0) throw lexer_.error(token, "this must be at least 1");
    return static_cast<u32>(count);
  }

  std::array<u32, 3> parse_dimensions() {
    std::array<u32, 3> size{1, 1, 1};
    size_t axis = 0;
    do {
      size[axis] = parse_positive();
    } while (++axis < 3 && lexer_.accept(","));
    return size;
  }

  void parse_kernel_directives(Function& kernel) {
    // A size is either required or bounded.
    std::string_view block_rule;
    std::string_view cluster_rule;
    const auto choose = [&](std::string_view& rule, const Token& token) {
      if (!rule.empty() && rule != token.text) throw lexer_.error(token, "{} cannot go with {}", token.text, rule);
      rule = token.text;
    };
    while (lexer_.at(Token::Kind::Directive)) {
      if (parse_setting(parser_)) continue;
      const Token token = lexer_.take();
      if (token.text.find("cluster") != std::string_view::npos) parser_.require(token, {90, 78});
      if (token.text == ".reqntid") {
        choose(block_rule, token);
        kernel.required_block = parse_dimensions();
      } else if (token.text == ".maxntid") {
        choose(block_rule, token);
        const auto [x, y, z] = parse_dimensions();
        kernel.max_block = std::min(Function().max_block, u64{x} * y * z);
      } else if (token.text == ".reqnctapercluster") {
        choose(cluster_rule, token);
        if (parse_dimensions() != std::array<u32, 3>{1, 1, 1}) kernel.needs_cluster = true;
      } else if (token.text == ".maxclusterrank") {
        choose(cluster_rule, token);
        parse_count(lexer_);
      } else if (token.text == ".explicitcluster" || token.text == ".blocksareclusters") {
        kernel.needs_cluster = true;
      } else if (token.text == ".maxnreg" || token.text == ".minnctapersm") {
        parse_positive();
      } else {
        throw lexer_.error(token, "'{:.60}' cannot follow a kernel's parameters", token.text);
      }
    }
  }

  void parse_function_directives(const Prototype& signature) {
    for (Token token = lexer_.peek();; token = lexer_.peek()) {
      if (lexer_.accept(".noreturn")) {
        parser_.require(token, {30, 64});
        if (!signature.results.empty()) throw lexer_.error(token, "a function with a result cannot be .noreturn");
      } else if (lexer_.accept(".abi_preserve") || lexer_.accept(".abi_preserve_control")) {
        parser_.require(token, {80, 90});
        parse_count(lexer_);
      } else {
        return;
      }
    }
  }

  /// Gives the closing brace. A function's outermost block shares the scope of its parameters.
  Token parse_block() {
    const Lexer::Nesting nesting(lexer_);
    lexer_.expect("{");
    while (!lexer_.at("}")) {
      if (lexer_.at("{")) {
        parser_.open_scope();
        parse_block();
        parser_.close_scope();
      } else if (at_declaration(parser_)) {
        parse_declaration(parser_, Linkage::Static);
      } else if (lexer_.accept(".extern")) {
        if (!lexer_.at(".func"))
          throw lexer_.error(lexer_.peek(), "an .extern variable is declared outside all functions");
        parse(Linkage::Extern);
      } else if (lexer_.accept(".loc")) {
        parse_location();
      } else if (!parse_setting(parser_)) {
        parse_statement();
      }
    }
    return lexer_.take();
  }

  SourceLine parse_source_line() {
    const SourceLine place{.file = static_cast<u32>(parse_count(lexer_)),
                           .line = static_cast<u32>(parse_count(lexer_))};
    parse_count(lexer_);
    return place;
  }

  void parse_location() {
    parser_.source = parse_source_line();
    if (!lexer_.accept(",")) return;
    lexer_.expect("function_name");
    if (!lexer_.accept(".debug_str")) lexer_.expect(Token::Kind::Name, "a label");
    parse_offset(lexer_);
    lexer_.expect(",");
    lexer_.expect("inlined_at");
    parse_source_line();
  }

  void parse_statement() {
    const Token first = lexer_.peek();
    const bool guarded = lexer_.accept("@");
    const Operand guard = guarded ? parse_guard(parser_) : Operand{};
    const Token name = lexer_.expect(Token::Kind::Name, guarded ? "an instruction" : "an instruction, a label or '}'");
    if (guarded || !lexer_.accept(":")) return parse_instruction(parser_, first, name, guard);
    Operand label{.kind = Kind::Label, .index = static_cast<u32>(parser_.function->instructions.size())};
    if (lexer_.accept(".branchtargets")) {
      label = parse_branch_targets();
    } else if (lexer_.at(".callprototype") || lexer_.at(".calltargets")) {
      label = {.kind = Kind::Prototype, .index = static_cast<u32>(parser_.prototypes.size())};
      parser_.prototypes.push_back(lexer_.take().text == ".calltargets" ? parse_call_targets() : parse_prototype());
    }
    if (!label.is(Kind::Label)) lexer_.expect(";");
    parser_.declare(name, {label});
  }

  Operand parse_branch_targets() {
    const size_t index = parser_.function->label_lists.size();
    std::vector<u32>& list = parser_.function->label_lists.emplace_back();
    const auto add = [&](const Token& name, std::optional<u64> number) {
      parser_.use_label({name, true, index, list.size(), number});
      list.push_back(0);
    };
    do {
      const Token name = lexer_.expect(Token::Kind::Name, "a label");
      if (!lexer_.accept("<")) {
        add(name, std::nullopt);
        continue;
      }
      const u32 count = parse_positive();
      parser_.count_listed_labels(name, count);
      for (u32 number = 0; number < count; ++number) add(name, number);
      lexer_.expect(">");
    } while (lexer_.accept(","));
    return {.kind = Kind::LabelList, .index = static_cast<u32>(index)};
  }

  Prototype parse_prototype() {
    Prototype signature{.results = parse_list(Passing::Result, nullptr)};
    lexer_.expect("_");
    signature.parameters = parse_list(Passing::Input, nullptr);
    parse_function_directives(signature);
    return signature;
  }

  Prototype parse_call_targets() {
    const Prototype& signature = parser_.declarations[parse_function_name(parser_)].signature;
    while (lexer_.accept(",")) {
      const Token name = lexer_.peek();
      const Prototype& other = parser_.declarations[parse_function_name(parser_)].signature;
      if (other.parameters.size() != signature.parameters.size() || other.results.size() != signature.results.size())
        throw lexer_.error(name, "'{}' has other parameters than the first function of the list", name.text);
    }
    return signature;
  }

  Parser& parser_;
  Lexer& lexer_;
  Module& module_;
};

}  // namespace

void parse_function(Parser& parser, Linkage linkage) { FunctionParser(parser).parse(linkage); }

u32 parse_function_name(Parser& parser) {
  const Token name = parser.lexer.expect(Token::Kind::Name, "a function");
  const Operand& found = parser.lookup(name).operand;
  if (!found.is(Kind::Function) || parser.module.functions[found.index].is_kernel)
    throw parser.lexer.error(name, "'{}' is not a .func", name.text);
  return found.index;
}

}  // namespace lanewise::ptx
