// What metadata promises of an access: TBAA types, alias scopes, invariance and address spaces.
#include <llvm/IR/IntrinsicInst.h>

#include <llvm/IR/IntrinsicsNVPTX.h>
#include "verify/ir/translator.hpp"

namespace lanewise::verify {
namespace {

using Context = llvm::LLVMContext;
using llvm::MDNode;

constexpr unsigned kSpaces = number_of(AddressSpace::Private) + 1;

const MDNode* node_at(const MDNode& node, unsigned index) {
  return index < node.getNumOperands() ? llvm::dyn_cast_or_null<MDNode>(node.getOperand(index)) : nullptr;
}

/// 0 if there is none, as TBAA takes it.
u64 number_at(const MDNode& node, unsigned index) {
  const auto* const number = index < node.getNumOperands()
                                 ? llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(node.getOperand(index))
                                 : nullptr;
  return number == nullptr ? 0 : number->getLimitedValue();
}

/// A type is its name, and then a parent or field and its offset for each that it has.
std::optional<TypeTag> type_tag(Globals& globals, const MDNode& tag) {
  TypeTag result;
  u64 offset = number_at(tag, 2);
  for (const MDNode* type = node_at(tag, 0); type != nullptr;) {
    // The format with sizes, which LangRef does not describe, starts with the parent.
    const bool has_sizes = type->getNumOperands() >= 3 && node_at(*type, 0) != nullptr;
    result.root = globals.number_of(type);
    if (has_sizes || llvm::is_contained(llvm::make_first_range(result.path), result.root)) return std::nullopt;
    result.path.emplace_back(result.root, offset);
    unsigned field = 1;
    while (field + 2 < type->getNumOperands() && number_at(*type, field + 3) <= offset) field += 2;
    offset -= number_at(*type, field + 1);
    type = node_at(*type, field);
  }
  return result.path.empty() ? std::nullopt : std::optional(result);
}

std::vector<std::vector<u32>> scopes_by_domain(Globals& globals, const MDNode& list) {
  std::map<u32, std::vector<u32>> domains;
  for (unsigned index = 0; index < list.getNumOperands(); ++index) {
    if (const MDNode* const scope = node_at(list, index))
      domains[globals.number_of(node_at(*scope, 1))].push_back(globals.number_of(scope));
  }
  std::vector<std::vector<u32>> lists;
  for (auto& [domain, scopes] : domains) {
    std::ranges::sort(scopes);
    scopes.erase(std::ranges::unique(scopes).begin(), scopes.end());
    lists.push_back(std::move(scopes));
  }
  return lists;
}

u32 spaces_in(const MDNode& metadata) {
  u32 spaces = 0;
  for (const llvm::ConstantRange& range : ranges_in(metadata)) {
    for (unsigned space = 0; space < kSpaces; ++space)
      spaces |= range.contains(APInt(range.getBitWidth(), space)) ? 1U << space : 0;
  }
  return spaces;
}

/// AMDGPUUsage and the PTX manual say that such memory does not change while the kernel runs.
bool uses_constant_memory(const llvm::Instruction& instruction) {
  const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
  if (const auto* const copy = llvm::dyn_cast<llvm::MemTransferInst>(&instruction)) pointer = copy->getRawSource();
  if (pointer != nullptr) return address_space(pointer->getType()->getPointerAddressSpace()) == AddressSpace::Constant;
  const auto* const call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call != nullptr && llvm::is_contained({llvm::Intrinsic::nvvm_ldu_global_i, llvm::Intrinsic::nvvm_ldu_global_f,
                                                llvm::Intrinsic::nvvm_ldu_global_p},
                                               call->getIntrinsicID());
}

}  // namespace

std::vector<llvm::ConstantRange> ranges_in(const MDNode& metadata) {
  std::vector<llvm::ConstantRange> ranges;
  const auto bound = [&](unsigned index) {
    return llvm::mdconst::extract<llvm::ConstantInt>(metadata.getOperand(index))->getValue();
  };
  for (unsigned index = 0; index + 1 < metadata.getNumOperands(); index += 2)
    ranges.push_back(llvm::ConstantRange::getNonEmpty(bound(index), bound(index + 1)));
  return ranges;
}

std::vector<u32> Globals::scopes_in(const MDNode& list) {
  std::vector<u32> scopes;
  for (const std::vector<u32>& domain : scopes_by_domain(*this, list)) llvm::append_range(scopes, domain);
  std::ranges::sort(scopes);
  return scopes;
}

const AccessPromises* Globals::access_promises(const AccessMetadata& metadata) {
  if (metadata == AccessMetadata{}) return nullptr;
  const AccessPromises*& known = access_promises_[metadata];
  if (known != nullptr) return known;
  AccessPromises promises{.is_invariant = metadata.is_invariant,
                          .is_in_invariant_group = metadata.is_in_invariant_group};
  if (metadata.type != nullptr) {
    promises.type = type_tag(*this, *metadata.type);
    if (!promises.type) leave_undecided("the metadata tbaa is modelled only in LangRef's format");
    promises.is_invariant = promises.is_invariant || (promises.type && number_at(*metadata.type, 3) != 0);
  }
  if (metadata.scopes != nullptr) promises.scopes = scopes_by_domain(*this, *metadata.scopes);
  if (metadata.noalias != nullptr) promises.noalias_scopes = scopes_in(*metadata.noalias);
  if (metadata.spaces != nullptr) promises.excluded_spaces = spaces_in(*metadata.spaces);
  return known = &script.access_promises.emplace_back(std::move(promises));
}

const AccessPromises* Globals::access_promises(const llvm::Instruction& instruction) {
  const AccessPromises* const promises = access_promises(
      {instruction.getMetadata(Context::MD_tbaa), instruction.getMetadata(Context::MD_alias_scope),
       instruction.getMetadata(Context::MD_noalias), instruction.getMetadata(Context::MD_noalias_addrspace),
       instruction.hasMetadata(Context::MD_invariant_load) || uses_constant_memory(instruction),
       instruction.hasMetadata(Context::MD_invariant_group)});
  if (promises != nullptr && promises->is_invariant && llvm::isa<llvm::StoreInst>(instruction))
    leave_undecided("it stores to memory that it calls constant");
  return promises;
}

void Translator::copy_fields(const Node& whole, const llvm::CallInst& call, const MDNode& fields) {
  const auto* const length = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(2));
  const auto add_part = [&](Node part, u64 first, u64 end) {
    if (first >= end) return;
    for (unsigned side = 0; side < (part.kind == Node::Kind::Copy ? 2U : 1U); ++side) {
      const unsigned width = globals.scalar_type_of(call.getArgOperand(side)->getType()).bits;
      part.operands[side] = one(offset_rule(false, false), {whole.operands[side], number(width, first)});
    }
    part.operands[2] = number(64, end - first);
    part.alignment = part.offset = 1;
    add(std::move(part));
  };
  // The whole copy checks its alignment and overlap. Doing a field again then only adds its type.
  add(whole);
  if (length == nullptr || whole.may_overlap)
    return globals.leave_undecided("the metadata tbaa.struct is modelled only on a memcpy of fixed size");
  const Node padding{.kind = Node::Kind::Fill, .operands = {0, globals.constant(Scalar::any(8, true)), 0}};
  const u64 size = length->getLimitedValue();
  u64 done = 0;
  for (unsigned index = 0; index + 2 < fields.getNumOperands(); index += 3) {
    const u64 first = std::min(number_at(fields, index), size);
    const u64 end = first + std::min(number_at(fields, index + 1), size - first);
    Node field = whole;
    field.promises = globals.access_promises({.type = node_at(fields, index + 2)});
    add_part(padding, done, first);
    add_part(field, first, end);
    done = std::max(done, end);
  }
  add_part(padding, done, size);
}

}  // namespace lanewise::verify
