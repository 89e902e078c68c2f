#include "verify/ir/source.hpp"

#include <llvm/AsmParser/LLLexer.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "base/text.hpp"
#include "verify/ir/translator.hpp"

namespace lanewise::verify {
namespace {

using Needed = llvm::SmallPtrSet<const llvm::Value*, 32>;

/// Keeps LLVM from printing its warnings, or ending the process.
struct Silence final : llvm::DiagnosticHandler {
  bool handleDiagnostics(const llvm::DiagnosticInfo& /*info*/) override { return true; }
};

Needed needed_by(std::vector<const llvm::Value*> work) {
  Needed needed;
  while (!work.empty()) {
    const auto* const constant = llvm::dyn_cast<llvm::Constant>(work.back());
    work.pop_back();
    if (constant == nullptr || !needed.insert(constant).second) continue;
    llvm::append_range(work, constant->operand_values());
    if (const auto* const function = llvm::dyn_cast<llvm::Function>(constant)) {
      for (const llvm::Instruction& instruction : llvm::instructions(function))
        llvm::append_range(work, instruction.operand_values());
    }
  }
  return needed;
}

std::string extract_bitcode(const llvm::Module& module, const Needed& needed) {
  llvm::ValueToValueMapTy map;
  const std::unique_ptr<llvm::Module> copy =
      llvm::CloneModule(module, map, [&](const llvm::GlobalValue* value) { return needed.contains(value); });
  for (llvm::Function& function : llvm::make_early_inc_range(*copy)) {
    if (function.isDeclaration() && function.use_empty()) function.eraseFromParent();
  }
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(copy->globals())) {
    if (variable.isDeclaration() && variable.use_empty()) variable.eraseFromParent();
  }
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::WriteBitcodeToFile(*copy, stream);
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
  context_->setDiagnosticHandler(std::make_unique<Silence>());
  const auto layout = [&](llvm::StringRef own, llvm::StringRef /*layout*/) {
    const llvm::Triple chosen(triple.empty() ? own.str() : triple);
    return chosen.isAMDGCN() || chosen.isNVPTX() ? std::optional(chosen.computeDataLayout()) : std::nullopt;
  };
  llvm::SMDiagnostic error;
  module_ = llvm::parseIR({*bytes_, name_}, error, *context_, llvm::ParserCallbacks(layout));
  if (!module_ && error.getLineNo() <= 0) throw bad_input("{}: {}", name_, error.getMessage().str());
  if (!module_)
    throw bad_input("{}:{}:{}: {}\n  {}", name_, error.getLineNo(), error.getColumnNo() + 1, error.getMessage().str(),
                    trimmed(error.getLineContents()).substr(0, 200));
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  bool broken_debug_information = false;
  if (llvm::verifyModule(*module_, &stream, &broken_debug_information))
    throw bad_input("{}: the IR is not valid: {}", name_, trimmed(problems).substr(0, 1000));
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
