#include "decoder/ptx/lexer.hpp"

#include <algorithm>
#include <array>

namespace lanewise::ptx {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_word_letter(char letter) {
  return is_digit(letter) || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || letter == '_' || letter == '$';
}

}  // namespace

Lexer::Lexer(std::string_view text) : text_(text.substr(0, text.find_last_not_of('\0') + 1)) {
  if (text_.starts_with("\xef\xbb\xbf")) text_.remove_prefix(3);
  advance();
}

void Lexer::skip_space() {
  while (position_ < text_.size()) {
    const std::string_view rest = text_.substr(position_);
    if (rest[0] == ' ' || (rest[0] >= '\t' && rest[0] <= '\r')) {
      line_ += rest[0] == '\n' ? 1 : 0;
      ++position_;
    } else if (rest.starts_with("//")) {
      position_ += std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*")) {
      const size_t end = rest.find("*/", 2);
      if (end == kNowhere) throw error({.text = rest.substr(0, 2), .line = line_}, "this comment never ends");
      line_ += static_cast<u32>(std::ranges::count(rest.substr(0, end), '\n'));
      position_ += end + 2;
    } else if (rest[0] == '#') {
      skip_line_marker(rest.substr(0, rest.find('\n')));
    } else {
      return;
    }
  }
}

// Messages keep to the lines of the text that was read, so a marker changes nothing.
void Lexer::skip_line_marker(std::string_view line) {
  std::string_view rest = line.substr(1);
  const auto skip = [&](std::string_view letters) {
    const size_t count = std::min(rest.find_first_not_of(letters), rest.size());
    rest.remove_prefix(count);
    return count != 0;
  };
  skip(" \t");
  if (rest.starts_with("line")) rest.remove_prefix(4);
  skip(" \t");
  const bool names_file = skip("0123456789") && skip(" \t") && rest.starts_with('"') && rest.rfind('"') != 0;
  if (names_file) rest.remove_prefix(rest.rfind('"') + 1);
  skip(" \t\r0123456789");
  if (!names_file || !rest.empty()) {
    throw error({.text = line, .line = line_},
                "only a marker such as #line 1 \"k.cu\" can start with '#'; run the C preprocessor first");
  }
  position_ += line.size();
}

size_t Lexer::word_end(size_t start, bool with_dots) const {
  size_t end = start + 1;
  while (end < text_.size()) {
    if (is_word_letter(text_[end]) || (with_dots && text_[end] == '.')) {
      ++end;
    } else if (text_.substr(end).starts_with("::")) {
      end += 2;
    } else {
      break;
    }
  }
  return end;
}

size_t Lexer::number_end(size_t start) const {
  const size_t end = word_end(start, true);
  const std::string_view number = text_.substr(start, end - start);
  const bool in_exponent =
      number.find_first_not_of("0123456789.") == number.size() - 1 && (number.back() | 0x20) == 'e';
  return in_exponent && end < text_.size() && (text_[end] == '+' || text_[end] == '-') ? word_end(end, false) : end;
}

void Lexer::advance() {
  skip_space();
  const std::string_view rest = text_.substr(position_);
  const auto token = [&](Token::Kind kind, size_t end) {
    next_ = {kind, rest.substr(0, end - position_), line_};
    position_ = end;
  };
  if (rest.empty()) return token(Token::Kind::End, position_);
  const char second = rest.size() > 1 ? rest[1] : ' ';
  if (is_digit(rest[0]) || (rest[0] == '.' && is_digit(second)))
    return token(Token::Kind::Number, number_end(position_));
  if (is_word_letter(rest[0]) || (rest[0] == '%' && is_word_letter(second)))
    return token(Token::Kind::Name, word_end(position_, true));
  if (rest[0] == '.' && is_word_letter(second)) return token(Token::Kind::Directive, word_end(position_, false));
  if (rest[0] == '"') {
    const size_t end = rest.find_first_of("\"\n", 1);
    if (end == kNowhere || rest[end] != '"')
      throw error({.text = rest.substr(0, 1), .line = line_}, "this string never ends");
    return token(Token::Kind::String, position_ + end + 1);
  }
  constexpr std::array<std::string_view, 8> kPairs{"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
  token(Token::Kind::Symbol, position_ + (std::ranges::find(kPairs, rest.substr(0, 2)) != kPairs.end() ? 2 : 1));
}

Token Lexer::take() {
  const Token token = next_;
  taken_end_ = token.text.end();
  advance();
  return token;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) throw expected(fmt::format("'{}'", text));
}

Token Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) throw expected(what);
  return take();
}

Token Lexer::peek_second() const {
  Lexer ahead = *this;
  ahead.advance();
  return ahead.next_;
}

Error Lexer::expected(std::string_view what) const {
  if (at(Token::Kind::End)) return error(next_, "expected {}, but the text ends", what);
  const auto first = static_cast<u8>(next_.text[0]);
  if (first < ' ' || first > '~')
    return error(next_, "expected {}, not the byte {:#04x}; PTX is ASCII text", what, first);
  return error(next_, "expected {}, not '{:.60}'", what, next_.text);
}

Error Lexer::placed(const Token& token, const Error& error) const {
  constexpr size_t kContext = 100;
  const auto offset = static_cast<size_t>(token.text.begin() - text_.begin());
  const size_t start = offset == 0 ? 0 : text_.rfind('\n', offset - 1) + 1;
  const size_t end = std::min({text_.find_first_of("\r\n", offset), text_.size(), offset + kContext});
  const size_t first = offset - std::min(offset - start, kContext);
  std::string shown(text_.substr(first, end - first));
  std::ranges::replace_if(shown, [](char letter) { return static_cast<u8>(letter) < ' '; }, ' ');
  return {error.status(), fmt::format("line {}, column {}: {}\n  {}\n  {:>{}}", token.line, offset - start + 1,
                                      error.what(), shown, '^', offset - first + 1)};
}

Lexer::Nesting::Nesting(Lexer& lexer) : lexer_(&lexer) {
  constexpr unsigned kDeepest = 256;
  if (lexer.depth_ == kDeepest) throw lexer.error(lexer.peek(), "this is nested more than {} deep", kDeepest);
  ++lexer.depth_;
}

}  // namespace lanewise::ptx
