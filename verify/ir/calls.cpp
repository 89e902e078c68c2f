// Calls of functions and intrinsics.
#include <llvm/IR/IntrinsicInst.h>

#include "verify/ir/intrinsics.hpp"

namespace lanewise::verify {

using Kind = Node::Kind;

Rule spoiled_by_rule() {
  return [](Operands in, RuleContext& context) {
    context.give(in[1]->is_known() ? *in[0] : Scalar::poisoned(in[0]->width()));
  };
}

Places Translator::call_intrinsic(const llvm::CallInst& call, std::vector<Places> operands) {
  IntrinsicCall intrinsic{*this, call, std::move(operands)};
  const Translation* const meaning = globals.backend.intrinsics().find(call.getIntrinsicID());
  if (meaning == nullptr) throw intrinsic.not_modelled();
  Places results = (*meaning)(intrinsic);
  // One that crosses lanes only moves values.
  return call.isConvergent() ? intrinsic.with_flags(std::move(results)) : results;
}

Places Translator::call_function(const llvm::CallInst& call, std::vector<Places> operands) {
  Node node{.kind = Kind::Call, .operands = places(call.getCalledOperand()), .signature = globals.signature_of(call)};
  if (const llvm::MDNode* const callees = call.getMetadata(llvm::LLVMContext::MD_callees))
    demand_callee(node.operands[0], *callees);
  // The call's flags are about its arguments too.
  Places flagged;
  for (const auto [argument, value] : llvm::zip(call.args(), operands)) {
    for (const auto [before, after] : llvm::zip(value, with_flags(value, argument->getType(), call))) {
      node.operands.push_back(after);
      if (after != before && (flags_of(call).noNaNs() || flags_of(call).noInfs())) flagged.push_back(after);
    }
  }
  const size_t count = globals.fields_of(call.getType()).size();
  Places results{add(std::move(node))};
  while (results.size() < count) results.push_back(procedure_.registers++);
  results.resize(count);
  for (const Place argument : flagged) results = each(spoiled_by_rule(), {results, {argument}});
  return with_flags(results, call.getType(), call);
}

Places Translator::call(const llvm::CallInst& call) {
  const llvm::AttributeList attributes = call.getAttributes();
  std::vector<Places> operands;
  std::optional<Places> returned;
  for (const llvm::Use& argument : call.args()) {
    if (argument->getType()->isMetadataTy()) continue;
    const llvm::AttributeSet own = attributes.getParamAttrs(argument.getOperandNo());
    operands.push_back(promised(places(argument), argument->getType(), ValuePromises::of(own, globals.layout)));
    if (own.hasAttribute(llvm::Attribute::Returned)) returned = operands.back();
  }
  const bool has_entered = enter_call(call, operands);
  const llvm::Function* const callee = call.getCalledFunction();
  Places results = callee != nullptr && callee->isIntrinsic() ? call_intrinsic(call, std::move(operands))
                                                              : call_function(call, std::move(operands));
  if (has_entered) results = leave(results, call.getType());
  if (attributes.hasFnAttr(llvm::Attribute::NoReturn)) add({.kind = Kind::Unreachable});
  if (attributes.hasFnAttr(llvm::Attribute::NoCreateUndefOrPoison) && !llvm::isa<llvm::IntrinsicInst>(call))
    each(require_defined_rule(), {results});
  if (returned) demand_returned(results, *returned);
  results = promised(results, call.getType(), ValuePromises::of(attributes.getRetAttrs(), globals.layout));
  return promised(results, call.getType(), ValuePromises::of(call, globals.build));
}

}  // namespace lanewise::verify
