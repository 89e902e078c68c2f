// The module's own directives.
#include "base/text.hpp"
#include "decoder/ptx/parsing.hpp"

namespace lanewise::ptx {
namespace {

constexpr u64 kLargestText = u64{1} << 30;

unsigned parse_version(Lexer& lexer) {
  constexpr std::array<unsigned, 10> kLastMinor{0, 5, 3, 2, 3, 1, 5, 8, 8, 9};
  if (!lexer.accept(".version")) throw lexer.expected("'.version', which PTX starts with");
  const Token version = lexer.expect(Token::Kind::Number, "a version such as 8.0");
  const std::vector<std::string_view> parts = split(version.text, '.');
  const std::optional<u64> major = parse_unsigned(parts[0]);
  const std::optional<u64> minor = parts.size() == 2 ? parse_unsigned(parts[1]) : std::nullopt;
  if (!major || !minor) throw lexer.error(version, "expected a version such as 8.0");
  if (*major >= kLastMinor.size())
    throw lexer.placed(version, unsupported("PTX {} is not modelled; the latest is 9.x", version.text));
  if (*minor > kLastMinor[*major]) throw lexer.error(version, "there is no PTX {}", version.text);
  return static_cast<unsigned>((*major * 10) + *minor);
}

void parse_header(Parser& parser) {
  Lexer& lexer = parser.lexer;
  parser.module.target.version = parse_version(lexer);
  if (!lexer.at(".target")) throw lexer.expected("'.target'");
  while (lexer.at(".target")) parse_setting(parser);
  const Token size = lexer.peek();
  const u64 bits = lexer.accept(".address_size") ? parse_count(lexer) : 32;
  if (bits == 32) {
    throw lexer.placed(size, unsupported("32-bit addresses are not modelled; `.address_size 64` belongs here, as the "
                                         "nvptx64 triple writes it"));
  }
  if (bits != 64) throw lexer.error(size, "addresses have 32 or 64 bits");
}

void parse_file(Parser& parser) {
  Lexer& lexer = parser.lexer;
  const Token number = lexer.peek();
  const auto [entry, is_new] = parser.module.files.try_emplace(static_cast<u32>(parse_count(lexer)));
  if (!is_new) throw lexer.error(number, "there is already a file {}", number.text);
  // llc may put the directory first.
  do {
    const std::string_view quoted = lexer.expect(Token::Kind::String, "a file's name").text;
    entry->second = quoted.substr(1, quoted.size() - 2);
  } while (lexer.at(Token::Kind::String));
  // Its time and its size.
  for (int field = 0; field < 2 && lexer.accept(","); ++field) parse_count(lexer, ~u64{0});
}

void parse_alias(Parser& parser, const Token& directive) {
  Lexer& lexer = parser.lexer;
  parser.require(directive, {30, 63});
  const Token name = lexer.peek();
  const u32 index = parse_function_name(parser);
  lexer.expect(",");
  const u32 original = parse_function_name(parser);
  Function& alias = parser.module.functions[index];
  if (alias.is_defined || alias.alias_of) throw lexer.error(name, "'{}' is already defined", name.text);
  const Parser::Declaration& declaration = parser.declarations[original];
  if (declaration.linkage == Linkage::Weak || declaration.signature != parser.declarations[index].signature)
    throw lexer.error(name, "an alias stands for a function that has the same parameters and is not .weak");
  alias.alias_of = original;
  lexer.expect(";");
}

Linkage parse_linkage(Lexer& lexer) {
  if (lexer.accept(".extern")) return Linkage::Extern;
  if (lexer.accept(".visible")) return Linkage::Visible;
  if (lexer.accept(".weak")) return Linkage::Weak;
  return lexer.accept(".common") ? Linkage::Common : Linkage::Static;
}

void parse_definition(Parser& parser) {
  Lexer& lexer = parser.lexer;
  const Token first = lexer.peek();
  if (lexer.accept(".file")) return parse_file(parser);
  if (lexer.accept(".alias")) return parse_alias(parser, first);
  if (lexer.accept(".section")) {
    // Debug information changes no result.
    while (!lexer.at(Token::Kind::End) && !lexer.at("}")) lexer.take();
    return lexer.expect("}");
  }
  const Linkage linkage = parse_linkage(lexer);
  if (at_declaration(parser)) return parse_declaration(parser, linkage);
  if (linkage == Linkage::Common || (!lexer.at(".entry") && !lexer.at(".func")))
    throw lexer.expected(linkage == Linkage::Common ? "a variable" : "a variable, a .func or an .entry");
  parse_function(parser, linkage);
}

}  // namespace

bool parse_setting(Parser& parser) {
  Lexer& lexer = parser.lexer;
  if (lexer.accept(".pragma")) {
    do {
      lexer.expect(Token::Kind::String, "a string");
    } while (lexer.accept(","));
    lexer.expect(";");
    return true;
  }
  if (!lexer.accept(".target")) return false;
  do {
    const bool takes_options = parser.target().sm != 0;
    if (!takes_options ||
        (!lexer.accept("debug") && !lexer.accept("texmode_unified") && !lexer.accept("texmode_independent")))
      parser.set_target(lexer.expect(Token::Kind::Name, "a target such as sm_80"));
  } while (lexer.accept(","));
  return true;
}

Module parse_module(std::string text) {
  if (text.size() > kLargestText) throw bad_input("PTX text has at most 1 GiB");
  Module module{.text = std::make_unique<const std::string>(std::move(text))};
  Parser parser(module);
  parse_header(parser);
  while (!parser.lexer.at(Token::Kind::End)) {
    if (!parse_setting(parser)) parse_definition(parser);
  }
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
