// Instructions. A value is a list of places, so what only rearranges scalars needs no node.
#include "verify/ir/translator.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

namespace lanewise::verify {
namespace {

using llvm::Attribute;
using llvm::Instruction;
using Kind = Node::Kind;

constexpr size_t kMostNodes = 4'000'000;

PoisonFlags poison_flags_of(const Instruction& instruction) {
  const bool may_wrap = llvm::isa<llvm::OverflowingBinaryOperator, llvm::TruncInst>(instruction);
  return {may_wrap && instruction.hasNoUnsignedWrap(), may_wrap && instruction.hasNoSignedWrap(),
          !may_wrap && instruction.hasPoisonGeneratingFlags()};
}

/// Where an extractvalue or insertvalue's part starts among the scalars.
size_t first_of(const Globals& globals, llvm::Type* type, llvm::ArrayRef<unsigned> indices) {
  size_t first = 0;
  for (const unsigned index : indices) {
    for (unsigned earlier = 0; earlier < index; ++earlier)
      first += globals.fields_of(llvm::GetElementPtrInst::getTypeAtIndex(type, earlier)).size();
    type = llvm::GetElementPtrInst::getTypeAtIndex(type, index);
  }
  return first;
}

}  // namespace

Places Translator::places(const llvm::Value* value) {
  if (const auto known = places_.find(value); known != places_.end()) return known->second;
  const auto* const constant = llvm::dyn_cast<llvm::Constant>(value);
  if (constant == nullptr) throw unsupported("inline assembly is not modelled");
  const Places made = globals.constants(*constant);
  return places_[value] = made;
}

Place Translator::add(Node node) {
  if (procedure_.nodes.size() > kMostNodes) throw unsupported("it has over {} scalar operations", kMostNodes);
  node.result = procedure_.registers++;
  return procedure_.nodes.emplace_back(std::move(node)).result;
}

Places Translator::each(Rule rule, std::span<const Places> operands) {
  const Rule* const kept = &globals.script.rules.emplace_back(std::move(rule));
  size_t count = 0;
  for (const Places& operand : operands) count = std::max(count, operand.size());
  Places results;
  for (size_t index = 0; index < count; ++index) {
    Node node{.rule = kept};
    for (const Places& operand : operands) node.operands.push_back(operand[operand.size() == 1 ? 0 : index]);
    results.push_back(add(std::move(node)));
  }
  return results;
}

Place Translator::one(Rule rule, Places operands) {
  return add({.operands = std::move(operands), .rule = &globals.script.rules.emplace_back(std::move(rule))});
}

Places Translator::regroup(const Places& from, unsigned from_bits, unsigned count, unsigned bits) {
  if (from_bits == bits) return from;
  Places results;
  for (unsigned index = 0; index < count; ++index) {
    const unsigned first = index * bits / from_bits;
    const Places parts(from.begin() + first, from.begin() + llvm::divideCeil((index + 1) * bits, from_bits));
    const Place joined = parts.size() == 1 ? parts[0] : one(concatenate_rule(), parts);
    results.push_back(parts.size() * from_bits == bits
                          ? joined
                          : one(extract_rule((index * bits) - (first * from_bits), bits), {joined}));
  }
  return results;
}

llvm::FastMathFlags Translator::flags_of(const Instruction& instruction) const {
  const Build& build = globals.build;
  const auto is_on = [&](const std::string& name) { return globals.is_on(function_, name); };
  llvm::FastMathFlags flags;
  if (is_on("unsafe-fp-math")) flags.set();
  flags.setNoNaNs(is_on("no-nans-fp-math"));
  flags.setNoInfs(is_on("no-infs-fp-math"));
  if (is_on("no-signed-zeros-fp-math")) flags.setNoSignedZeros();
  if (build.flag("fp-contract") == "fast" || build.enables("nvptx-fma-level") || is_on("less-precise-fpmad"))
    flags.setAllowContract();
  const bool coarse_division =
      build.flag("nvptx-prec-divf32").value_or("2") < "2" && instruction.getOpcode() == Instruction::FDiv;
  const bool coarse_root = build.flag("nvptx-prec-sqrtf32") && !build.enables("nvptx-prec-sqrtf32") &&
                           llvm::isa<llvm::CallInst>(instruction);
  if (is_on("approx-func-fp-math") || coarse_division || coarse_root) flags.setApproxFunc();
  if (llvm::isa<llvm::FPMathOperator>(instruction)) flags |= instruction.getFastMathFlags();
  return flags;
}

FloatSetting Translator::setting_of(const Instruction& instruction, const llvm::Type* result) const {
  const llvm::Value* const first = instruction.getOperand(llvm::isa<llvm::AtomicRMWInst>(instruction) ? 1 : 0);
  FloatSetting setting{.result = globals.scalar_type_of(result != nullptr ? result : instruction.getType()),
                       .source = globals.scalar_type_of(first->getType()),
                       .flags = flags_of(instruction)};
  if (const auto* const math = llvm::dyn_cast<llvm::FPMathOperator>(&instruction)) setting.ulps = math->getFPAccuracy();
  // A callee runs in its caller's mode, whatever its own attributes say.
  const auto mode_of = [&](const ScalarType& type) {
    const llvm::DenormalMode own = globals.denormal_mode(function_, type.kind == ScalarType::Kind::Float);
    return own == globals.denormal_mode(globals.entry, type.kind == ScalarType::Kind::Float)
               ? own
               : llvm::DenormalMode::getDynamic();
  };
  setting.result_mode = mode_of(setting.result);
  setting.source_mode = mode_of(setting.source);
  setting.quiets = globals.subject.quiets_nans;
  return setting;
}

Places Translator::with_flags(Places value, llvm::Type* type, const Instruction& instruction) {
  if (!llvm::isa<llvm::FPMathOperator>(instruction)) return value;
  const llvm::FastMathFlags flags = flags_of(instruction);
  if (!flags.noNaNs() && !flags.noInfs() && !flags.noSignedZeros()) return value;
  const bool selects = llvm::isa<llvm::SelectInst>(instruction);
  for (const auto [index, field] : llvm::enumerate(globals.fields_of(type))) {
    if (!field.type.is_float()) continue;
    Places operands{value[index]};
    if (selects) operands.append({places(instruction.getOperand(1))[index], places(instruction.getOperand(2))[index]});
    value[index] = one(sign_rule(SignChange::Keep, {.result = field.type, .flags = flags}), operands);
  }
  return value;
}

void Translator::take_arguments() {
  if (function_.isVarArg()) throw unsupported("variable arguments are not modelled");
  for (const llvm::Argument& argument : function_.args()) {
    Places& own = places_[&argument];
    while (own.size() < globals.fields_of(argument.getType()).size()) own.push_back(procedure_.registers++);
  }
  procedure_.arguments = procedure_.registers;
  for (const llvm::Argument& argument : function_.args()) {
    Places value = promised(places_[&argument], argument.getType(), globals.promises_of(argument));
    if (argument.hasByValAttr() && (&function_ != &globals.entry || !function_.use_empty())) {
      const u64 bytes = globals.layout.getTypeAllocSize(argument.getParamByValType());
      const u64 alignment =
          argument.getParamAlign().value_or(globals.layout.getABITypeAlign(argument.getParamByValType())).value();
      const Place copy = add({.kind = Kind::Allocate,
                              .type = globals.scalar_type_of(argument.getType()),
                              .operands = {number(64, 1)},
                              .offset = bytes,
                              .alignment = alignment});
      add({.kind = Kind::Copy,
           .operands = {copy, value[0], number(64, bytes)},
           .offset = 1,
           .promises = &globals.script.access_promises.emplace_back(AccessPromises{.is_byval_copy = true})});
      value = {copy};
    }
    places_[&argument] = value;
  }
}

void Translator::translate() {
  audit(globals, function_);
  procedure_.signature = globals.signature_of(function_);
  take_arguments();
  has_entered_ = enter_function();
  llvm::DenseMap<const llvm::BasicBlock*, u32> starts;
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function_)) {
    starts[block] = static_cast<u32>(procedure_.nodes.size());
    for (const Instruction& instruction : *block) {
      const Places value = translate(instruction);
      places_[&instruction] = value;
    }
  }
  for (const auto& [node, terminator] : branches_) {
    const bool is_two_way = llvm::isa<llvm::BranchInst>(terminator) && terminator->getNumSuccessors() == 2;
    for (auto [index, edge] : llvm::enumerate(procedure_.nodes[node].edges)) {
      const llvm::BasicBlock* const target =
          terminator->getSuccessor(static_cast<unsigned>(is_two_way ? 1 - index : index));
      edge.target = starts[target];
      for (const llvm::PHINode& phi : target->phis()) {
        const Places incoming = places(phi.getIncomingValueForBlock(terminator->getParent()));
        for (const auto [to, from] : llvm::zip(phis_[&phi], incoming)) edge.moves.emplace_back(to, from);
      }
    }
  }
}

void Translator::branch(const Instruction& terminator) {
  Node node{.kind = Kind::Branch, .edges = {{}}};
  if (const auto* const choice = llvm::dyn_cast<llvm::SwitchInst>(&terminator)) {
    node.operands = places(choice->getCondition());
    for (const auto& option : choice->cases()) {
      node.edges.push_back({option.getCaseValue()->getValue()});
      globals.subject.constants.emplace_back(globals.scalar_type_of(option.getCaseValue()->getType()),
                                             node.edges.back().value);
    }
  } else if (terminator.getNumSuccessors() == 2) {
    node.operands = places(terminator.getOperand(0));
    node.edges.push_back({APInt(1, 1)});
  }
  branches_.emplace_back(procedure_.nodes.size(), &terminator);
  add(std::move(node));
}

Places Translator::cast(const llvm::CastInst& cast) {
  Places from = places(cast.getOperand(0));
  const ScalarType source = globals.scalar_type_of(cast.getSrcTy());
  const ScalarType type = globals.scalar_type_of(cast.getDestTy());
  switch (cast.getOpcode()) {
    case Instruction::Trunc:
    case Instruction::ZExt:
    case Instruction::SExt:
      globals.subject.shifts.push_back(std::min(source.bits, type.bits));
      return each(resize_rule(type.bits, cast.getOpcode() == Instruction::SExt, poison_flags_of(cast)), {from});
    case Instruction::PtrToInt:
    case Instruction::PtrToAddr: return each(resize_rule(type.bits, false), {each(address_rule(), {from})});
    case Instruction::IntToPtr: return each(resize_rule(type.bits, false), {from});
    case Instruction::AddrSpaceCast:
      if (type.space == AddressSpace::Generic) globals.backend.cast_to_generic(*this, source.space);
      return each(space_cast_rule(source, type, globals.backend.facts.constant_memory), {from});
    case Instruction::BitCast:
      return regroup(from, source.bits, static_cast<unsigned>(globals.fields_of(cast.getDestTy()).size()), type.bits);
    default: break;
  }
  FloatSetting setting = setting_of(cast);
  if (!type.is_float()) setting.rounding = llvm::RoundingMode::TowardZero;
  if (cast.getOpcode() == Instruction::UIToFP && cast.hasNonNeg())
    from = each(resize_rule(source.bits, false, {.exact = true}), {from});
  return each(convert_rule(setting, cast.getOpcode() == Instruction::SIToFP || cast.getOpcode() == Instruction::FPToSI),
              {from});
}

Places Translator::offset(const llvm::GetElementPtrInst& instruction) {
  Places pointer = places(instruction.getPointerOperand());
  const unsigned width = globals.scalar_type_of(instruction.getType()).bits;
  const bool signed_fits = instruction.hasNoUnsignedSignedWrap();
  const bool unsigned_fits = instruction.hasNoUnsignedWrap();
  for (auto step = llvm::gep_type_begin(instruction); step != llvm::gep_type_end(instruction); ++step) {
    Places bytes = places(step.getOperand());
    if (llvm::StructType* const structure = step.getStructTypeOrNull()) {
      const u64 index = llvm::cast<llvm::Constant>(step.getOperand())->getUniqueInteger().getZExtValue();
      bytes.assign(
          bytes.size(),
          number(width, globals.layout.getStructLayout(structure)->getElementOffset(static_cast<unsigned>(index))));
    } else {
      if (step.getSequentialElementStride(globals.layout).isScalable())
        throw unsupported("scalable vectors are not modelled");
      // An index so large that it wraps round to its object again is allowed, but not judged: no real code has one.
      const unsigned index_bits = globals.scalar_type_of(step.getOperand()->getType()).bits;
      if (index_bits != width)
        bytes = each(resize_rule(width, true, {.nuw = unsigned_fits, .nsw = index_bits > width}), {bytes});
      const u64 stride = step.getSequentialElementStride(globals.layout);
      if (stride != 1)
        bytes = each(binary_rule(Instruction::Mul, {unsigned_fits, true}), {bytes, {number(width, stride)}});
    }
    pointer = each(offset_rule(signed_fits, unsigned_fits), {pointer, bytes});
  }
  return pointer;
}

/// extractelement and insertelement.
Places Translator::element(const Instruction& instruction) {
  Places vector = places(instruction.getOperand(0));
  const bool inserts = instruction.getOpcode() == Instruction::InsertElement;
  const llvm::Value* const index = instruction.getOperand(inserts ? 2 : 1);
  const Place value = inserts ? places(instruction.getOperand(1))[0] : 0;
  if (const auto* const fixed = llvm::dyn_cast<llvm::ConstantInt>(index);
      fixed != nullptr && fixed->getValue().ult(vector.size())) {
    if (!inserts) return {vector[fixed->getZExtValue()]};
    vector[fixed->getZExtValue()] = value;
    return vector;
  }
  const unsigned width = std::max(globals.scalar_type_of(index->getType()).bits, 32U);
  const Places wanted = each(range_rule({llvm::ConstantRange(APInt(width, 0), APInt(width, vector.size()))}),
                             {each(resize_rule(width, false), {places(index)})});
  Places numbers;
  while (numbers.size() < vector.size()) numbers.push_back(number(width, numbers.size()));
  const Places matches = each(compare_rule(llvm::CmpInst::ICMP_EQ), {wanted, numbers});
  if (inserts) return each(select_rule(), {matches, {value}, vector});
  Place result = vector[0];
  for (const auto [match, candidate] : llvm::zip(matches, vector))
    result = one(select_rule(), {match, candidate, result});
  return {result};
}

Places Translator::allocate(const llvm::AllocaInst& allocation) {
  if (allocation.getAllocatedType()->isScalableTy()) throw unsupported("scalable vectors are not modelled");
  const Place pointer = add({.kind = Kind::Allocate,
                             .type = globals.scalar_type_of(allocation.getType()),
                             .operands = places(allocation.getArraySize()),
                             .offset = globals.layout.getTypeAllocSize(allocation.getAllocatedType()),
                             .alignment = allocation.getAlign().value()});
  const auto starts_life = [](const llvm::User* user) {
    const auto* const call = llvm::dyn_cast<llvm::IntrinsicInst>(user);
    return call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::lifetime_start;
  };
  if (llvm::any_of(allocation.users(), starts_life)) add({.kind = Kind::EndLife, .operands = {pointer}});
  return {pointer};
}

void Translator::give_back(const Instruction& ret) {
  llvm::Type* const type = function_.getReturnType();
  Places value = ret.getNumOperands() == 0 ? Places{} : places(ret.getOperand(0));
  if (function_.hasFnAttribute(Attribute::NoCreateUndefOrPoison)) each(require_defined_rule(), {value});
  for (const llvm::Argument& argument : function_.args()) {
    if (argument.hasReturnedAttr()) demand_returned(value, places(&argument));
  }
  value = promised(value, type, ValuePromises::of(function_.getAttributes().getRetAttrs(), globals.layout));
  if (has_entered_) value = leave(value, type);
  add({.kind = function_.doesNotReturn() ? Kind::Unreachable : Kind::Return, .operands = value});
}

Places Translator::translate(const Instruction& instruction) {
  const auto operand = [&](unsigned index) { return places(instruction.getOperand(index)); };
  const unsigned opcode = instruction.getOpcode();
  if (const auto* const conversion = llvm::dyn_cast<llvm::CastInst>(&instruction)) return cast(*conversion);
  if (instruction.isBinaryOp()) {
    if (const auto* const amount = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
        amount != nullptr && instruction.isShift())
      globals.subject.shifts.push_back(static_cast<unsigned>(amount->getLimitedValue(1024)));
    const bool on_floats = instruction.getType()->isFPOrFPVectorTy();
    return each(on_floats ? arithmetic_rule(opcode, setting_of(instruction))
                          : binary_rule(opcode, poison_flags_of(instruction)),
                {operand(0), operand(1)});
  }
  switch (opcode) {
    case Instruction::FNeg: return each(sign_rule(SignChange::Flip, setting_of(instruction)), {operand(0)});
    case Instruction::ICmp: {
      const auto& compare = llvm::cast<llvm::ICmpInst>(instruction);
      const ScalarType type = globals.scalar_type_of(compare.getOperand(0)->getType());
      const Rule rule = compare_rule(compare.getPredicate(), compare.hasSameSign());
      return each(type.is_pointer() ? pointer_compare_rule(rule, compare.isEquality(), type.space) : rule,
                  {operand(0), operand(1)});
    }
    case Instruction::FCmp:
      return each(float_compare_rule(llvm::cast<llvm::FCmpInst>(instruction).getPredicate(), setting_of(instruction)),
                  {operand(0), operand(1)});
    case Instruction::Select:
      return operand(1).empty() ? Places{}
                                : with_flags(each(select_rule(), {operand(0), operand(1), operand(2)}),
                                             instruction.getType(), instruction);
    case Instruction::Freeze: return each(freeze_rule(), {operand(0)});
    case Instruction::PHI: {
      Places& own = phis_[llvm::cast<llvm::PHINode>(&instruction)];
      for (size_t count = globals.fields_of(instruction.getType()).size(); count > 0; --count)
        own.push_back(procedure_.registers++);
      return with_flags(own, instruction.getType(), instruction);
    }
    case Instruction::ExtractElement:
    case Instruction::InsertElement: return element(instruction);
    case Instruction::ShuffleVector: {
      Places both = operand(0);
      both.append(operand(1));
      const Place poison = globals.constant(Scalar::poisoned(globals.scalar_type_of(instruction.getType()).bits));
      return llvm::map_to_vector<4>(llvm::cast<llvm::ShuffleVectorInst>(instruction).getShuffleMask(),
                                    [&](int index) { return index < 0 ? poison : both[static_cast<size_t>(index)]; });
    }
    case Instruction::ExtractValue: {
      const size_t first = first_of(globals, instruction.getOperand(0)->getType(),
                                    llvm::cast<llvm::ExtractValueInst>(instruction).getIndices());
      return Places(llvm::ArrayRef<Place>(operand(0)).slice(first, globals.fields_of(instruction.getType()).size()));
    }
    case Instruction::InsertValue: {
      Places whole = operand(0);
      llvm::copy(operand(1), whole.begin() + first_of(globals, instruction.getType(),
                                                      llvm::cast<llvm::InsertValueInst>(instruction).getIndices()));
      return whole;
    }
    case Instruction::GetElementPtr: return offset(llvm::cast<llvm::GetElementPtrInst>(instruction));
    case Instruction::Alloca: return allocate(llvm::cast<llvm::AllocaInst>(instruction));
    case Instruction::Load:
      return load({.operands = operand(0),
                   .alignment = llvm::cast<llvm::LoadInst>(instruction).getAlign().value(),
                   .promises = globals.access_promises(instruction),
                   .scope = scope_of(instruction)},
                  instruction.getType(), ValuePromises::of(instruction, globals.build));
    case Instruction::Store: store(llvm::cast<llvm::StoreInst>(instruction)); return {};
    case Instruction::AtomicRMW: return update(llvm::cast<llvm::AtomicRMWInst>(instruction));
    case Instruction::AtomicCmpXchg: return exchange(llvm::cast<llvm::AtomicCmpXchgInst>(instruction));
    case Instruction::Fence: {
      const auto& fence = llvm::cast<llvm::FenceInst>(instruction);
      // A narrower fence orders less than all that a barrier separates, so it counts for nothing.
      const llvm::StringRef scope = fence.getContext().getSyncScopeName(fence.getSyncScopeID()).value_or("");
      if (scope.contains("one-as") || scope_of(fence) < SyncScope::Workgroup ||
          fence.hasMetadata(llvm::LLVMContext::MD_mmra))
        return {};
      add({.kind = Kind::Fence,
           .acquires = isAcquireOrStronger(fence.getOrdering()),
           .releases = isReleaseOrStronger(fence.getOrdering())});
      return {};
    }
    case Instruction::Call: return call(llvm::cast<llvm::CallInst>(instruction));
    case Instruction::Br:
    case Instruction::Switch: branch(instruction); return {};
    case Instruction::Ret: give_back(instruction); return {};
    case Instruction::Unreachable: add({.kind = Kind::Unreachable}); return {};
    default: break;
  }
  throw unsupported("the instruction {} is not modelled", instruction.getOpcodeName());
}

}  // namespace lanewise::verify
