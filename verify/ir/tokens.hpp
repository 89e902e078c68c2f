// The tokens of a text of IR, with the depth of its brackets.
#pragma once

#include <llvm/AsmParser/LLLexer.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Support/SourceMgr.h>

namespace lanewise::verify {

class Tokens {
  llvm::LLVMContext context_;
  llvm::SourceMgr sources_;
  llvm::SMDiagnostic error_;

 public:
  explicit Tokens(const std::string& text) : lexer(text, sources_, error_, context_) {
    sources_.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  }

  /// False at the end, or at what is no token.
  bool next() {
    namespace token = llvm::lltok;
    const token::Kind kind = lexer.Lex();
    if (llvm::is_contained({token::lparen, token::lbrace, token::lsquare, token::less}, kind)) ++depth;
    if (llvm::is_contained({token::rparen, token::rbrace, token::rsquare, token::greater}, kind) && depth != 0) --depth;
    return kind != token::Eof && kind != token::Error;
  }

  [[nodiscard]] const char* position() const { return lexer.getLoc().getPointer(); }
  [[nodiscard]] unsigned line() const { return sources_.FindLineNumber(lexer.getLoc()); }

  llvm::LLLexer lexer;
  /// The brackets that are open after this token.
  unsigned depth = 0;
};

}  // namespace lanewise::verify
