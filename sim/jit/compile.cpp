// From a region to the host's machine code, through LLVM's ORC.
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Pass.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

#include <llvm/Transforms/Scalar.h>

#include <future>
#include <mutex>
#include <semaphore>
#include <thread>

#include "base/interrupt.hpp"
#include "sim/jit/block_emitter.hpp"

namespace lanewise::sim::jit {
namespace {

/// Null if this host cannot run generated code. It is never destroyed, since code may outlive any static object.
llvm::orc::LLJIT* start_session() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::orc::JITTargetMachineBuilder host{llvm::Triple(llvm::sys::getProcessTriple())};
  host.setCodeGenOptLevel(llvm::CodeGenOptLevel::Less)
      .setCodeModel(llvm::CodeModel::Small)
      .setRelocationModel(llvm::Reloc::PIC_);
  host.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return llvm::expectedToOptional(llvm::orc::LLJITBuilder()
                                      .setJITTargetMachineBuilder(host)
                                      .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                                      .create())
      .value_or(nullptr)
      .release();
}

using Entry = decltype(CompiledRegion::run);
using Clock = std::chrono::steady_clock;

/// The right to use the one ORC session. LLVM 22's x86 back end loops for ever on some vector code, so it works on a
/// thread that can be left behind, and that thread holds this until it ends. Once it is past its deadline, nobody waits
/// for it any more.
class SessionLock {
 public:
  /// Null if LLVM hangs. `while_waiting` may throw.
  static std::shared_ptr<SessionLock> acquire(void (*while_waiting)() = [] {}) {
    while (!free.try_acquire_for(kInterruptInterval)) {
      if (Clock::now() > deadline.load()) return nullptr;
      while_waiting();
    }
    return std::make_shared<SessionLock>();
  }

  SessionLock() = default;
  SessionLock(const SessionLock&) = delete;
  SessionLock& operator=(const SessionLock&) = delete;
  ~SessionLock() {
    deadline = Clock::time_point::max();
    free.release();
  }

  static inline std::atomic<Clock::time_point> deadline = Clock::time_point::max();

 private:
  static inline std::binary_semaphore free{1};
};

/// A child would inherit LLVM's state half changed, and an exit would destroy it under the thread that is using it.
void make_fork_and_exit_wait() {
  static thread_local std::shared_ptr<SessionLock> held;
  const auto release = [] { held.reset(); };
  pthread_atfork([] { held = SessionLock::acquire(); }, release, release);
  (void)std::atexit([] { SessionLock::acquire(); });
}

Entry generate(llvm::orc::LLJIT& session, std::shared_ptr<SessionLock> lock, const std::string& name,
               size_t instructions) {
  // Some thirty times what it should take.
  const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(2000 + instructions);
  SessionLock::deadline = deadline;
  std::promise<Entry> promise;
  std::future<Entry> entry = promise.get_future();
  try {
    std::thread([&session, lock = std::move(lock), name, promise = std::move(promise)]() mutable {
      promise.set_value(
          llvm::expectedToOptional(session.lookup(name)).value_or(llvm::orc::ExecutorAddr()).toPtr<Entry>());
    }).detach();
  } catch (const std::system_error&) {
    return nullptr;
  }
  while (entry.wait_for(kInterruptInterval) != std::future_status::ready) {
    if (Clock::now() > deadline) return nullptr;
    throw_if_interrupted();
  }
  return entry.get();
}

llvm::Function& declare(llvm::Module& module, const std::string& name, HostSimd simd) {
  llvm::Type* const pointer = llvm::PointerType::getUnqual(module.getContext());
  llvm::Type* const word = llvm::Type::getInt32Ty(module.getContext());
  llvm::Function& function =
      *llvm::Function::Create(llvm::FunctionType::get(word, {pointer, pointer, pointer, word}, false),
                              llvm::Function::ExternalLinkage, name, module);
  function.setDoesNotThrow();
  for (unsigned index = 0; index < 3; ++index) function.addParamAttr(index, llvm::Attribute::NoAlias);
  function.addFnAttr("target-cpu", simd == HostSimd::Avx512 ? "x86-64-v4" : "x86-64-v3");
  function.addFnAttr("tune-cpu", llvm::sys::getHostCPUName());
  function.addFnAttr("prefer-vector-width", "512");
  // Otherwise spilled vectors straddle cache lines.
  function.addFnAttr(llvm::Attribute::getWithStackAlignment(module.getContext(), llvm::Align(64)));
  function.addFnAttr("frame-pointer", "all");
  function.addFnAttr("probe-stack", "inline-asm");
  return function;
}

void simplify(llvm::Function& function) {
  llvm::legacy::FunctionPassManager passes(function.getParent());
  passes.add(llvm::createDeadCodeEliminationPass());
  passes.add(llvm::createEarlyCSEPass());

  passes.add(llvm::createDeadCodeEliminationPass());
  passes.doInitialization();
  passes.run(function);
}

}  // namespace

std::shared_ptr<const CompiledRegion> compile(Region region) {
  static std::once_flag once;
  std::call_once(once, make_fork_and_exit_wait);
  std::shared_ptr<SessionLock> lock = SessionLock::acquire(throw_if_interrupted);
  if (!lock) return nullptr;
  static llvm::orc::LLJIT* const session = start_session();
  static u64 functions = 0;
  if (session == nullptr) return nullptr;
  auto code = std::make_shared<CompiledRegion>(CompiledRegion{.region = std::move(region)});
  const std::string name = fmt::format("region{}", functions++);
  auto context = std::make_unique<llvm::LLVMContext>();
  context->setDiscardValueNames(true);
  auto module = std::make_unique<llvm::Module>(name, *context);
  module->setDataLayout(session->getDataLayout());
  module->setTargetTriple(session->getTargetTriple());
  llvm::Function& function = declare(*module, name, code->region.context.simd);
  emit_region(function, *code);
  if (llvm::verifyFunction(function)) return nullptr;
  simplify(function);
  const size_t instructions = function.getInstructionCount();
  const llvm::orc::ResourceTrackerSP tracker = session->getMainJITDylib().createResourceTracker();
  if (!llvm::errorToBool(session->addIRModule(tracker, {std::move(module), std::move(context)})))
    code->run = generate(*session, std::move(lock), name, instructions);
  if (code->run == nullptr) return nullptr;
  code->memory = std::shared_ptr<void>(nullptr, [tracker](void*) { llvm::consumeError(tracker->remove()); });
  return code;
}

}  // namespace lanewise::sim::jit
