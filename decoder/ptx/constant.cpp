#include "decoder/ptx/constant.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace lanewise::ptx {
namespace {

using Kind = Constant::Kind;

double number_of(const Constant& constant) { return std::bit_cast<double>(constant.bits); }

Constant of_double(double value) { return {Kind::Double, std::bit_cast<u64>(value)}; }

Constant of_truth(bool truth) { return {Kind::Signed, truth ? 1U : 0U}; }

template <class T>
bool read_whole(std::string_view text, T& value, auto format) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, format);
  return error == std::errc{} && end == text.end();
}

std::optional<Constant> literal(std::string_view text) {
  const int prefix = text.size() > 2 && text[0] == '0' ? text[1] | 0x20 : 0;
  u64 bits = 0;
  if (prefix == 'f' || prefix == 'd') {
    if (text.size() != (prefix == 'f' ? 10 : 18) || !read_whole(text.substr(2), bits, 16)) return std::nullopt;
    return Constant{prefix == 'f' ? Kind::Single : Kind::Double, bits};
  }
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    if (!read_whole(text, value, std::chars_format::general) || std::fpclassify(value) == FP_SUBNORMAL)
      return std::nullopt;
    return of_double(value);
  }
  const bool is_unsigned = text.ends_with('U');
  text.remove_suffix(is_unsigned ? 1 : 0);
  int base = text[0] == '0' ? 8 : 10;
  if (prefix == 'x' || prefix == 'b') {
    base = prefix == 'x' ? 16 : 2;
    text.remove_prefix(2);
  }
  if (!read_whole(text, bits, base)) return std::nullopt;
  return Constant{is_unsigned || bit(bits, 63) ? Kind::Unsigned : Kind::Signed, bits};
}

int precedence(const Token& token) {
  constexpr auto kOperators = std::to_array<std::pair<std::string_view, int>>({{"||", 1},
                                                                               {"&&", 2},
                                                                               {"|", 3},
                                                                               {"^", 4},
                                                                               {"&", 5},
                                                                               {"==", 6},
                                                                               {"!=", 6},
                                                                               {"<", 7},
                                                                               {">", 7},
                                                                               {"<=", 7},
                                                                               {">=", 7},
                                                                               {"<<", 8},
                                                                               {">>", 8},
                                                                               {"+", 9},
                                                                               {"-", 9},
                                                                               {"*", 10},
                                                                               {"/", 10},
                                                                               {"%", 10}});
  if (token.kind != Token::Kind::Symbol || token.text[0] == ',' || token.text[0] == ';') return 0;
  for (const auto& [text, level] : kOperators) {
    if (token.text == text) return level;
  }
  return 0;
}

template <class T>
std::optional<Constant> compared(std::string_view sign, T a, T b) {
  if (sign == "==" || sign == "!=") return of_truth((a == b) == (sign == "=="));
  if (sign == "<" || sign == ">") return of_truth(sign == "<" ? a < b : a > b);
  if (sign == "<=" || sign == ">=") return of_truth(sign == "<=" ? a <= b : a >= b);
  return std::nullopt;
}

std::optional<Constant> combine_floats(std::string_view sign, double a, double b) {
  if (sign == "+" || sign == "-") return of_double(sign == "+" ? a + b : a - b);
  if (sign == "/" && b == 0) return std::nullopt;
  if (sign == "*" || sign == "/") return of_double(sign == "*" ? a * b : a / b);
  return compared(sign, a, b);
}

std::optional<Constant> divided(bool remainder, Kind kind, u64 a, u64 b) {
  if (b == 0) return std::nullopt;
  if (remainder) return Constant{Kind::Unsigned, a % b};
  if (kind == Kind::Unsigned) return Constant{kind, a / b};
  return Constant{kind, b == ~u64{0} ? -a : static_cast<u64>(static_cast<i64>(a) / static_cast<i64>(b))};
}

std::optional<Constant> combine_integers(std::string_view sign, const Constant& left, const Constant& right) {
  const u64 a = left.bits;
  const u64 b = right.bits;
  const Kind kind = left.kind == Kind::Unsigned ? left.kind : right.kind;
  if (sign == "<<") return Constant{left.kind, a << (b & 63)};
  if (sign == ">>")
    return Constant{left.kind,
                    left.kind == Kind::Signed ? static_cast<u64>(static_cast<i64>(a) >> (b & 63)) : a >> (b & 63)};
  if (sign == "&&" || sign == "||") return of_truth(sign == "&&" ? a != 0 && b != 0 : (a | b) != 0);
  switch (sign[0]) {
    case '+': return Constant{kind, a + b};
    case '-': return Constant{kind, a - b};
    case '*': return Constant{kind, a * b};
    case '&': return Constant{kind, a & b};
    case '|': return Constant{kind, a | b};
    case '^': return Constant{kind, a ^ b};
    case '/':
    case '%': return divided(sign[0] == '%', kind, a, b);
    default:
      return kind == Kind::Signed ? compared(sign, static_cast<i64>(a), static_cast<i64>(b)) : compared(sign, a, b);
  }
}

bool at_single(const Lexer& lexer) {
  return lexer.peek().text.starts_with("0f") || lexer.peek().text.starts_with("0F");
}

Constant parse_literal(Lexer& lexer) {
  if (lexer.accept("WARP_SZ")) return {Kind::Signed, 32};
  const Token token = lexer.expect(Token::Kind::Number, "a number");
  if (const std::optional<Constant> value = literal(token.text)) return *value;
  throw lexer.error(token, "'{:.60}' is not a number that fits in 64 bits", token.text);
}

/// ptxas takes one in brackets, and then computes with its bits as if they were an f64's.
Constant unless_single(const Lexer& lexer, const Token& sign, const Constant& value) {
  if (value.kind == Kind::Single) throw lexer.not_modelled(sign, "arithmetic on a 0f constant, which PTX forbids,");
  return value;
}

Constant parse_unary(Lexer& lexer) {
  const Lexer::Nesting nesting(lexer);
  const Token token = lexer.peek();
  if (at_single(lexer)) throw lexer.error(token, "a 0f constant cannot be part of an expression");
  if (lexer.accept("+")) return parse_unary(lexer);
  if (lexer.accept("-")) {
    const Constant value = unless_single(lexer, token, parse_unary(lexer));
    return {value.kind, value.is_integer() ? -value.bits : value.bits ^ (u64{1} << 63)};
  }
  const auto integer = [&] {
    const Constant value = parse_unary(lexer);
    if (!value.is_integer()) throw lexer.error(token, "this works only on an integer");
    return value.bits;
  };
  if (lexer.accept("!")) return of_truth(integer() == 0);
  if (lexer.accept("~")) return {Kind::Unsigned, ~integer()};
  if (!lexer.accept("(")) return parse_literal(lexer);
  if (lexer.at(".s64") || lexer.at(".u64")) {
    const Kind kind = lexer.take().text == ".s64" ? Kind::Signed : Kind::Unsigned;
    lexer.expect(")");
    return {kind, integer()};
  }
  const Constant value = parse_constant(lexer);
  lexer.expect(")");
  return value;
}

Constant parse_binary(Lexer& lexer, int above) {
  Constant left = parse_unary(lexer);
  while (precedence(lexer.peek()) > above) {
    const Token sign = lexer.take();
    unless_single(lexer, sign, left);
    const Constant right = unless_single(lexer, sign, parse_binary(lexer, precedence(sign)));
    if (left.is_integer() != right.is_integer()) throw lexer.error(sign, "this mixes an integer with a float");
    const std::optional<Constant> result = left.is_integer()
                                               ? combine_integers(sign.text, left, right)
                                               : combine_floats(sign.text, number_of(left), number_of(right));
    if (!result)
      throw lexer.error(sign, "{}",
                        left.is_integer() || sign.text == "/" ? "this divides by zero" : "this works only on integers");
    left = *result;
  }
  return left;
}

}  // namespace

std::optional<u64> Constant::bits_as(const DataType& type) const {
  if (is_integer()) {
    if (type.is_float()) return std::nullopt;
    return type.is_predicate() ? of_truth(bits != 0).bits : bits & low_bits(type.bits);
  }
  const unsigned own_bits = kind == Kind::Single ? 32 : 64;
  if (type.kind == DataType::Kind::Bits) return type.bits == own_bits ? std::optional(bits) : std::nullopt;
  if (type.type != Type::F32 && type.type != Type::F64) return std::nullopt;
  // ptxas does not widen a 0f constant: its bits become the low half of the f64.
  return type.bits >= own_bits ? bits : std::bit_cast<u32>(static_cast<float>(number_of(*this)));
}

std::optional<u64> Constant::initial_bits_as(const DataType& type) const {
  if (is_integer() || type.kind != DataType::Kind::Bits) return bits_as(type);
  return type.bits == 32 ? bits_as(type_named("f32")) : bits & low_bits(type.bits);
}

Constant parse_constant(Lexer& lexer) {
  if (at_single(lexer)) return parse_literal(lexer);
  const Constant condition = parse_binary(lexer, 0);
  const Token mark = lexer.peek();
  if (!lexer.accept("?")) return condition;
  const Lexer::Nesting nesting(lexer);
  const Constant first = parse_constant(lexer);
  lexer.expect(":");
  const Constant second = parse_constant(lexer);
  if (!condition.is_integer() || !first.is_integer() || !second.is_integer())
    throw lexer.error(mark, "this works only on integers");
  // Against the manual, ptxas leaves a signed result signed when the other is unsigned.
  return condition.bits != 0 ? first : second;
}

u64 parse_integer(Lexer& lexer) {
  const Token first = lexer.peek();
  const Constant value = parse_constant(lexer);
  if (!value.is_integer()) throw lexer.error(first, "expected an integer");
  return value.bits;
}

u64 parse_count(Lexer& lexer, u64 limit) {
  const Token token = lexer.peek();
  const Constant value = parse_literal(lexer);
  if (!value.is_integer() || value.bits > limit) throw lexer.error(token, "expected a whole number up to {}", limit);
  return value.bits;
}

u64 parse_offset(Lexer& lexer) {
  if (lexer.at("-")) throw lexer.error(lexer.peek(), "a negative offset is written with '+-'");
  return lexer.accept("+") ? parse_integer(lexer) : 0;
}

}  // namespace lanewise::ptx
