// What attributes, metadata and llvm.assume promise of a value, and inputs that keep those promises.
#include <llvm/IR/IntrinsicInst.h>

#include "verify/ir/translator.hpp"

namespace lanewise::verify {
namespace {

using llvm::Attribute;
using llvm::ConstantRange;
using Context = llvm::LLVMContext;

Rule class_rule(const ScalarType& type, llvm::FPClassTest ruled_out) {
  return require_rule([=](const Scalar& value) { return (classes_of(type, value) & ruled_out) == 0; });
}

bool is_null(const Scalar& pointer) { return pointer.object == 0 && pointer.is_known() && pointer.bits.isZero(); }

bool is_not_null(const Scalar& pointer) { return pointer.object != 0 || !pointer.bits.isZero(); }

/// Undefined unless the test holds.
Rule demand_rule(std::string_view violation, std::function<bool(Operands, const Memory&)> holds) {
  return [violation, holds = std::move(holds)](Operands operands, RuleContext& context) {
    if (!holds(operands, *context.memory)) throw Discarded{violation};
  };
}

Rule alignment_rule(u64 alignment) {
  return [=](Operands operands, RuleContext& context) {
    const Scalar& pointer = *operands[0];
    context.give(context.memory->is_aligned(pointer, alignment) ? pointer : Scalar::poisoned(pointer.width()));
  };
}

/// The second operand is the number of bytes.
Rule dereferenceable_rule(bool or_null) {
  return demand_rule("a pointer that is not dereferenceable as promised", [=](Operands in, const Memory& memory) {
    return (or_null && is_null(*in[0])) ||
           (in[1]->is_known() && memory.holds(memory.located(*in[0]), in[1]->bits.getLimitedValue()));
  });
}

/// The pointer, less the third operand if there is one, is a multiple of the second.
bool is_aligned_as_assumed(Operands in, const Memory& memory) {
  if (!llvm::all_of(in, std::mem_fn(&Scalar::is_known))) return false;
  Scalar pointer = *in[0];
  if (in.size() > 2) pointer.bits -= in[2]->bits.sextOrTrunc(pointer.width());
  return in[1]->bits.isPowerOf2() ? memory.is_aligned(pointer, in[1]->bits.getLimitedValue()) : is_null(pointer);
}

u64 number_in(const llvm::Instruction& instruction, unsigned kind) {
  const llvm::MDNode* const node = instruction.getMetadata(kind);
  return node == nullptr ? 0 : llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(0))->getZExtValue();
}

APInt fit_range(const APInt& value, const std::vector<ConstantRange>& ranges) {
  if (llvm::any_of(ranges, [&](const ConstantRange& range) { return range.contains(value); })) return value;
  const ConstantRange& range = ranges[value.popcount() % ranges.size()];
  if (range.isEmptySet()) return value;
  const APInt size = range.getUpper() - range.getLower();
  // Small negative numbers land at the top of the range, so that both its ends are tried.
  return value.isNegative() ? range.getUpper() - 1 - (~value).urem(size) : range.getLower() + value.urem(size);
}

/// Keeps the mantissa if it can.
APInt fit_class(const APInt& value, const ScalarType& type, llvm::FPClassTest ruled_out) {
  const u64 mantissa = value.getZExtValue() & low_bits(type.mantissa_bits());
  const u64 one = type.number(1).bitcastToAPInt().getZExtValue();
  for (const u64 magnitude :
       {value.getZExtValue() & ~type.sign(), one | mantissa, mantissa | 1, u64{0}, type.infinity()}) {
    for (const u64 flip : {u64{0}, type.sign()}) {
      APInt candidate(type.bits, magnitude | ((value.getZExtValue() & type.sign()) ^ flip));
      if ((classes_of(type, Scalar::known(candidate)) & ruled_out) == 0) return candidate;
    }
  }
  return value;
}

}  // namespace

ValuePromises ValuePromises::of(llvm::AttributeSet attributes, const llvm::DataLayout& layout) {
  ValuePromises promises{.ruled_out = attributes.getNoFPClass(),
                         .alignment = attributes.getAlignment().valueOrOne().value(),
                         .dereferenceable = attributes.getDereferenceableBytes(),
                         .dereferenceable_or_null = attributes.getDereferenceableOrNullBytes(),
                         .is_not_null = attributes.hasAttribute(Attribute::NonNull),
                         .is_defined = attributes.hasAttribute(Attribute::NoUndef)};
  if (attributes.hasAttribute(Attribute::Range))
    promises.ranges = {attributes.getAttribute(Attribute::Range).getRange()};
  for (llvm::Type* const pointee : {attributes.getStructRetType(), attributes.getByRefType()}) {
    if (pointee != nullptr)
      promises.dereferenceable = std::max<u64>(promises.dereferenceable, layout.getTypeStoreSize(pointee));
  }
  return promises;
}

ValuePromises ValuePromises::of(const llvm::Instruction& instruction, const Build& build) {
  const llvm::MDNode* const ranges = instruction.getMetadata(Context::MD_range);
  // Before LLVM 17, a value outside the range was undefined behaviour and not poison.
  const bool is_strict_range = ranges != nullptr && build.is_before(17);
  return {.ranges = ranges != nullptr ? ranges_in(*ranges) : std::vector<ConstantRange>(),
          .alignment = std::max<u64>(number_in(instruction, Context::MD_align), 1),
          .dereferenceable = number_in(instruction, Context::MD_dereferenceable),
          .dereferenceable_or_null = number_in(instruction, Context::MD_dereferenceable_or_null),
          .is_not_null = instruction.hasMetadata(Context::MD_nonnull),
          .is_defined = is_strict_range || instruction.hasMetadata(Context::MD_noundef)};
}

ValuePromises Globals::promises_of(const llvm::Argument& argument) const {
  const llvm::Function& function = *argument.getParent();
  ValuePromises promises = ValuePromises::of(function.getAttributes().getParamAttrs(argument.getArgNo()), layout);
  // A float that the attributes rule out need not reach a float operation to make a difference.
  if (is_on(function, "no-nans-fp-math")) promises.ruled_out |= llvm::fcNan;
  if (is_on(function, "no-infs-fp-math")) promises.ruled_out |= llvm::fcInf;
  return promises;
}

Fit ValuePromises::fit(const ScalarType& type) const {
  if (!ranges.empty()) return [list = ranges](const APInt& value) { return fit_range(value, list); };
  if (ruled_out == 0 || !type.is_float()) return {};
  return [type, classes = ruled_out](const APInt& value) { return fit_class(value, type, classes); };
}

Rule range_rule(std::vector<ConstantRange> ranges) {
  return require_rule([ranges = std::move(ranges)](const Scalar& value) {
    const ConstantRange values = ConstantRange::getNonEmpty(value.bits, (value.bits | value.loose) + 1);
    return llvm::any_of(ranges, [&](const ConstantRange& range) { return range.contains(values); });
  });
}

Places Translator::promised(Places value, llvm::Type* type, const ValuePromises& promises) {
  if (!promises.ranges.empty()) value = each(range_rule(promises.ranges), {value});
  if (promises.ruled_out != 0) {
    for (auto [place, field] : llvm::zip(value, globals.fields_of(type))) {
      if (field.type.is_float()) place = one(class_rule(field.type, promises.ruled_out), {place});
    }
  }
  if (promises.is_not_null) value = each(require_rule(is_not_null), {value});
  if (promises.alignment > 1) value = each(alignment_rule(promises.alignment), {value});
  if (promises.dereferenceable != 0) each(dereferenceable_rule(false), {value, {number(64, promises.dereferenceable)}});
  if (promises.dereferenceable_or_null != 0)
    each(dereferenceable_rule(true), {value, {number(64, promises.dereferenceable_or_null)}});
  if (promises.is_defined) each(require_defined_rule(), {value});
  return value;
}

void Translator::demand_returned(const Places& result, const Places& argument) {
  if (result.size() != argument.size())
    return globals.leave_undecided("the attribute returned is not modelled across a bitcast");
  each(demand_rule("a result that is not its returned argument",
                   [](Operands in, const Memory& /*memory*/) {
                     return in[0]->is_known() && in[1]->is_known() && in[0]->bits == in[1]->bits &&
                            in[0]->object == in[1]->object;
                   }),
       {result, argument});
}

void Translator::demand_callee(Place callee, const llvm::MDNode& callees) {
  Places operands{callee};
  for (const llvm::MDOperand& operand : callees.operands()) {
    const auto* const function = llvm::mdconst::dyn_extract_or_null<llvm::Function>(operand);
    if (function != nullptr && !function->isDeclarationForLinker()) operands.append(places(function));
  }
  one(demand_rule("a callee that !callees does not list",
                  [](Operands in, const Memory& /*memory*/) {
                    return llvm::any_of(in.subspan(1),
                                        [&](const Scalar* each) { return each->object == in[0]->object; });
                  }),
      operands);
}

void Translator::assume(const llvm::CallInst& call) {
  constexpr std::string_view kViolation = "an assumption that is false";
  const auto demand = [&](const std::vector<Places>& operands, bool (*holds)(Operands, const Memory&)) {
    each(demand_rule(kViolation, holds), operands);
  };
  demand({places(call.getArgOperand(0))}, [](Operands in, const Memory& /*memory*/) { return in[0]->bits.isOne(); });
  for (unsigned index = 0; index < call.getNumOperandBundles(); ++index) {
    const llvm::OperandBundleUse bundle = call.getOperandBundleAt(index);
    const llvm::StringRef tag = bundle.getTagName();
    if (tag == "ignore" || tag == "cold") continue;
    std::vector<Places> operands;
    for (const llvm::Use& input : bundle.Inputs) operands.push_back(places(input));
    const bool is_of_pointer = !operands.empty() && bundle.Inputs[0]->getType()->isPointerTy();
    if (tag == "noundef" && operands.size() == 1) {
      each(require_defined_rule(), operands);
    } else if (tag == "nonnull" && is_of_pointer) {
      demand(operands, [](Operands in, const Memory& /*memory*/) { return is_not_null(*in[0]); });
    } else if (tag == "align" && is_of_pointer && operands.size() > 1) {
      demand(operands, is_aligned_as_assumed);
    } else if (tag.starts_with("dereferenceable") && is_of_pointer && operands.size() == 2) {
      each(dereferenceable_rule(tag.ends_with("_or_null")), operands);
    } else if (tag == "separate_storage") {
      demand(operands, [](Operands in, const Memory& memory) {
        return memory.located(*in[0]).object != memory.located(*in[1]).object;
      });
    } else {
      globals.leave_undecided(fmt::format("the operand bundle {} is not modelled", quoted_name(tag)));
    }
  }
}

}  // namespace lanewise::verify
