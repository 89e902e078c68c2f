#include "verify/ir/modules.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <mutex>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "verify/ir/nesting.hpp"

namespace lanewise::verify {
namespace {

/// Keeps LLVM from printing its warnings, or ending the process.
struct Silence final : llvm::DiagnosticHandler {
  bool handleDiagnostics(const llvm::DiagnosticInfo& /*info*/) override { return true; }
};

/// That step of reading a file verifies it before its nesting is checked, and ends the process if it is not valid.
void disable_debug_information_upgrade() {
  static std::once_flag once;
  std::call_once(once, [] {
    constexpr const char* kName = "disable-auto-upgrade-debug-info";
    llvm::cl::getRegisteredOptions().at(kName)->addOccurrence(0, kName, "true");
  });
}

std::unique_ptr<llvm::Module> parse_and_verify(const std::string& bytes, const std::string& name,
                                               const std::string& triple, llvm::LLVMContext& context) {
  const auto layout = [&](llvm::StringRef own, llvm::StringRef /*layout*/) {
    const llvm::Triple chosen(triple.empty() ? own.str() : triple);
    return chosen.isAMDGCN() || chosen.isNVPTX() ? std::optional(chosen.computeDataLayout()) : std::nullopt;
  };
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> module = llvm::parseIR({bytes, name}, error, context, llvm::ParserCallbacks(layout));
  if (!module && error.getLineNo() <= 0) throw bad_input("{}: {}", name, error.getMessage().str());
  if (!module)
    throw bad_input("{}:{}:{}: {}\n  {}", name, error.getLineNo(), error.getColumnNo() + 1, error.getMessage().str(),
                    trimmed(error.getLineContents()).substr(0, 200));
  check_nesting(*module, name);
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  bool broken_debug_information = false;
  if (llvm::verifyModule(*module, &stream, &broken_debug_information))
    throw bad_input("{}: the IR is not valid: {}", name, trimmed(problems).substr(0, 1000));
  if (broken_debug_information) llvm::StripDebugInfo(*module);
  return module;
}

}  // namespace

bool is_bitcode(std::string_view bytes) {
  return bytes.size() >= sizeof(u32) && llvm::isBitcode(bytes_of(bytes).data(), bytes_of(bytes).data() + bytes.size());
}

std::unique_ptr<llvm::Module> parse_module(const std::string& bytes, const std::string& name, const std::string& triple,
                                           llvm::LLVMContext& context) {
  context.setDiagnosticHandler(std::make_unique<Silence>());
  disable_debug_information_upgrade();
  check_nesting_before_parsing(bytes, name);
  std::unique_ptr<llvm::Module> module;
  with_stack_for(bytes.size(), [&] { module = parse_and_verify(bytes, name, triple, context); });
  return module;
}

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

std::unique_ptr<llvm::Module> copy_of(const llvm::Module& module, const Needed& needed) {
  llvm::ValueToValueMapTy map;
  std::unique_ptr<llvm::Module> copy =
      llvm::CloneModule(module, map, [&](const llvm::GlobalValue* value) { return needed.contains(value); });
  for (llvm::Function& function : llvm::make_early_inc_range(*copy)) {
    if (function.isDeclaration() && function.use_empty()) function.eraseFromParent();
  }
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(copy->globals())) {
    if (variable.isDeclaration() && variable.use_empty()) variable.eraseFromParent();
  }
  return copy;
}

}  // namespace lanewise::verify
