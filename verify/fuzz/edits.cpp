#include "verify/fuzz/edits.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "verify/fuzz/writer.hpp"

namespace lanewise::verify::fuzz {
namespace {

using namespace llvm;
using Kind = Edit::Kind;

/// Gives `function`'s body to a new one with another signature. `added` is the type of a new last parameter, or null.
Function* with_signature(Function* function, Type* result, Type* added) {
  SmallVector<Argument*> kept;
  SmallVector<Type*> types;
  SmallVector<AttributeSet> attributes;
  for (Argument& argument : function->args()) {
    if (argument.use_empty()) continue;
    kept.push_back(&argument);
    types.push_back(argument.getType());
    attributes.push_back(function->getAttributes().getParamAttrs(argument.getArgNo()));
  }
  if (added != nullptr) types.push_back(added);
  Function* const changed =
      Function::Create(FunctionType::get(result, types, false), Function::ExternalLinkage, "f", function->getParent());
  const AttributeList old = function->getAttributes();
  changed->setAttributes(AttributeList::get(function->getContext(), old.getFnAttrs(),
                                            result == function->getReturnType() ? old.getRetAttrs() : AttributeSet(),
                                            attributes));
  changed->setCallingConv(function->getCallingConv());
  changed->copyMetadata(function, 0);
  changed->splice(changed->begin(), function);
  for (unsigned index = 0; index < kept.size(); ++index) {
    changed->getArg(index)->takeName(kept[index]);
    kept[index]->replaceAllUsesWith(changed->getArg(index));
  }
  if (added != nullptr) changed->getArg(kept.size())->setName("x");
  function->eraseFromParent();
  return changed;
}

/// Also takes out what only feeds itself round a loop, and stack memory that is never read.
void remove_dead_code(Function& function) {
  SmallPtrSet<Instruction*, 32> live;
  SmallVector<Instruction*> work;
  const auto is_unread = [](const Instruction& instruction) {
    const auto* const store = dyn_cast<StoreInst>(&instruction);
    return store != nullptr && isa<AllocaInst>(store->getPointerOperand()) && store->getPointerOperand()->hasOneUse();
  };
  for (Instruction& instruction : instructions(function)) {
    if (!wouldInstructionBeTriviallyDead(&instruction) && !is_unread(instruction)) work.push_back(&instruction);
  }
  while (!work.empty()) {
    Instruction* const instruction = work.pop_back_val();
    if (instruction != nullptr && live.insert(instruction).second)
      for (Value* const operand : instruction->operand_values()) work.push_back(dyn_cast<Instruction>(operand));
  }
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (live.contains(&instruction)) continue;
    if (!instruction.use_empty()) instruction.replaceAllUsesWith(PoisonValue::get(instruction.getType()));
    instruction.eraseFromParent();
  }
}

void tidy(Function& function) {
  EliminateUnreachableBlocks(function);
  for (BasicBlock& block : make_early_inc_range(function)) MergeBlockIntoPredecessor(&block);
  remove_dead_code(function);
}

/// A function returns it. A kernel stores it where it had its last store, and stores nothing else there.
Function* keep_only(Function* function, Instruction& kept) {
  if (!function->getReturnType()->isVoidTy()) {
    const BasicBlock::iterator after = *kept.getInsertionPointAfterDef();
    // Otherwise a phi that loses its back edge is erased, and it may be the one to keep.
    changeToUnreachable(&*after, /*PreserveLCSSA=*/true);
    kept.getParent()->getTerminator()->eraseFromParent();
    for (BasicBlock& block : *function) {
      if (!isa_and_present<ReturnInst>(block.getTerminator())) continue;
      block.getTerminator()->eraseFromParent();
      ReturnInst::Create(function->getContext(), Constant::getNullValue(kept.getType()), &block);
    }
    ReturnInst::Create(function->getContext(), &kept, kept.getParent());
    return with_signature(function, kept.getType(), nullptr);
  }
  StoreInst* last = nullptr;
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* const store = dyn_cast<StoreInst>(&instruction);
    if (store == nullptr || store->getPointerAddressSpace() != 1) continue;
    if (last != nullptr) last->eraseFromParent();
    last = store;
  }
  if (last != nullptr && width_of(kept.getType()) % 8 == 0 && kept.getType()->getPrimitiveSizeInBits() <= 256)
    last->setOperand(0, &kept);
  return function;
}

/// Makes every vector one of its elements, in a function whose instructions all work element by element.
bool scalarise(Function*& function, unsigned element) {
  const auto is_elementwise = [](const Instruction& instruction) {
    const auto* const call = dyn_cast<IntrinsicInst>(&instruction);
    return isa<BinaryOperator, UnaryOperator, CmpInst, SelectInst, CastInst, ReturnInst>(instruction) ||
           (call != nullptr && is_plain(call->getType()));
  };
  if (!function->getReturnType()->isVectorTy() || !all_of(instructions(function), is_elementwise)) return false;
  const auto types =
      map_to_vector(function->args(), [](const Argument& argument) { return argument.getType()->getScalarType(); });
  Function* const scalar = Function::Create(FunctionType::get(function->getReturnType()->getScalarType(), types, false),
                                            Function::ExternalLinkage, "f", function->getParent());
  scalar->copyAttributesFrom(function);
  DenseMap<Value*, Value*> twins;
  for (Argument& argument : function->args())
    (twins[&argument] = scalar->getArg(argument.getArgNo()))->setName(argument.getName());
  BasicBlock* const block = BasicBlock::Create(function->getContext(), "", scalar);
  bool is_whole = true;
  for (Instruction& instruction : instructions(function)) {
    Instruction* const twin = instruction.clone();
    twin->mutateType(instruction.getType()->getScalarType());
    twin->insertInto(block, block->end());
    twins[&instruction] = twin;
    for (Use& use : twin->operands()) {
      const auto* const constant = dyn_cast<Constant>(use.get());
      if (constant == nullptr) use.set(twins[use.get()]);
      if (constant != nullptr && constant->getType()->isVectorTy())
        use.set(constant->getAggregateElement(element % elements_of(constant->getType())));
    }
    auto* const call = dyn_cast<IntrinsicInst>(twin);
    if (call == nullptr) continue;
    FunctionType* const type = FunctionType::get(
        call->getType(), map_to_vector(call->args(), [](const Use& use) { return use->getType(); }), false);
    SmallVector<Type*> overloads;
    is_whole = is_whole && Intrinsic::getIntrinsicSignature(call->getIntrinsicID(), type, overloads);
    if (is_whole)
      call->setCalledFunction(
          Intrinsic::getOrInsertDeclaration(scalar->getParent(), call->getIntrinsicID(), overloads));
  }
  std::exchange(function, scalar)->eraseFromParent();
  return is_whole;
}

/// Null unless the instruction calls a function that the module defines.
const Function* callee_of(const Instruction& instruction) {
  const auto* const call = dyn_cast<CallInst>(&instruction);
  const Function* const callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && !callee->isDeclaration() ? callee : nullptr;
}

/// False if it does not apply.
bool apply(Function*& function, const Edit& edit) {
  Instruction& instruction = *std::next(inst_begin(function), edit.instruction);
  const auto replace = [&](Value* value) {
    if (value == &instruction) return false;
    instruction.replaceAllUsesWith(value);
    instruction.eraseFromParent();
    return true;
  };
  switch (edit.kind) {
    case Kind::KeepOnly: function = keep_only(function, instruction); break;
    case Kind::ToArgument:
      function = with_signature(function, function->getReturnType(), instruction.getType());
      return replace(function->getArg(function->arg_size() - 1));
    case Kind::ToOperand: return replace(instruction.getOperand(edit.choice));
    case Kind::ToConstant:
      return replace(edit.choice == 0 ? Constant::getNullValue(instruction.getType())
                                      : Constant::getAllOnesValue(instruction.getType()));
    case Kind::Remove: instruction.eraseFromParent(); break;
    case Kind::TakeEdge:
      for (unsigned edge = 0; edge < instruction.getNumSuccessors(); ++edge) {
        if (edge != edit.choice) instruction.getSuccessor(edge)->removePredecessor(instruction.getParent());
      }
      ReplaceInstWithInst(&instruction, BranchInst::Create(instruction.getSuccessor(edit.choice)));
      break;
    case Kind::DropFlags: instruction.clearSubclassOptionalData(); break;
    case Kind::DropAttribute:
      if (edit.choice == 0) {
        for (Argument& argument : function->args()) argument.removeAttr(Attribute::InReg);
      } else {
        function->removeFnAttr(edit.choice == 1 ? "denormal-fp-math" : "denormal-fp-math-f32");
      }
      break;
    case Kind::Scalarise: return scalarise(function, edit.choice);
    case Kind::Inline: {
      InlineFunctionInfo info;
      return InlineFunction(cast<CallInst>(instruction), info).isSuccess();
    }
    case Kind::Tidy: break;
  }
  return true;
}

}  // namespace

Size::Size(const Function& function) : instructions(function.getInstructionCount()) {
  detail = function.getAttributes().getFnAttrs().getNumAttributes();
  for (const Argument& argument : function.args()) detail += argument.hasInRegAttr() ? 2 : 1;
  for (const Instruction& instruction : llvm::instructions(function)) {
    if (const Function* const callee = callee_of(instruction)) instructions += callee->getInstructionCount();
    detail += instruction.getNumOperands() + (instruction.getRawSubclassOptionalData() != 0 ? 1 : 0) +
              (instruction.getType()->isVectorTy() ? 1 : 0);
  }
}

std::vector<Edit> edits_for(const Function& function, bool keeps_only) {
  std::vector<Edit> edits;
  const auto add = [&](Kind kind, unsigned index, unsigned choices) {
    for (unsigned choice = 0; choice < choices; ++choice) edits.push_back({kind, index, choice});
  };
  const bool is_kernel =
      function.getCallingConv() == CallingConv::AMDGPU_KERNEL || function.getCallingConv() == CallingConv::PTX_Kernel;
  for (unsigned index = 0; const Instruction& instruction : instructions(function)) {
    const Type* const type = instruction.getType();
    if (is_plain(type) && elements_of(type) <= 16) add(Kind::KeepOnly, index, 1);
    if (!keeps_only) {
      const bool passes_well = width_of(type) % 8 == 0 || (!is_kernel && !type->isVectorTy());
      if (is_plain(type) && passes_well) add(Kind::ToArgument, index, 1);
      if (is_plain(type)) add(Kind::ToConstant, index, 2);
      for (const Use& use : instruction.operands()) {
        if (use->getType() == type && !isa<PoisonValue>(use))
          edits.push_back({Kind::ToOperand, index, use.getOperandNo()});
      }
      if (callee_of(instruction) != nullptr) add(Kind::Inline, index, 1);
      if (instruction.use_empty() && !instruction.isTerminator()) add(Kind::Remove, index, 1);
      if (instruction.isTerminator() && instruction.getNumSuccessors() > 1)
        add(Kind::TakeEdge, index, instruction.getNumSuccessors());
      if (instruction.getRawSubclassOptionalData() != 0) add(Kind::DropFlags, index, 1);
    }
    ++index;
  }
  add(Kind::Tidy, 0, 1);
  if (keeps_only) return edits;
  add(Kind::DropAttribute, 0, 3);
  add(Kind::Scalarise, 0, elements_of(function.getReturnType()));
  return edits;
}

Function* edited(Function& function, const Edit& edit) {
  ValueToValueMapTy map;
  Function* copy = CloneFunction(&function, map);
  bool is_good = apply(copy, edit) && !verifyFunction(*copy);
  if (is_good) {
    tidy(*copy);
    copy = with_signature(copy, copy->getReturnType(), nullptr);
    is_good = !verifyFunction(*copy) && Size(*copy) < Size(function);
  }
  if (!is_good) std::exchange(copy, nullptr)->eraseFromParent();
  return copy;
}

}  // namespace lanewise::verify::fuzz
