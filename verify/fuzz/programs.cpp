// Whole programs: new ones, and changed copies of the user's.
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "verify/fuzz/writer.hpp"

namespace lanewise::verify::fuzz {
namespace {

constexpr unsigned kArguments = 6;
constexpr unsigned kThreads = 64;
constexpr unsigned kOwnBytes = 64;
/// More would be returned in memory.
constexpr unsigned kMostResultWords = 24;
constexpr unsigned kResultBytes = 32;

unsigned words_in(const Type* type) { return elements_of(type) * ((width_of(type) + 31) / 32); }

/// Memory does not define the spare bits of a type that does not fill its bytes, nor calling conventions those of
/// such elements.
Type* passable(Type* type, bool is_in_memory) {
  const bool is_odd = !std::has_single_bit(width_of(type)) || width_of(type) < 8;
  return is_odd && (is_in_memory || type->isVectorTy())
             ? type->getWithNewBitWidth(std::bit_ceil(std::max(width_of(type), 8U)))
             : type;
}

void set_float_modes(Writer& w, llvm::Function& function) {
  if (w.one_in(4)) function.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
  if (w.one_in(10)) function.addFnAttr("denormal-fp-math", "preserve-sign,preserve-sign");
}

/// The stack comes first.
void add_own_memory(Writer& w, Value* global) {
  Type* const bytes = llvm::FixedVectorType::get(w.getInt32Ty(), kOwnBytes / 4);
  llvm::AllocaInst* const stack = w.CreateAlloca(w.one_in(2) ? bytes : llvm::ArrayType::get(w.getInt8Ty(), kOwnBytes),
                                                 number_of(w.backend.facts.alloca_space), nullptr);
  stack->setAlignment(llvm::Align(16));
  w.CreateAlignedStore(w.constant(bytes), stack, llvm::Align(16));
  w.own_memory = {stack, global};
  if (w.thread == nullptr || w.one_in(2)) return;
  Type* const all = llvm::ArrayType::get(bytes, kThreads);
  auto* const shared = new llvm::GlobalVariable(w.module, all, false, llvm::GlobalValue::InternalLinkage,
                                                llvm::UndefValue::get(all), w.new_name("shared"), nullptr,
                                                llvm::GlobalValue::NotThreadLocal, number_of(AddressSpace::Shared));
  w.own_memory.push_back(w.CreateGEP(bytes, shared, w.thread));
  w.CreateAlignedStore(w.constant(bytes), w.own_memory.back(), llvm::Align(16));
}

std::vector<Value*> write_results(Writer& w, size_t size) {
  std::vector<Value*> results;
  for (unsigned words = 0, tries = 0; w.size() < size && tries < size; ++tries) {
    Type* const type = w.any_type();
    Value* const value = w.coerce(w.value(type), passable(type, w.thread != nullptr));
    if (words + words_in(value->getType()) <= kMostResultWords) {
      words += words_in(results.emplace_back(value)->getType());
      continue;
    }
    Value*& earlier = results[w.below(results.size())];
    Value* const added = w.coerce(value, earlier->getType());
    earlier = is_real(added->getType()) ? w.CreateFSub(earlier, added) : w.CreateXor(earlier, added);
  }
  return results;
}

/// Its arguments are the same in all threads, and what it loads is not.
void write_kernel(Writer& w, llvm::Function& function, size_t size) {
  w.thread = w.backend.write_kernel_entry(w, function, kThreads);
  Value* const own = w.CreateGEP(llvm::ArrayType::get(w.getInt8Ty(), 1024), function.getArg(kArguments), w.thread);
  u64 offset = kOwnBytes;
  const auto next_place = [&] {
    return w.CreateConstGEP1_32(w.getInt8Ty(), own, std::exchange(offset, offset + kResultBytes));
  };
  for (u64 index = w.below(3); index < kArguments; index += 2) {
    Type* const type = w.available[index]->getType();
    w.available[index] = w.CreateAlignedLoad(type, next_place(), llvm::Align(16));
  }
  if (w.one_in(2)) add_own_memory(w, own);
  for (Value* const result : write_results(w, size - 10)) w.CreateAlignedStore(result, next_place(), llvm::Align(16));
  w.CreateRetVoid();
}

/// The results' types are known only once the body is written, so that moves to a second function.
llvm::Function* write_function(Writer& w, llvm::Function& draft, size_t size) {
  if (draft.arg_size() > kArguments) add_own_memory(w, draft.getArg(kArguments));
  const std::vector<Value*> results = write_results(w, size - 6);
  const auto types = llvm::map_to_vector(results, [](const Value* value) { return value->getType(); });
  Type* const all = llvm::StructType::get(w.getContext(), types);
  Value* packed = llvm::PoisonValue::get(all);
  for (unsigned index = 0; index < results.size(); ++index) packed = w.CreateInsertValue(packed, results[index], index);
  w.CreateRet(packed);
  auto* const function = llvm::Function::Create(llvm::FunctionType::get(all, draft.getFunctionType()->params(), false),
                                                llvm::Function::ExternalLinkage, "", w.module);
  function->copyAttributesFrom(&draft);
  function->takeName(&draft);
  function->splice(function->begin(), &draft);
  const bool has_uniforms = w.backend.facts.has_inreg && w.has(19) && w.one_in(3);
  for (llvm::Argument& argument : function->args()) {
    argument.takeName(draft.getArg(argument.getArgNo()));
    draft.getArg(argument.getArgNo())->replaceAllUsesWith(&argument);
    if (has_uniforms && argument.getArgNo() < kArguments && words_in(argument.getType()) <= 2 &&
        width_of(argument.getType()) % 16 == 0 && !w.one_in(4))
      argument.addAttr(llvm::Attribute::InReg);
  }
  draft.eraseFromParent();
  return function;
}

void change(Writer& w, llvm::Instruction& instruction, const llvm::DominatorTree& dominators) {
  if (auto* const compare = llvm::dyn_cast<llvm::CmpInst>(&instruction); compare != nullptr && w.one_in(2))
    return compare->setPredicate(w.one_in(2) ? compare->getInversePredicate() : compare->getSwappedPredicate());
  if (instruction.getNumOperands() == 0 || llvm::isa<llvm::PHINode>(instruction)) return;
  const auto index = static_cast<unsigned>(w.below(instruction.getNumOperands()));
  Value* const old = instruction.getOperand(index);
  if (!is_plain(old->getType()) || llvm::isa<llvm::SwitchInst, llvm::AllocaInst, llvm::GetElementPtrInst>(instruction))
    return;
  w.available = {old, old};
  for (llvm::Argument& argument : instruction.getFunction()->args()) w.available.push_back(&argument);
  for (llvm::Instruction& other : llvm::instructions(instruction.getFunction())) {
    if (&other != &instruction && dominators.dominates(&other, &instruction)) w.available.push_back(&other);
  }
  std::erase_if(w.available, [](const Value* value) { return !is_plain(value->getType()); });
  w.SetInsertPoint(&instruction);
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call == nullptr || !call->paramHasAttr(index, llvm::Attribute::ImmArg))
    instruction.setOperand(index, w.operand(old->getType()));
}

}  // namespace

llvm::Function* generate(llvm::Module& module, const std::string& name, const Build& build, u64 seed, size_t size) {
  Writer w(module, build, seed);
  // Before LLVM 15, pointers had types.
  const bool has_pointers = w.has(15);
  const bool is_kernel = w.has(w.backend.facts.first_llvm_with_kernels) && w.one_in(6);
  std::vector<Type*> parameters;
  while (parameters.size() < kArguments) parameters.push_back(passable(w.any_type(), is_kernel));
  if (is_kernel || (has_pointers && w.one_in(4))) parameters.push_back(w.getPtrTy(number_of(AddressSpace::Global)));
  auto* const function = llvm::Function::Create(llvm::FunctionType::get(w.getVoidTy(), parameters, false),
                                                llvm::Function::ExternalLinkage, name, module);
  function->setConvergent();
  set_float_modes(w, *function);
  for (llvm::Argument& argument : function->args()) {
    argument.setName(std::string(1, static_cast<char>('a' + argument.getArgNo())));
    if (argument.getArgNo() < kArguments) w.available.push_back(&argument);
  }
  if (function->arg_size() > kArguments)
    function->addParamAttr(kArguments, llvm::Attribute::getWithAlignment(w.getContext(), llvm::Align(16)));
  w.SetInsertPoint(llvm::BasicBlock::Create(w.getContext(), "", function));
  if (!is_kernel) return write_function(w, *function, size);
  write_kernel(w, *function, size);
  return function;
}

llvm::Function* mutate(llvm::Function& original, const std::string& name, const Build& build, u64 seed) {
  llvm::ValueToValueMapTy map;
  llvm::Function* const copy = llvm::CloneFunction(&original, map);
  copy->setName(name);
  copy->setLinkage(llvm::Function::ExternalLinkage);
  Writer w(*copy->getParent(), build, seed);
  w.may_branch = false;
  w.nesting = 1;  // the place may be one that not all threads reach
  const llvm::DominatorTree dominators(*copy);
  const auto instructions = llvm::to_vector(llvm::make_pointer_range(llvm::instructions(copy)));
  for (u64 changes = 2 + w.below(4); changes > 0; --changes)
    change(w, *instructions[w.below(instructions.size())], dominators);
  if (!llvm::verifyFunction(*copy)) return copy;
  copy->eraseFromParent();
  return nullptr;
}

}  // namespace lanewise::verify::fuzz
