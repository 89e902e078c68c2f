#include "verify/ir/source.hpp"

#include <llvm/AsmParser/LLLexer.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Support/SourceMgr.h>

#include "base/text.hpp"
#include "verify/ir/modules.hpp"
#include "verify/ir/translator.hpp"

namespace lanewise::verify {
namespace {

std::string extract_bitcode(const llvm::Module& module, const Needed& needed) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::WriteBitcodeToFile(*copy_of(module, needed), stream);
  return bytes;
}

/// Drops the other functions, or their bodies if something still names them. Of a definition's outer braces, the body's
/// are the first after its parameters.
std::string extract_text(const std::string& text, const llvm::Module& module, const Needed& needed) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
  llvm::SMDiagnostic error;
  llvm::LLLexer lexer(text, sources, error, module.getContext());
  const auto next = [&] {
    const llvm::lltok::Kind token = lexer.Lex();
    if (token == llvm::lltok::Error)
      throw bad_input("cannot take functions out of the file: {}", error.getMessage().str());
    return token;
  };
  const auto skip_to = [&](llvm::lltok::Kind open, llvm::lltok::Kind close) {
    while (lexer.getKind() != open && next() != llvm::lltok::Eof) {
    }
    const char* const start = lexer.getLoc().getPointer();
    for (int depth = 1; depth != 0 && next() != llvm::lltok::Eof;)
      depth += lexer.getKind() == open ? 1 : lexer.getKind() == close ? -1 : 0;
    return std::pair{start, lexer.getLoc().getPointer()};
  };
  std::string result;
  const char* copied = text.data();
  while (next() != llvm::lltok::Eof) {
    if (lexer.getKind() != llvm::lltok::kw_define) continue;
    const char* const start = lexer.getLoc().getPointer();
    while (next() != llvm::lltok::GlobalVar && lexer.getKind() != llvm::lltok::GlobalID &&
           lexer.getKind() != llvm::lltok::Eof) {
    }
    const llvm::Function* const function =
        lexer.getKind() == llvm::lltok::GlobalVar ? module.getFunction(lexer.getStrVal()) : nullptr;
    skip_to(llvm::lltok::lparen, llvm::lltok::rparen);
    const auto [open, close] = skip_to(llvm::lltok::lbrace, llvm::lltok::rbrace);
    if (function == nullptr || needed.contains(function)) continue;
    const bool is_named_elsewhere =
        function->isUsedByMetadata() || !llvm::all_of(function->users(), llvm::IsaPred<llvm::Instruction>);
    result.append(copied, is_named_elsewhere ? open : start).append(is_named_elsewhere ? "{ unreachable }" : "");
    copied = close + 1;
  }
  return result.append(copied, text.data() + text.size());
}

}  // namespace

Source::Source(std::string name, std::shared_ptr<const std::string> bytes, const std::string& triple)
    : name_(std::move(name)), bytes_(std::move(bytes)), context_(std::make_unique<llvm::LLVMContext>()) {
  module_ = parse_module(*bytes_, name_, triple, *context_);
}

Source::~Source() = default;

std::string Source::triple() const { return module_->getTargetTriple().str(); }

std::string Source::processor() const {
  const std::scoped_lock lock(mutex_);
  for (const llvm::Function& function : *module_) {
    if (function.hasFnAttribute("target-cpu")) return function.getFnAttribute("target-cpu").getValueAsString().str();
  }
  return "";
}

std::vector<std::string> Source::functions() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names;
  for (const llvm::Function& function : *module_) {
    if (!function.isDeclarationForLinker() && function.hasName()) names.push_back(function.getName().str());
  }
  return names;
}

std::string Source::extract(std::span<const std::string> functions) const {
  const std::scoped_lock lock(mutex_);
  std::vector<const llvm::Value*> roots;
  for (const std::string& function : functions) roots.push_back(module_->getFunction(function));
  const Needed needed = needed_by(std::move(roots));
  return llvm::isBitcode(bytes_of(*bytes_).data(), bytes_of(*bytes_).data() + bytes_->size())
             ? extract_bitcode(*module_, needed)
             : extract_text(*bytes_, *module_, needed);
}

std::unique_ptr<Subject> Source::translate(const std::string& function, const Build& build) const {
  const std::scoped_lock lock(mutex_);
  return make_subject(*module_->getFunction(function), build);
}

}  // namespace lanewise::verify
