// Branches, loops, memory and calls.
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "verify/fuzz/writer.hpp"

namespace lanewise::verify::fuzz {
namespace {

using llvm::BasicBlock;

/// What is made while it lives is not available afterwards.
class Branched {
 public:
  explicit Branched(Writer& w) : w_(&w), known_(w.available.size()) { ++w.nesting; }
  Branched(const Branched&) = delete;
  Branched& operator=(const Branched&) = delete;
  ~Branched() {
    --w_->nesting;
    w_->available.resize(known_);
  }

 private:
  Writer* w_;
  size_t known_;
};

BasicBlock* new_block(Writer& w) { return BasicBlock::Create(w.getContext(), "", w.GetInsertBlock()->getParent()); }

llvm::PHINode* phi_in(BasicBlock* block, Type* type) { return llvm::PHINode::Create(type, 2, "", block); }

bool can_branch(const Writer& w) { return w.may_branch && w.nesting < 3; }

Value* branches(Writer& w, Type* type) {
  if (!can_branch(w)) return nullptr;
  const bool is_switch = w.one_in(4);
  Value* const chooser = is_switch ? w.CreateAnd(w.value(w.getInt32Ty()), 3) : w.value(w.getInt1Ty());
  const std::array arms{new_block(w), new_block(w), is_switch ? new_block(w) : nullptr};
  BasicBlock* const join = new_block(w);
  llvm::PHINode* const result = phi_in(join, type);
  if (is_switch) {
    llvm::SwitchInst* const cases = w.CreateSwitch(chooser, arms[0]);
    for (const u32 index : {1, 2}) cases->addCase(w.getInt32(index), arms[index]);
  } else {
    w.CreateCondBr(chooser, arms[0], arms[1]);
  }
  for (BasicBlock* const arm : std::span(arms).first(is_switch ? 3 : 2)) {
    const Branched scope(w);
    w.SetInsertPoint(arm);
    Value* const value = w.operand(type);
    result->addIncoming(value, w.GetInsertBlock());
    w.CreateBr(join);
  }
  w.SetInsertPoint(join);
  return result;
}

/// Two blocks that go round a few times, either of which may leave. It is irreducible if it can be entered at both.
Value* loop(Writer& w, Type* type) {
  if (!can_branch(w)) return nullptr;
  Value* const first = w.operand(type);
  Value* const turns = w.CreateAnd(w.value(w.getInt32Ty()), 3);
  Value* const enters_late = w.one_in(4) ? w.value(w.getInt1Ty()) : nullptr;
  const std::array parts{new_block(w), new_block(w)};
  BasicBlock* const after = new_block(w);
  const std::array values{phi_in(parts[0], type), phi_in(parts[1], type), phi_in(after, type)};
  const std::array counts{phi_in(parts[0], turns->getType()), phi_in(parts[1], turns->getType())};
  const auto pass = [&](size_t part, Value* value, Value* count) {
    values[part]->addIncoming(value, w.GetInsertBlock());
    if (part < 2) counts[part]->addIncoming(count, w.GetInsertBlock());
  };
  for (size_t part = 0; part < (enters_late != nullptr ? 2 : 1); ++part) pass(part, first, w.getInt32(0));
  enters_late != nullptr ? w.CreateCondBr(enters_late, parts[1], parts[0]) : w.CreateBr(parts[0]);
  for (const size_t part : {0, 1}) {
    const Branched scope(w);
    w.SetInsertPoint(parts[part]);
    w.available.insert(w.available.end(), {values[part], counts[part]});
    Value* const step = w.value(type);
    Value* const next = is_real(type) ? w.CreateFAdd(values[part], step)
                        : w.one_in(2) ? w.CreateXor(values[part], step)
                                      : w.CreateAdd(values[part], step);
    Value* const leaves = part == 1 ? w.CreateICmpUGE(counts[1], turns) : w.value(w.getInt1Ty());
    pass(1 - part, next, part == 1 ? w.CreateAdd(counts[1], w.getInt32(1)) : counts[0]);
    pass(2, w.one_in(3) ? values[part] : next, nullptr);
    w.CreateCondBr(leaves, after, parts[1 - part]);
  }
  w.SetInsertPoint(after);
  return values[2];
}

bool fills_its_bytes(const Type* type) { return width_of(type) % 8 == 0 && type->getPrimitiveSizeInBits() <= 256; }

Value* place_in(Writer& w, Value* memory, unsigned alignment) {
  const u64 mask = 31 & ~(alignment - 1U);
  Value* const offset = w.one_in(2) ? w.CreateAnd(w.value(w.getInt32Ty()), mask) : w.getInt32(w.below(32) & mask);
  Value* const place = w.CreateGEP(w.getInt8Ty(), memory, offset);
  return w.one_in(6) ? w.CreateAddrSpaceCast(place, w.getPtrTy()) : place;
}

/// A store, and then a load that may overlap it.
Value* through_memory(Writer& w, Type* type) {
  if (w.own_memory.empty() || !fills_its_bytes(type)) return nullptr;
  Value* const memory = w.own_memory[w.below(w.own_memory.size())];
  const auto alignment = [&] { return w.pick({1U, 2U, 4U, 4U, 8U, 16U}); };
  for (u64 stores = w.below(3); stores > 0; --stores) {
    Type* const stored = w.any_type();
    const unsigned bytes = alignment();
    if (fills_its_bytes(stored))
      w.CreateAlignedStore(w.operand(stored), place_in(w, memory, bytes), llvm::Align(bytes));
  }
  const unsigned bytes = alignment();
  return w.CreateAlignedLoad(type, place_in(w, memory, bytes), llvm::Align(bytes), w.one_in(6));
}

Value* atomic(Writer& w, Type* type) {
  using llvm::AtomicRMWInst;
  const bool is_whole = type->isIntegerTy(8) || type->isIntegerTy(16) || type->isIntegerTy(32) || type->isIntegerTy(64);
  // The first is the stack, where atomics are not modelled on every target.
  if (w.own_memory.size() < 2 || (!is_whole && !type->isFloatTy())) return nullptr;
  const llvm::Align alignment(width_of(type) / 8);
  Value* const place = place_in(w, w.own_memory[1 + w.below(w.own_memory.size() - 1)], alignment.value());
  constexpr auto kRelaxed = llvm::AtomicOrdering::Monotonic;
  if (is_whole && w.one_in(6))
    return w.CreateExtractValue(
        w.CreateAtomicCmpXchg(place, w.operand(type), w.value(type), alignment, kRelaxed, kRelaxed), 0);
  const auto operation = !is_whole
                             ? AtomicRMWInst::FAdd
                             : w.pick({AtomicRMWInst::Add, AtomicRMWInst::Sub, AtomicRMWInst::And, AtomicRMWInst::Nand,
                                       AtomicRMWInst::Or, AtomicRMWInst::Xor, AtomicRMWInst::Xchg, AtomicRMWInst::Min,
                                       AtomicRMWInst::UMax, w.has(17) ? AtomicRMWInst::UDecWrap : AtomicRMWInst::Max});
  return w.CreateAtomicRMW(operation, place, w.operand(type), alignment, kRelaxed);
}

/// All the threads add to one word, which back ends combine for a wave.
Value* shared_total(Writer& w, Type* type) {
  using llvm::AtomicRMWInst;
  if (w.thread == nullptr || w.nesting != 0 || !type->isIntegerTy(32)) return nullptr;
  auto* const total = new llvm::GlobalVariable(w.module, type, false, llvm::GlobalValue::InternalLinkage,
                                               llvm::UndefValue::get(type), w.new_name("total"), nullptr,
                                               llvm::GlobalValue::NotThreadLocal, number_of(AddressSpace::Shared));
  w.CreateStore(w.constant(type), total);
  w.backend.write_barrier(w);
  w.CreateAtomicRMW(w.pick({AtomicRMWInst::Add, AtomicRMWInst::Sub, AtomicRMWInst::Xor, AtomicRMWInst::And,
                            AtomicRMWInst::Max, AtomicRMWInst::UMin}),
                    total, w.operand(type), llvm::Align(4), llvm::AtomicOrdering::Monotonic);
  w.backend.write_barrier(w);
  return w.CreateLoad(type, total);
}

/// A call, with many values that must outlive it.
Value* call_under_pressure(Writer& w, Type* type) {
  if (!w.may_branch || w.nesting != 0) return nullptr;
  Type* const other = w.any_type();
  auto* const callee = llvm::Function::Create(llvm::FunctionType::get(type, {other, type}, false),
                                              llvm::Function::ExternalLinkage, w.new_name("callee"), w.module);
  callee->addFnAttr(llvm::Attribute::NoInline);
  for (const llvm::Attribute& attribute : w.GetInsertBlock()->getParent()->getAttributes().getFnAttrs()) {
    if (attribute.isStringAttribute() && attribute.getKindAsString().starts_with("denormal"))
      callee->addFnAttr(attribute);
  }
  {
    const llvm::IRBuilderBase::InsertPointGuard guard(w);
    w.SetInsertPoint(BasicBlock::Create(w.getContext(), "", callee));
    Value* const converted = w.coerce(callee->getArg(0), type);
    w.CreateRet(is_real(type) ? w.CreateFMul(converted, callee->getArg(1)) : w.CreateSub(converted, callee->getArg(1)));
  }
  Value* kept = nullptr;
  if (w.one_in(4)) {
    Type* const many = llvm::FixedVectorType::get(w.getInt32Ty(), w.pick({16, 32}));
    kept = w.CreateMul(w.CreateVectorSplat(elements_of(many), w.value(w.getInt32Ty())), w.constant(many));
  }
  Value* const result = w.CreateCall(callee, {w.value(other), w.operand(type)});
  if (kept == nullptr) return result;
  Value* const mixed =
      w.CreateXor(kept, w.CreateVectorSplat(elements_of(kept->getType()), w.coerce(result, w.getInt32Ty())));
  return w.coerce(w.CreateAddReduce(mixed), type);
}

}  // namespace

std::span<const Recipe> flow_recipes() {
  static constexpr auto kRecipes = std::to_array<Recipe>(
      {{1, branches}, {1, loop}, {2, through_memory}, {1, atomic}, {1, shared_total}, {1, call_under_pressure}});
  return kRecipes;
}

}  // namespace lanewise::verify::fuzz
