// Loads, stores and atomics.
#include "verify/ir/translator.hpp"
#include "verify/reference/float_intrinsics.hpp"

namespace lanewise::verify {
namespace {

using Atomic = llvm::AtomicRMWInst;
using Kind = Node::Kind;
using llvm::Instruction;

/// A vector whose elements are no whole bytes lies in memory as one integer.
bool is_packed(const Field& field) { return field.elements != 0 && field.type.bits % 8 != 0; }

Rule by_bits(unsigned width, APInt (*function)(const APInt& old, const APInt& value)) {
  return plain_rule(width, [=](Bits in) { return function(in[0], in[1]); });
}

Rule integer_update_rule(Atomic::BinOp operation, unsigned width) {
  using Int = const APInt&;
  switch (operation) {
    case Atomic::Xchg: return [](Operands operands, RuleContext& context) { context.give(*operands[1]); };
    case Atomic::Add: return binary_rule(Instruction::Add);
    case Atomic::Sub: return binary_rule(Instruction::Sub);
    case Atomic::And: return binary_rule(Instruction::And);
    case Atomic::Or: return binary_rule(Instruction::Or);
    case Atomic::Xor: return binary_rule(Instruction::Xor);
    case Atomic::Nand: return by_bits(width, [](Int old, Int value) { return ~(old & value); });
    case Atomic::Max: return known_bits_rule(llvm::KnownBits::smax);
    case Atomic::Min: return known_bits_rule(llvm::KnownBits::smin);
    case Atomic::UMax: return known_bits_rule(llvm::KnownBits::umax);
    case Atomic::UMin: return known_bits_rule(llvm::KnownBits::umin);
    case Atomic::USubSat: return saturating_rule(&APInt::usub_sat);
    case Atomic::UIncWrap:
      return by_bits(width, [](Int old, Int value) { return old.uge(value) ? old ^ old : old + 1; });
    case Atomic::UDecWrap:
      return by_bits(width, [](Int old, Int value) { return old.isZero() || old.ugt(value) ? value : old - 1; });
    default: return by_bits(width, [](Int old, Int value) { return old.uge(value) ? old - value : old; });
  }
}

Rule float_update_rule(const Atomic& atomic, FloatSetting setting) {
  const bool may_flush = atomic.hasMetadata("amdgpu.ignore.denormal.mode") ||
                         atomic.getFunction()->hasFnAttribute("amdgpu-unsafe-fp-atomics");
  if (may_flush) setting.result_mode = setting.source_mode = llvm::DenormalMode::getDynamic();
  switch (atomic.getOperation()) {
    case Atomic::FAdd: return arithmetic_rule(Instruction::FAdd, setting);
    case Atomic::FSub: return arithmetic_rule(Instruction::FSub, setting);
    case Atomic::FMax: return extreme_rule(setting, Extreme::Maximum, NanOperand::LosesIfQuiet);
    case Atomic::FMin: return extreme_rule(setting, Extreme::Minimum, NanOperand::LosesIfQuiet);
    case Atomic::FMaximum: return extreme_rule(setting, Extreme::Maximum, NanOperand::Wins);
    case Atomic::FMinimum: return extreme_rule(setting, Extreme::Minimum, NanOperand::Wins);
    default: throw unsupported("atomicrmw {} is not modelled", Atomic::getOperationName(atomic.getOperation()).str());
  }
}

/// Updates with one value in all threads give the same in any order, whatever their kind.
u32 commuting_class(const Atomic& atomic, const Globals& globals) {
  const Atomic::BinOp operation = atomic.getOperation();
  if (!atomic.use_empty()) return 0;
  constexpr std::array kCommuting{Atomic::Add, Atomic::Sub, Atomic::And,  Atomic::Or,  Atomic::Xor,
                                  Atomic::Max, Atomic::Min, Atomic::UMax, Atomic::UMin};
  if (llvm::is_contained(kCommuting, operation)) return operation;
  const auto* const argument = llvm::dyn_cast<llvm::Argument>(atomic.getValOperand());
  const bool is_uniform =
      llvm::isa<llvm::Constant>(atomic.getValOperand()) ||
      (argument != nullptr && argument->getParent() == &globals.entry && globals.subject.is_kernel());
  return is_uniform ? static_cast<u32>(Atomic::BAD_BINOP + globals.script.rules.size()) : 0;
}

}  // namespace

SyncScope scope_of(const Instruction& instruction) {
  const std::optional<llvm::SyncScope::ID> id = llvm::getAtomicSyncScopeID(&instruction);
  if (!id) return SyncScope::Thread;
  const llvm::StringRef name = instruction.getContext().getSyncScopeName(*id).value_or("");
  if (name.starts_with("singlethread")) return SyncScope::Thread;
  if (name.starts_with("wavefront")) return SyncScope::Wave;
  // Without clusters, a PTX block is a cluster by itself.
  const bool is_of_workgroup = name.starts_with("workgroup") || name == "block" || name == "cluster";
  return is_of_workgroup ? SyncScope::Workgroup : SyncScope::Launch;
}

Places Translator::load(Node access, llvm::Type* type, const ValuePromises& promises) {
  Places results;
  access.kind = Kind::Load;
  for (const Field& field : globals.fields_of(type)) {
    if (is_packed(field) && field.element != 0) continue;
    access.type = is_packed(field) ? ScalarType::integer(field.type.bits * field.elements) : field.type;
    access.offset = field.offset;
    if (Fit fit = promises.fit(field.type); fit && !is_packed(field))
      access.fit = &globals.script.fits.emplace_back(std::move(fit));
    results.append(regroup({add(access)}, access.type.bits, field.elements, field.type.bits));
  }
  return promised(results, type, promises);
}

void Translator::store(const llvm::StoreInst& store) {
  const Places value = stored_value(store);
  llvm::Type* const type = store.getValueOperand()->getType();
  Node node{.kind = Kind::Store,
            .operands = {places(store.getPointerOperand())[0], 0},
            .alignment = store.getAlign().value(),
            .promises = globals.access_promises(store),
            .scope = scope_of(store)};
  u64 end = 0;
  const auto pad_to = [&](u64 offset) {
    for (node.type = ScalarType::integer(8); end < offset; ++end) {
      node.offset = end;
      node.operands[1] = globals.constant(Scalar::any(8, true));
      add(node);
    }
  };
  for (const auto [index, field] : llvm::enumerate(globals.fields_of(type))) {
    if (is_packed(field) && field.element != 0) continue;
    pad_to(field.offset);
    node.type = is_packed(field) ? ScalarType::integer(field.type.bits * field.elements) : field.type;
    node.offset = field.offset;
    node.operands[1] = is_packed(field)
                           ? one(concatenate_rule(), Places(llvm::ArrayRef(value).slice(index, field.elements)))
                           : value[index];
    add(node);
    end = field.offset + node.type.bytes();
  }
  pad_to(globals.layout.getTypeStoreSize(type));
}

Places Translator::update(const Atomic& atomic) {
  const ScalarType type = globals.scalar_type_of(atomic.getType());
  const Rule* const rule = &globals.script.rules.emplace_back(
      atomic.isFloatingPointOperation() ? float_update_rule(atomic, setting_of(atomic))
                                        : integer_update_rule(atomic.getOperation(), type.bits));
  globals.subject.counts_threads = true;
  const Place pointer = places(atomic.getPointerOperand())[0];
  Places results;
  for (const Place value : places(atomic.getValOperand())) {
    results.push_back(add({.kind = Kind::Atomic,
                           .type = type,
                           .operands = {pointer, value},
                           .rule = rule,
                           .offset = results.size() * type.bytes(),
                           .alignment = atomic.getAlign().value(),
                           .promises = globals.access_promises(atomic),
                           .scope = scope_of(atomic),
                           .commutes = commuting_class(atomic, globals)}));
  }
  return results;
}

Places Translator::exchange(const llvm::AtomicCmpXchgInst& atomic) {
  const ScalarType type = globals.scalar_type_of(atomic.getCompareOperand()->getType());
  const auto as_bits = [&](const llvm::Value* value) { return each(address_rule(), {places(value)})[0]; };
  const Place expected = as_bits(atomic.getCompareOperand());
  const Rule* const rule =
      &globals.script.rules.emplace_back(plain_rule(type.bits, [](Bits in) { return in[0] == in[1] ? in[2] : in[0]; }));
  globals.subject.counts_threads = true;
  const Place old =
      add({.kind = Kind::Atomic,
           .type = ScalarType::integer(type.bits),
           .operands = {places(atomic.getPointerOperand())[0], expected, as_bits(atomic.getNewValOperand())},
           .rule = rule,
           .alignment = atomic.getAlign().value(),
           .promises = globals.access_promises(atomic),
           .scope = scope_of(atomic)});
  return {old, one(compare_rule(llvm::CmpInst::ICMP_EQ), {old, expected})};
}

}  // namespace lanewise::verify
