#include "sim/jit/ir.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>

#include <set>

#include "alu/float_format.hpp"

namespace lanewise::sim::jit {
namespace {

using llvm::Instruction;
using llvm::Intrinsic::ID;

thread_local Ir* current = nullptr;

llvm::Type* type_of(Scalar scalar) {
  if (!scalar.is_float) return current->getIntNTy(scalar.bits);
  return scalar.bits == 16 ? current->getHalfTy() : scalar.bits == 32 ? current->getFloatTy() : current->getDoubleTy();
}

/// The value that a condition tests for being a NaN, or null.
Value* nan_tested_by(const Instruction* condition) {
  const auto* const compare = llvm::dyn_cast<llvm::FCmpInst>(condition);
  const bool tests = compare != nullptr && compare->getPredicate() == llvm::CmpInst::FCMP_UNE &&
                     compare->getOperand(0) == compare->getOperand(1);
  return tests ? compare->getOperand(0) : nullptr;
}

/// For the parts of alu::flush's select, gives the value that it flushes. Else null. This matches the very IR that
/// alu::flush emits. If that changes, nothing matches, which costs speed and never a result.
Value* flushed_by(Value* condition, Value* chosen, Value* other) {
  using namespace llvm::PatternMatch;
  const unsigned bits = other->getType()->getScalarSizeInBits();
  const u64 exponent = bits == 64 ? alu::Double::kInfinity : alu::Single::kInfinity;
  const bool flushes = bits >= 32 && match(chosen, m_And(m_Specific(other), m_SignMask())) &&
                       match(condition, m_SpecificICmp(llvm::CmpInst::ICMP_EQ,
                                                       m_And(m_Specific(other), m_SpecificInt(exponent)), m_Zero()));
  return flushes ? other : nullptr;
}

Value* flushed_by(Value* value) {
  auto* const choice = llvm::dyn_cast<llvm::SelectInst>(value);
  return choice != nullptr ? flushed_by(choice->getCondition(), choice->getTrueValue(), choice->getFalseValue())
                           : nullptr;
}

/// The operands whose NaN in a lane makes that lane of `value` a NaN.
llvm::SmallVector<Value*, 3> nan_sources(Value* value) {
  using namespace llvm::PatternMatch;
  auto* const made = llvm::dyn_cast<Instruction>(value);
  Value* a = nullptr;
  if (made == nullptr) return {};
  if (Value* const unflushed = flushed_by(made)) return {unflushed};
  if (match(made, m_Xor(m_Value(a), m_SignMask())) || match(made, m_And(m_Value(a), m_MaxSignedValue()))) return {a};
  if (match(made, m_Intrinsic<llvm::Intrinsic::fma>()))
    return {made->getOperand(0), made->getOperand(1), made->getOperand(2)};
  switch (made->getOpcode()) {
    case Instruction::FAdd:
    case Instruction::FSub:
    case Instruction::FMul: return {made->getOperand(0), made->getOperand(1)};
    case Instruction::FPExt:
    case Instruction::FPTrunc:
    case Instruction::BitCast:
      if (lanes_in(made) == lanes_in(made->getOperand(0))) return {made->getOperand(0)};
      return {};
    default: return {};
  }
}

/// A NaN spreads through arithmetic, so only the last of a chain needs a test.
void drop_covered(std::vector<Ir::Guard>& guards) {
  std::set<std::pair<Value*, Value*>> covered;
  for (Ir::Guard& guard : llvm::reverse(guards)) {
    Value* const tested = nan_tested_by(guard.condition);
    if (tested == nullptr) continue;
    if (covered.contains({tested, guard.lanes})) guard.condition = nullptr;
    for (llvm::SmallVector<Value*> work{tested}; !work.empty();) {
      Value* const value = work.pop_back_val();
      if (covered.emplace(value, guard.lanes).second) work.append(nan_sources(value));
    }
  }
  std::erase_if(guards, [](const Ir::Guard& guard) { return guard.condition == nullptr; });
}

Value* emit_intrinsic(Primitive primitive, bool is_signed, llvm::ArrayRef<Value*> operands) {
  using enum Primitive;
  namespace named = llvm::Intrinsic;
  const auto call = [&](ID id) { return current->CreateIntrinsic(operands[0]->getType(), id, operands); };
  switch (primitive) {
    case Min: return current->CreateBinaryIntrinsic(is_signed ? named::smin : named::umin, operands[0], operands[1]);
    case Max: return current->CreateBinaryIntrinsic(is_signed ? named::smax : named::umax, operands[0], operands[1]);
    case LeadingZeros: return current->CreateBinaryIntrinsic(named::ctlz, operands[0], current->getFalse());
    case CountOnes: return call(named::ctpop);
    case ReverseBits: return call(named::bitreverse);
    case Sqrt: return call(named::sqrt);
    case Floor: return call(named::floor);
    case Ceil: return call(named::ceil);
    case Trunc: return call(named::trunc);
    case RoundEven: return call(named::roundeven);
    default: return call(named::fma);
  }
}

}  // namespace

Value* emit_constant(Scalar type, u64 bits) {
  if (type.is_float) return llvm::ConstantFP::get(type_of(type), std::bit_cast<double>(bits));
  return current->getIntN(type.bits, bits & low_bits(type.bits));
}

Value* emit(Primitive primitive, bool is_signed, Value* a, Value* b, Value* c) {
  using enum Primitive;
  using Compare = llvm::CmpInst;
  Ir& ir = *current;
  if (const auto* const known = llvm::dyn_cast<llvm::Constant>(a); known != nullptr && primitive == Select) {
    if (known->isAllOnesValue() || known->isNullValue()) return known->isNullValue() ? c : b;
  }
  llvm::SmallVector<Value*, 3> operands{a, b, c};
  llvm::erase(operands, nullptr);
  unsigned count = 1;
  for (const Value* operand : operands) count = std::max(count, lanes_in(operand));
  for (Value*& operand : operands) operand = count > 1 ? ir.spread(operand, count) : operand;
  a = operands.front();
  b = operands.back();
  const bool is_float = a->getType()->isFPOrFPVectorTy();
  const auto by_type = [&](auto real, auto with_sign, auto without) {
    return is_float ? real : is_signed ? with_sign : without;
  };
  switch (primitive) {
    case Add: return is_float ? ir.CreateFAdd(a, b) : ir.CreateAdd(a, b);
    case Sub: return is_float ? ir.CreateFSub(a, b) : ir.CreateSub(a, b);
    case Mul: return is_float ? ir.CreateFMul(a, b) : ir.CreateMul(a, b);
    case Div:
      // The host divides integers lane by lane.
      if (!is_float && count > 1 && !llvm::isa<llvm::Constant>(b)) give_up();
      return ir.CreateBinOp(by_type(Instruction::FDiv, Instruction::SDiv, Instruction::UDiv), a, b);
    case And: return ir.CreateAnd(a, b);
    case Or: return ir.CreateOr(a, b);
    case Xor: return ir.CreateXor(a, b);
    case ShiftLeft: return ir.CreateShl(a, b);
    case ShiftRight: return is_signed ? ir.CreateAShr(a, b) : ir.CreateLShr(a, b);
    case Equal: return ir.CreateCmp(is_float ? Compare::FCMP_OEQ : Compare::ICMP_EQ, a, b);
    case Unequal: return ir.CreateCmp(is_float ? Compare::FCMP_UNE : Compare::ICMP_NE, a, b);
    case Less: return ir.CreateCmp(by_type(Compare::FCMP_OLT, Compare::ICMP_SLT, Compare::ICMP_ULT), a, b);
    case AtMost: return ir.CreateCmp(by_type(Compare::FCMP_OLE, Compare::ICMP_SLE, Compare::ICMP_ULE), a, b);
    case Not: return ir.CreateNot(a);
    case Negate: return is_float ? ir.CreateFNeg(a) : ir.CreateNeg(a);
    case Select:
      if (flushed_by(a, operands[1], b) != nullptr && flushed_by(b) != nullptr) return b;
      return ir.CreateSelect(a, operands[1], b);
    default: return emit_intrinsic(primitive, is_signed, operands);
  }
}

Value* emit_conversion(Value* value, Scalar from, Scalar to) {
  llvm::Type* const type = value->getType()->getWithNewType(type_of(to));
  Value* const result =
      current->CreateCast(llvm::CastInst::getCastOpcode(value, from.is_signed, type, to.is_signed), value, type);
  // A number out of an integer's range gives some value, as on the host, and must not poison what it meets.
  return from.is_float && !to.is_float ? current->CreateFreeze(result) : result;
}

Value* emit_reinterpretation(Value* value, Scalar to) {
  return current->cast_bits(value, value->getType()->getWithNewType(type_of(to)));
}

bool rule_out(Value* condition) {
  auto* const test = llvm::dyn_cast<Instruction>(condition);
  if (test == nullptr)
    return llvm::isa<llvm::Constant>(condition) && llvm::cast<llvm::Constant>(condition)->isNullValue();
  if (current->speculates) current->guards.push_back({test});
  return current->speculates;
}

void give_up() { current->gave_up = true; }

Ir::Ir(llvm::LLVMContext& context, unsigned its_wave_size, unsigned its_host_lanes)
    : IRBuilder(context), wave_size(its_wave_size), host_lanes(its_host_lanes) {
  current = this;
}

Ir::~Ir() { current = nullptr; }

Value* Ir::any_guard_fails() {
  // Within one Op, they need not have come in the order of their tests.
  for (auto first = guards.begin(), end = first; first != guards.end(); first = end) {
    end = std::find_if(first, guards.end(), [&](const Guard& guard) {
      return guard.condition->getParent() != first->condition->getParent();
    });
    std::sort(first, end, [](const Guard& a, const Guard& b) {
      return a.condition != b.condition && a.condition->comesBefore(b.condition);
    });
  }
  drop_covered(guards);
  // By mask and by type: the flags so far, and a value that waits for another to share its test for NaN.
  struct Group {
    Value* flags = nullptr;
    Value* waiting = nullptr;
  };
  llvm::MapVector<std::pair<Value*, llvm::Type*>, Group> groups;
  const auto add = [&](Group& group, Value* flags) {
    group.flags = group.flags != nullptr ? CreateOr(group.flags, flags) : flags;
  };
  for (const Guard& guard : std::exchange(guards, {})) {
    // Testing a value where it is made keeps it from holding a register until now.
    const InsertPointGuard restores(*this);
    Value* const tested = nan_tested_by(guard.condition);
    Group& group = groups[{guard.lanes, (tested != nullptr ? tested : guard.condition)->getType()}];
    SetInsertPoint(guard.condition->getParent(), std::next(guard.condition->getIterator()));
    if (tested == nullptr) {
      add(group, guard.condition);
    } else if (Value* const other = std::exchange(group.waiting, tested)) {
      add(group, CreateFCmpUNO(other, std::exchange(group.waiting, nullptr)));
    }
  }
  Value* any = nullptr;
  for (auto& [key, group] : groups) {
    if (group.waiting != nullptr) add(group, CreateFCmpUNO(group.waiting, group.waiting));
    if (lanes_in(group.flags) > wave_size) {
      Value* const halves = CreateSExt(group.flags, group.flags->getType()->getWithNewBitWidth(16));
      group.flags = CreateIsNotNull(cast_bits(halves, llvm::FixedVectorType::get(getInt32Ty(), wave_size)));
    }
    Value* const lanes = key.first != nullptr ? CreateAnd(mask_of(group.flags), key.first) : mask_of(group.flags);
    any = any != nullptr ? CreateOr(any, lanes) : lanes;
  }
  return any != nullptr ? CreateIsNotNull(any) : nullptr;
}

Value* Ir::cast_bits(Value* value, llvm::Type* type) {
  if (const auto* const cast = llvm::dyn_cast<llvm::BitCastInst>(value)) value = cast->getOperand(0);
  return CreateBitCast(value, type);
}

Value* Ir::spread(Value* value, unsigned count) {
  return is_uniform(value) ? CreateVectorSplat(count != 0 ? count : wave_size, value) : value;
}

Value* Ir::flags_of(Value* mask) {
  auto* const known = llvm::dyn_cast<llvm::ConstantInt>(mask);
  if (known == nullptr) return cast_bits(mask, llvm::FixedVectorType::get(getInt1Ty(), wave_size));
  if (known->isZero() || known->isMinusOne()) return getInt1(!known->isZero());
  llvm::SmallVector<llvm::Constant*, 64> flags;
  for (unsigned lane = 0; lane < wave_size; ++lane) flags.push_back(getInt1(known->getValue()[lane]));
  return llvm::ConstantVector::get(flags);
}

Value* Ir::mask_of(Value* flags) {
  if (is_uniform(flags)) return CreateSExt(flags, getIntNTy(wave_size));
  const auto* const known = llvm::dyn_cast<llvm::Constant>(flags);
  if (known == nullptr || known->containsConstantExpression()) return cast_bits(flags, getIntNTy(wave_size));
  u64 mask = 0;
  for (unsigned lane = 0; lane < wave_size; ++lane) mask |= u64{known->getAggregateElement(lane)->isOneValue()} << lane;
  return getIntN(wave_size, mask);
}

Value* Ir::blend(Value* mask, Value* chosen, Value* others) {
  return emit(Primitive::Select, false, flags_of(mask), chosen, others);
}

Value* Ir::lane_of(Value* value, Value* lane) { return is_uniform(value) ? value : CreateExtractElement(value, lane); }

Value* Ir::table(std::span<const u32> words) {
  return llvm::ConstantDataVector::get(getContext(), llvm::ArrayRef(words.data(), wave_size));
}

llvm::BasicBlock* Ir::add_block() { return llvm::BasicBlock::Create(getContext(), "", GetInsertBlock()->getParent()); }

void Ir::require(Value* holds, llvm::BasicBlock* otherwise) {
  if (holds == getTrue()) return;
  llvm::BasicBlock* const next = add_block();
  CreateCondBr(holds, next, otherwise, llvm::MDBuilder(getContext()).createLikelyBranchWeights());
  SetInsertPoint(next);
}

}  // namespace lanewise::sim::jit
