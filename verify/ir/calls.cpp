// Calls, and the intrinsics that every target has.
#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "verify/ir/translator.hpp"

namespace lanewise::verify {
namespace {

using llvm::Instruction;
using Kind = Node::Kind;

std::optional<unsigned> opcode_named(std::string_view name) {
  static const std::map<std::string_view, unsigned> opcodes{
      {"add", Instruction::Add},   {"sub", Instruction::Sub},   {"mul", Instruction::Mul},
      {"and", Instruction::And},   {"or", Instruction::Or},     {"xor", Instruction::Xor},
      {"fadd", Instruction::FAdd}, {"fsub", Instruction::FSub}, {"fmul", Instruction::FMul},
      {"fdiv", Instruction::FDiv}, {"frem", Instruction::FRem}};
  const auto found = opcodes.find(name);
  return found == opcodes.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Rule> float_rule_named(std::string_view name, const Intrinsic& intrinsic) {
  const FloatSetting setting = intrinsic.translator.setting_of(intrinsic.call);
  const std::optional<unsigned> opcode = opcode_named(name);
  return opcode ? arithmetic_rule(*opcode, setting) : float_intrinsic_rule(name, setting);
}

Rule any_signalling_rule(const ScalarType& type) {
  return [=](Operands operands, RuleContext& context) {
    const auto signals = [&](const Scalar* operand) { return (classes_of(type, *operand) & llvm::fcSNan) != 0; };
    context.give(Scalar::known(1, llvm::any_of(operands, signals) ? 1 : 0));
  };
}

std::optional<Places> reduction(const Intrinsic& intrinsic, std::string_view name) {
  const std::string on_floats = name.starts_with("fm") && name != "fmul"
                                    ? fmt::format("{}{}", name.substr(1), name.size() == 4 ? "num" : "")
                                    : std::string(name);
  const std::optional<Rule> rule = intrinsic.result().is_float() ? float_rule_named(on_floats, intrinsic)
                                                                 : integer_rule_named(name, intrinsic.result().bits);

  if (!rule) return std::nullopt;
  Places elements;
  for (const Places& operand : intrinsic.operands) elements.append(operand);
  Place result = elements[0];
  if (name == "fmin" || name == "fmax") {
    Translator& translator = intrinsic.translator;
    const Place any_signals = translator.one(any_signalling_rule(intrinsic.result()), elements);
    for (const Place next : llvm::drop_begin(elements))
      result = translator.one(unordered_step_rule(*rule), {result, next, any_signals});
    return Places{result};
  }
  for (const Place next : llvm::drop_begin(elements)) result = intrinsic.translator.one(*rule, {result, next});
  return Places{result};
}

std::optional<Places> conversion(const Intrinsic& intrinsic, std::string_view name) {
  constexpr std::array<std::string_view, 9> kNames{"fptosi.sat", "fptoui.sat", "fptosi",  "fptoui",       "sitofp",
                                                   "uitofp",     "fpext",      "fptrunc", "fptrunc.round"};
  if (!llvm::is_contained(kNames, name)) return std::nullopt;
  FloatSetting setting = intrinsic.translator.setting_of(intrinsic.call);
  if (!setting.result.is_float()) setting.rounding = llvm::RoundingMode::TowardZero;
  if (name == "fptrunc.round") {
    const llvm::Metadata* const mode =
        llvm::cast<llvm::MetadataAsValue>(intrinsic.call.getArgOperand(1))->getMetadata();
    setting.rounding = *llvm::convertStrToRoundingMode(llvm::cast<llvm::MDString>(mode)->getString());
  }
  return intrinsic.each(convert_rule(setting, name.find("si") != std::string_view::npos, name.ends_with(".sat")));
}

std::optional<Places> on_memory(const Intrinsic& intrinsic) {
  const std::string_view name = intrinsic.name;
  const auto alignment = [&](unsigned operand) { return intrinsic.call.getParamAlign(operand).valueOrOne().value(); };
  const auto& operands = intrinsic.operands;
  if (name.starts_with("lifetime.")) {
    intrinsic.translator.add(
        {.kind = name == "lifetime.start" ? Kind::StartLife : Kind::EndLife, .operands = operands.back()});
  } else if (name == "memcpy" || name == "memcpy.inline" || name == "memmove" || name == "memset" ||
             name == "memset.inline") {
    const bool fills = name.starts_with("memset");
    const Node node{.kind = fills ? Kind::Fill : Kind::Copy,
                    .operands = {operands[0][0], operands[1][0], operands[2][0]},
                    .offset = alignment(1),
                    .alignment = alignment(0),
                    .may_overlap = name == "memmove"};
    const llvm::MDNode* const fields = fills ? nullptr : intrinsic.call.getMetadata(llvm::LLVMContext::MD_tbaa_struct);
    fields != nullptr ? intrinsic.translator.copy_fields(node, intrinsic.call, *fields)
                      : void(intrinsic.translator.add(node));
  } else {
    return std::nullopt;
  }
  return Places{};
}

Places class_test(const Intrinsic& intrinsic) {
  const ScalarType type = intrinsic.type_of(0);
  return intrinsic.each([=](Operands operands, RuleContext& context) {
    if (operands[0]->poison || !operands[1]->is_known()) return void(give_unknown(operands, 1, context));
    const unsigned classes = classes_of(type, *operands[0]);
    const u64 wanted = operands[1]->bits.getZExtValue();
    const bool is_open = (classes & wanted) != 0 && (classes & ~wanted) != 0;
    context.give(is_open ? Scalar::any(1, operands[0]->undef) : Scalar::known(1, (classes & wanted) != 0 ? 1 : 0));
  });
}

std::optional<Places> on_floats(Intrinsic& intrinsic, std::string_view name) {
  Translator& translator = intrinsic.translator;
  if (name == "is.fpclass" || name == "amdgcn.class") return class_test(intrinsic);
  if (name == "frexp") {
    Places parts;
    for (const llvm::Type* type : intrinsic.call.getType()->subtypes())
      parts.append(intrinsic.each(*float_intrinsic_rule(name, translator.setting_of(intrinsic.call, type))));
    return parts;
  }
  if (intrinsic.call.getType()->isStructTy() || intrinsic.call.getType()->isVoidTy()) return std::nullopt;
  if (const auto* const compare = llvm::dyn_cast<llvm::ConstrainedFPCmpIntrinsic>(&intrinsic.call))
    return intrinsic.each(float_compare_rule(compare->getPredicate(), translator.setting_of(intrinsic.call)));
  const std::optional<Rule> rule = float_rule_named(name, intrinsic);
  return rule ? std::optional(intrinsic.each(*rule)) : std::nullopt;
}

std::optional<Places> on_integers(Intrinsic& intrinsic) {
  const std::string_view name = intrinsic.name;
  const bool has_flag = name == "abs" || name == "ctlz" || name == "cttz";
  const std::optional<Rule> rule =
      integer_intrinsic_rule(name, intrinsic.result().bits, has_flag && intrinsic.immediate(1) != 0);
  if (!rule) return std::nullopt;
  if (has_flag) intrinsic.operands.pop_back();
  Places results =
      name.ends_with("overflow") ? intrinsic.each(binary_rule(*opcode_named(name.substr(1, 3)))) : Places{};
  results.append(intrinsic.each(*rule));
  return results;
}

}  // namespace

u64 Intrinsic::immediate(unsigned operand) const {
  const auto* const value = llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(operand));
  if (value == nullptr) throw unsupported("llvm.{} is modelled only with a constant as operand {}", name, operand);
  return value->getZExtValue();
}

Places Intrinsic::position(std::function<u32(const Position&)> read) const {
  return {translator.one(
      [read = std::move(read), width = result().bits](Operands, RuleContext& context) {
        context.give(Scalar::known(width, read(*context.position)));
      },
      {})};
}

Places Intrinsic::axis(sim::Dim3 Position::* which) const {
  const auto index = static_cast<size_t>(name.back() - 'x');
  if (index > 2 || subject().is_shader() || subject().convention == Subject::Convention::Graphics)
    throw unsupported("llvm.{} has no value here", name);
  subject().counts_threads = true;
  subject().uses_all_axes = subject().uses_all_axes || index != 0;
  subject().reads_block_size = subject().reads_block_size || which == &Position::block;
  subject().uses_groups = subject().uses_groups || which == &Position::group || which == &Position::grid;
  return position([=](const Position& where) { return (where.*which)[index]; });
}

Places Intrinsic::across_lanes(WaveRule rule, Places inputs) const {
  subject().threads_interact = subject().counts_threads = true;
  const WaveRule* const kept = &translator.globals.script.wave_rules.emplace_back(std::move(rule));
  return {translator.add({.kind = Kind::AcrossLanes, .operands = std::move(inputs), .wave_rule = kept})};
}

Places Intrinsic::barrier(bool fences) const {
  subject().threads_interact = subject().needs_whole_waves = true;
  translator.add({.kind = Kind::Barrier, .acquires = fences, .releases = fences});
  return {};
}

std::optional<Rule> integer_rule_named(std::string_view name, unsigned width) {
  const std::optional<unsigned> opcode = opcode_named(name);
  return opcode ? binary_rule(*opcode) : integer_intrinsic_rule(name, width, false);
}

WaveRule reduction_rule(Rule rule, bool from_zero) {
  return [rule = std::move(rule), from_zero](std::span<const std::vector<Scalar>> lanes, unsigned own) {
    RuleContext context;
    if (from_zero) context.give(APInt(lanes[own][0].width(), 0));
    for (const std::vector<Scalar>& lane : lanes) {
      if (lane.empty()) continue;
      const Scalar so_far = context.results.empty() ? lane[0] : context.results.back();
      context.results.empty() ? context.give(so_far) : rule(std::array{&so_far, lane.data()}, context);
    }
    return context.results.back();
  };
}

Rule spoiled_by_rule() {
  return [](Operands in, RuleContext& context) {
    context.give(in[1]->is_known() ? *in[0] : Scalar::poisoned(in[0]->width()));
  };
}

WaveRule ballot_rule(unsigned width) {
  return [=](std::span<const std::vector<Scalar>> lanes, unsigned /*lane*/) {
    Scalar mask = Scalar::known(width, 0);
    for (unsigned lane = 0; lane < std::min<size_t>(lanes.size(), width); ++lane) {
      if (lanes[lane].empty()) continue;
      if (lanes[lane][0].poison) return Scalar::poisoned(width);
      mask.bits.setBitVal(lane, lanes[lane][0].bits[0]);
      mask.loose.setBitVal(lane, lanes[lane][0].loose[0]);
      mask.undef = mask.undef || lanes[lane][0].undef;
    }
    return mask;
  };
}

std::optional<Places> translate_generic(Intrinsic& intrinsic) {
  llvm::StringRef name = intrinsic.name;
  Translator& translator = intrinsic.translator;
  constexpr std::array<std::string_view, 4> kIdle{"donothing", "sideeffect", "prefetch", "fake.use"};
  if (llvm::is_contained(kIdle, intrinsic.name)) return Places{};
  if (name == "expect" || name == "expect.with.probability" || name == "arithmetic.fence" ||
      name == "strip.invariant.group")
    return intrinsic.operands[0];
  if (name == "trap" || name == "ubsantrap") return translator.add({.kind = Kind::Unreachable}), Places{};
  if (const std::optional<Places> done = translate_promise(intrinsic)) return done;
  if (name == "ptrmask") return intrinsic.each(mask_rule());
  if (name == "vector.extract")
    return Places(llvm::ArrayRef(intrinsic.operands[0])
                      .slice(intrinsic.immediate(1), translator.globals.fields_of(intrinsic.call.getType()).size()));
  if (name == "vector.insert") {
    llvm::copy(intrinsic.operands[1], intrinsic.operands[0].begin() + intrinsic.immediate(2));
    return intrinsic.operands[0];
  }
  if (name.consume_front("vector.reduce.")) return reduction(intrinsic, name);
  if (const std::optional<Places> done = on_memory(intrinsic)) return done;
  if (const auto* const constrained = llvm::dyn_cast<llvm::ConstrainedFPIntrinsic>(&intrinsic.call)) {
    const llvm::RoundingMode mode = constrained->getRoundingMode().value_or(llvm::RoundingMode::Dynamic);
    // Any other is a promise about a mode that nothing here sets.
    if (mode != llvm::RoundingMode::Dynamic && mode != llvm::RoundingMode::NearestTiesToEven) return std::nullopt;
    name.consume_front("experimental.constrained.");
  }
  if (intrinsic.operands.empty() || intrinsic.operands[0].empty() ||
      intrinsic.call.getArgOperand(0)->getType()->isAggregateType())
    return std::nullopt;
  if (const std::optional<Places> converted = conversion(intrinsic, name)) return converted;
  if (intrinsic.type_of(0).is_float()) return on_floats(intrinsic, name);
  return intrinsic.call.getType()->isVoidTy() ? std::nullopt : on_integers(intrinsic);
}

Places Translator::call_intrinsic(const llvm::CallInst& call, std::vector<Places> operands) {
  const llvm::Function& callee = *call.getCalledFunction();
  const bool is_known = callee.getIntrinsicID() != llvm::Intrinsic::not_intrinsic;
  Intrinsic intrinsic{*this, call,
                      (is_known ? llvm::Intrinsic::getBaseName(callee.getIntrinsicID()) : callee.getName()).substr(5),
                      std::move(operands)};
  std::optional<Places> results = is_known ? translate_generic(intrinsic) : std::nullopt;
  if (!results && is_known) results = globals.build.is_ptx() ? translate_nvvm(intrinsic) : translate_amdgcn(intrinsic);
  if (!results) throw unsupported("llvm.{} is not modelled", intrinsic.name);
  // The rules for arithmetic apply the flags themselves; those that only move a value do not.
  const bool only_moves = call.isConvergent() || intrinsic.name == "arithmetic.fence" ||
                          intrinsic.name.starts_with("vector.") || intrinsic.name.starts_with("nvvm.ldu");
  return only_moves ? with_flags(std::move(*results), call.getType(), call) : std::move(*results);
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
  while (results.size() < count) results.push_back(routine_.registers++);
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
  return promised(results, call.getType(), ValuePromises::of(call));
}

}  // namespace lanewise::verify
