// Splits PTX text into tokens, and puts the place into errors.
#pragma once

#include "base/error.hpp"

namespace lanewise::ptx {

struct Token {
  /// A name keeps its dotted qualifiers, as in ld.global.f32 and %tid.x. A directive starts with a dot.
  enum class Kind : u8 { End, Name, Directive, Number, String, Symbol };

  Kind kind = Kind::End;
  std::string_view text;
  u32 line = 1;
};

class Lexer {
 public:
  explicit Lexer(std::string_view text);

  [[nodiscard]] const Token& peek() const { return next_; }
  [[nodiscard]] Token peek_second() const;
  [[nodiscard]] bool at(std::string_view text) const { return next_.text == text; }
  [[nodiscard]] bool at(Token::Kind kind) const { return next_.kind == kind; }
  /// A name other than that of the one predefined constant.
  [[nodiscard]] bool at_identifier() const { return at(Token::Kind::Name) && !at("WARP_SZ"); }
  Token take();
  /// Takes the next token if it is `text`.
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// `what` names it in the error.
  Token expect(Token::Kind kind, std::string_view what);
  /// From the start of `first` to the end of the last token taken.
  [[nodiscard]] std::string_view since(const Token& first) const { return {first.text.begin(), taken_end_}; }

  /// The error with the token's line, column and the text of its line.
  [[nodiscard]] Error placed(const Token& token, const Error& error) const;
  template <class... Args>
  [[nodiscard]] Error error(const Token& token, fmt::format_string<Args...> format, Args&&... args) const {
    return placed(token, bad_input(format, std::forward<Args>(args)...));
  }
  [[nodiscard]] Error not_modelled(const Token& token, std::string_view what) const {
    return placed(token, unsupported("{} is not modelled", what));
  }
  [[nodiscard]] Error expected(std::string_view what) const;

  /// Guards the recursive parts of the parser.
  class Nesting {
   public:
    explicit Nesting(Lexer& lexer);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --lexer_->depth_; }

   private:
    Lexer* lexer_;
  };

 private:
  void skip_space();
  void skip_line_marker(std::string_view line);
  [[nodiscard]] size_t word_end(size_t start, bool with_dots) const;
  [[nodiscard]] size_t number_end(size_t start) const;
  void advance();

  std::string_view text_;
  size_t position_ = 0;
  u32 line_ = 1;
  Token next_;
  const char* taken_end_ = nullptr;
  unsigned depth_ = 0;
};

}  // namespace lanewise::ptx
