#include "verify/fuzz/test_module.hpp"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/text.hpp"
#include "verify/compile_unit.hpp"
#include "verify/ir/modules.hpp"

namespace lanewise::verify::fuzz {
namespace {

/// LLVM 22 prints a few things in ways that earlier versions cannot read.
std::string in_older_syntax(std::string text, const Build& build) {
  if (build.is_before(19)) {
    for (const char* name : {"readfirstlane", "mul.u24", "mul.i24"})
      boost::replace_all(text, fmt::format("amdgcn.{}.i32", name), fmt::format("amdgcn.{}", name));
  }
  constexpr std::string_view kSplat = "splat (";
  // A vector's type is the last before it on its line: that of the operand, or of the instruction.
  for (size_t start = text.find(kSplat); build.is_before(20) && start != std::string::npos;
       start = text.find(kSplat, start)) {
    const size_t end = text.find(')', start);
    const std::string element = text.substr(start + kSplat.size(), end - start - kSplat.size());
    const size_t times = text.rfind(" x " + element.substr(0, element.find(' ')) + ">", start);
    const size_t open = text.rfind('<', times) + 1;
    const std::vector elements(parse_unsigned(text.substr(open, times - open)).value_or(1), element);
    text.replace(start, end + 1 - start, fmt::format("<{}>", join(elements)));
  }
  return text;
}

}  // namespace

TestModule::TestModule(const Compiler& its_compiler, Build its_build, const std::string& text, const std::string& name)
    : compiler(its_compiler), build(std::move(its_build)), module(parse_module(text, name, build.triple, context)) {
  llvm::StripDebugInfo(*module);
}

std::string TestModule::text_of(std::span<llvm::Function* const> functions) const {
  const std::unique_ptr<llvm::Module> copy = copy_of(*module, needed_by({functions.begin(), functions.end()}));
  copy->setDataLayout("");
  copy->setTargetTriple({});
  copy->setModuleIdentifier("");
  copy->setSourceFileName("");
  for (llvm::Function& function : *copy) {
    if (function.isIntrinsic()) function.setAttributes({});
    if (build.is_before(16)) function.removeFnAttr(llvm::Attribute::Memory);
    for (llvm::Argument& argument : function.args()) {
      if (build.is_before(21)) argument.removeAttr(llvm::Attribute::Captures);
    }
  }
  std::string text;
  llvm::raw_string_ostream(text) << *copy;
  return in_older_syntax(std::move(text), build);
}

std::vector<Verdict> TestModule::judge(std::span<llvm::Function* const> functions, const Build& how,
                                       const CheckOptions& options) const {
  const Source source({"program.ll", std::make_shared<const std::string>(text_of(functions))}, how.triple);
  std::vector<Verdict> verdicts;
  for (const llvm::Function* function : functions) verdicts.push_back({source.name(), function->getName().str(), how});
  check_unit({source, verdicts, CompileUnit::Extent::File}, compiler, options, 1);
  return verdicts;
}

std::set<std::string> operations_in(const llvm::Function& function) {
  using namespace llvm;
  std::set<std::string> names;
  for (const Instruction& instruction : instructions(function)) {
    if (const auto* const intrinsic = dyn_cast<IntrinsicInst>(&instruction)) {
      names.insert(Intrinsic::getBaseName(intrinsic->getIntrinsicID()).drop_front(5).str());
    } else if (!isa<ReturnInst, BranchInst, InsertValueInst, ExtractValueInst, GetElementPtrInst>(instruction)) {
      names.insert(instruction.getOpcodeName());
    }
  }
  for (const char* name : {"amdgcn.workitem.id.x", "nvvm.read.ptx.sreg.tid.x"}) names.erase(name);
  return names;
}

}  // namespace lanewise::verify::fuzz
