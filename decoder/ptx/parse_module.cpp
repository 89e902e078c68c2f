// The module's directives, its functions and their bodies.
#include "base/text.hpp"
#include "decoder/ptx/parsing.hpp"

namespace lanewise::ptx {
namespace {

using Kind = Operand::Kind;

constexpr u64 kLargestText = u64{1} << 30;

class ModuleParser : Parser {
 public:
  using Parser::Parser;

  void parse() {
    parse_header();
    while (!lexer.at(Token::Kind::End)) {
      if (!parse_annotation()) parse_definition();
    }
  }

 private:
  void parse_header() {
    if (!lexer.accept(".version")) throw lexer.expected("'.version', which PTX starts with");
    const Token version = lexer.expect(Token::Kind::Number, "a version such as 8.0");
    const std::vector<std::string_view> parts = split(version.text, '.');
    const std::optional<u64> major = parse_unsigned(parts[0]);
    const std::optional<u64> minor = parts.size() == 2 ? parse_unsigned(parts[1]) : std::nullopt;
    if (!major || !minor || *minor > 9) throw lexer.error(version, "expected a version such as 8.0");
    if (*major > 9) throw lexer.placed(version, unsupported("PTX {} is not modelled; the latest is 9.x", version.text));
    module.target.version = static_cast<unsigned>((*major * 10) + *minor);
    lexer.expect(".target");
    do {
      const Token name = lexer.expect(Token::Kind::Name, "a target such as sm_80");
      if (name.text != "debug" && !name.text.starts_with("texmode_")) set_target(name);
    } while (lexer.accept(","));
    if (module.target.sm == 0) throw lexer.expected("a target such as sm_80");
    const Token size = lexer.peek();
    if (!lexer.accept(".address_size") || parse_count(lexer) != 64) {
      throw lexer.placed(size, unsupported("32-bit addresses are not modelled; `.address_size 64` belongs here, as the "
                                           "nvptx64 triple writes it"));
    }
  }

  void set_target(const Token& name) {
    Gate target;
    try {
      target = find_target(name.text);
    } catch (const Error& error) {
      throw lexer.placed(name, error);
    }
    module.target.sm = target.sm;
    module.target_name = name.text;
    require(name, target);
  }

  /// Directives that change no result, and may stand inside a function or outside.
  bool parse_annotation() {
    const Token first = lexer.peek();
    if (lexer.accept(".loc")) {
      source = {.file = static_cast<u32>(parse_count(lexer)), .line = static_cast<u32>(parse_count(lexer))};
      parse_count(lexer);
      if (lexer.at(",")) lexer.skip_line(first.line);
    } else if (lexer.accept(".file")) {
      std::string_view& path = module.files[static_cast<u32>(parse_count(lexer))];
      do {
        path = lexer.expect(Token::Kind::String, "a file's name").text;
        path = path.substr(1, path.size() - 2);
      } while (lexer.at(Token::Kind::String));
      while (lexer.accept(",")) parse_count(lexer, ~u64{0});
    } else if (lexer.accept(".pragma")) {
      do {
        lexer.expect(Token::Kind::String, "a string");
      } while (lexer.accept(","));
      lexer.expect(";");
    } else if (lexer.accept(".section")) {
      while (!lexer.at(Token::Kind::End) && !lexer.at("}")) lexer.take();
      lexer.expect("}");
    } else {
      return false;
    }
    return true;
  }

  void parse_definition() {
    const bool is_extern = lexer.accept(".extern");
    if (!is_extern && !lexer.accept(".visible") && !lexer.accept(".weak")) lexer.accept(".common");
    if (at_declaration(*this)) return parse_declaration(*this, is_extern);
    if (lexer.at(".entry") || lexer.at(".func")) return parse_function();
    if (!lexer.accept(".alias")) throw lexer.expected("a variable, a .func or an .entry");
    Function& alias = module.functions[parse_function_name()];
    lexer.expect(",");
    const Token name = lexer.peek();
    const u32 original = parse_function_name();
    if (alias.is_defined || !module.functions[original].is_defined)
      throw lexer.error(name, "an alias has no body, and stands for a function that has one");
    alias.alias_of = original;
    lexer.expect(";");
  }

  u32 parse_function_name() {
    const Token name = lexer.expect(Token::Kind::Name, "a function");
    const Operand& found = lookup(name).operand;
    if (!found.is(Kind::Function)) throw lexer.error(name, "'{}' is not a function", name.text);
    return found.index;
  }

  void parse_list(std::vector<Operand>& list) {
    if (!lexer.accept("(")) return;
    for (bool more = !lexer.at(")"); more; more = lexer.accept(",")) parse_parameter(*this, list);
    lexer.expect(")");
  }

  void parse_function() {
    Function parsed{.is_kernel = lexer.take().text == ".entry"};
    if (lexer.accept(".attribute")) {
      while (!lexer.at(Token::Kind::End) && lexer.take().text != ")") {
      }
      lexer.expect(")");
    }
    function = &parsed;
    open_scope();
    if (!parsed.is_kernel) parse_list(parsed.results);
    const Token name = lexer.expect(Token::Kind::Name, "the function's name");
    parsed.name = name.text;
    parse_list(parsed.parameters);
    while (lexer.at(Token::Kind::Directive)) parse_tuning();
    parsed.is_defined = lexer.at("{");
    Function& entry = declare_function(name);
    if (entry.is_defined && parsed.is_defined) throw lexer.error(name, "'{}' is already defined", name.text);
    if (!entry.is_defined) {
      parsed.address_taken = entry.address_taken;
      parsed.alias_of = parsed.is_defined ? std::nullopt : entry.alias_of;
      function = &(entry = parsed);
    }
    if (parsed.is_defined) {
      source = {};
      const Token end = parse_body();
      function->instructions.push_back(
          {.form = &form_of({.text = "ret"}), .text = end.text, .line = end.line, .source = source});
    } else if (!lexer.accept(";") && !lexer.at(Token::Kind::Directive)) {
      throw lexer.expected("'{' or ';'");
    }
    close_scope();
    function = nullptr;
  }

  Function& declare_function(const Token& name) {
    const Operand added{.kind = Kind::Function, .index = static_cast<u32>(module.functions.size())};
    const Operand found = find_or_declare_in_module(name, added);
    if (!found.is(Kind::Function)) throw lexer.error(name, "'{}' is already declared", name.text);
    return found.index == added.index ? module.functions.emplace_back() : module.functions[found.index];
  }

  std::array<u32, 3> parse_dimensions() {
    std::array<u32, 3> size{1, 1, 1};
    size_t axis = 0;
    do {
      size[axis] = static_cast<u32>(parse_count(lexer, 1 << 20));
    } while (++axis < 3 && lexer.accept(","));
    return size;
  }

  void parse_tuning() {
    if (parse_annotation() || lexer.accept(".noreturn")) return;
    const Token token = lexer.take();
    const auto is_one_of = [&](std::initializer_list<std::string_view> words) {
      return std::ranges::find(words, token.text) != words.end();
    };
    if (token.text == ".reqntid") {
      function->required_block = parse_dimensions();
    } else if (token.text == ".maxntid") {
      const auto [x, y, z] = parse_dimensions();
      function->max_block = std::min(function->max_block, u64{x} * y * z);
    } else if (is_one_of({".reqnctapercluster", ".explicitcluster", ".blocksareclusters"})) {
      require(token, {90, 78});
      if (!lexer.at(Token::Kind::Number) || parse_dimensions() != std::array<u32, 3>{1, 1, 1})
        function->needs_cluster = true;
    } else if (is_one_of({".maxnreg", ".minnctapersm", ".maxnctapersm", ".maxclusterrank", ".abi_preserve",
                          ".abi_preserve_control"})) {
      parse_count(lexer);
    } else {
      throw lexer.error(token, "'{:.60}' cannot follow a function's parameters", token.text);
    }
  }

  /// Gives the closing brace.
  Token parse_body() {
    const Lexer::Nesting nesting(lexer);
    lexer.expect("{");
    open_scope();
    while (!lexer.at("}")) {
      if (lexer.at("{")) {
        parse_body();
      } else if (at_declaration(*this)) {
        parse_declaration(*this, false);
      } else if (lexer.accept(".extern")) {
        parse_declaration(*this, true);
      } else if (!lexer.accept(";") && !parse_annotation()) {
        parse_statement();
      }
    }
    close_scope();
    return lexer.take();
  }

  void parse_statement() {
    const Token first = lexer.peek();
    const bool guarded = lexer.accept("@");
    const Operand guard = guarded ? parse_guard(*this) : Operand{};
    const Token name = lexer.expect(Token::Kind::Name, guarded ? "an instruction" : "an instruction, a label or '}'");
    if (guarded || !lexer.accept(":")) return parse_instruction(*this, first, name, guard);
    if (lexer.accept(".branchtargets")) return parse_branch_targets(name);
    if (lexer.accept(".callprototype") || lexer.accept(".calltargets")) {
      while (!lexer.at(Token::Kind::End) && !lexer.at(";")) lexer.take();
      lexer.expect(";");
      return declare(name, {});
    }
    declare(name, {.operand = {.kind = Kind::Label, .index = static_cast<u32>(function->instructions.size())}});
  }

  void parse_branch_targets(const Token& name) {
    const size_t index = function->label_lists.size();
    std::vector<u32>& list = function->label_lists.emplace_back();
    do {
      use_label({lexer.expect(Token::Kind::Name, "a label"), true, index, list.size()});
      list.push_back(0);
    } while (lexer.accept(","));
    lexer.expect(";");
    declare(name, {.operand = {.kind = Kind::LabelList, .index = static_cast<u32>(index)}});
  }
};

}  // namespace

Module parse_module(std::string text) {
  if (text.size() > kLargestText) throw bad_input("PTX text has at most 1 GiB");
  Module module{.text = std::make_unique<const std::string>(std::move(text))};
  ModuleParser(module).parse();
  return module;
}

bool looks_like_ptx(std::string_view text) {
  try {
    return Lexer(text.substr(0, 1 << 20)).at(".version");
  } catch (const Error&) {
    return false;
  }
}

}  // namespace lanewise::ptx
