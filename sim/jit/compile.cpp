// From a region to the host's machine code, through LLVM's ORC.
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar.h>

#include <mutex>

#include "sim/jit/block_emitter.hpp"

namespace lanewise::sim::jit {
namespace {

void check(llvm::Error error) {
  if (error) throw unsupported("the JIT failed: {}; use --engine interpret", llvm::toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> value) {
  check(value.takeError());
  return std::move(*value);
}

std::mutex session_mutex;

/// It is never destroyed, since code may outlive any static object.
llvm::orc::LLJIT& session() {
  static llvm::orc::LLJIT* const kSession = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    llvm::orc::JITTargetMachineBuilder host{llvm::Triple(llvm::sys::getProcessTriple())};
    host.setCodeGenOptLevel(llvm::CodeGenOptLevel::Less).setCodeModel(llvm::CodeModel::Small).setRelocationModel(llvm::Reloc::PIC_);
    host.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
    return checked(llvm::orc::LLJITBuilder().setJITTargetMachineBuilder(host).setPlatformSetUp(llvm::orc::setUpInactivePlatform).create()).release();
  }();
  return *kSession;
}

llvm::Function& declare(llvm::Module& module, const std::string& name, HostSimd simd) {
  llvm::Type* const pointer = llvm::PointerType::getUnqual(module.getContext());
  llvm::Type* const word = llvm::Type::getInt32Ty(module.getContext());
  llvm::Function& function = *llvm::Function::Create(llvm::FunctionType::get(word, {pointer, pointer, pointer, word}, false),
                                                     llvm::Function::ExternalLinkage, name, module);
  function.setDoesNotThrow();
  for (unsigned index = 0; index < 3; ++index) function.addParamAttr(index, llvm::Attribute::NoAlias);
  function.addFnAttr("target-cpu", simd == HostSimd::Avx512 ? "x86-64-v4" : "x86-64-v3");
  function.addFnAttr("tune-cpu", llvm::sys::getHostCPUName());
  function.addFnAttr("prefer-vector-width", "512");
  function.addFnAttr("probe-stack", "inline-asm");
  return function;
}

void simplify(llvm::Function& function) {
  llvm::legacy::FunctionPassManager passes(function.getParent());
  passes.add(llvm::createDeadCodeEliminationPass());
  passes.add(llvm::createEarlyCSEPass());
  if (getenv("IC")) passes.add(llvm::createInstructionCombiningPass());
  passes.add(llvm::createDeadCodeEliminationPass());
  passes.doInitialization();
  passes.run(function);
}

}  // namespace

std::shared_ptr<const Code> compile(Region region) {
  const auto code = std::make_shared<Code>(Code{.region = std::move(region)});
  const std::scoped_lock lock(session_mutex);
  static u64 functions = 0;
  const std::string name = fmt::format("region{}", functions++);
  auto context = std::make_unique<llvm::LLVMContext>();
  context->setDiscardValueNames(true);
  auto module = std::make_unique<llvm::Module>(name, *context);
  module->setDataLayout(session().getDataLayout());
  module->setTargetTriple(session().getTargetTriple());
  llvm::Function& function = declare(*module, name, code->region.setting.simd);
  emit_region(function, *code);
  if (getenv("VERIFY") && llvm::verifyFunction(function, &llvm::errs())) abort();
  simplify(function);
  if (getenv("DUMP")) module->print(llvm::errs(), nullptr);
  if (getenv("STAT")) { size_t ops=0; for (auto& b : code->region.blocks) if (b.is_hot) ops+=b.block.ops.size(); fmt::print(stderr, "blocks {} ops {} ir {} fragments {}\n", code->region.hot_blocks, ops, function.getInstructionCount(), code->fragments.size()); }
  const llvm::orc::ResourceTrackerSP tracker = session().getMainJITDylib().createResourceTracker();
  code->memory = std::shared_ptr<void>(nullptr, [tracker](void*) { llvm::consumeError(tracker->remove()); });
  check(session().addIRModule(tracker, {std::move(module), std::move(context)}));
  code->run = checked(session().lookup(name)).toPtr<decltype(Code::run)>();
  return code;
}

}  // namespace lanewise::sim::jit
