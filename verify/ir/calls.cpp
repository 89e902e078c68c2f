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
    intrinsic.translator.add({.kind = Kind::Forget, .operands = operands.back()});
  } else if (name == "memcpy" || name == "memcpy.inline" || name == "memmove" || name == "memset" ||
             name == "memset.inline") {
    const bool fills = name.starts_with("memset");
    intrinsic.translator.add({.kind = fills ? Kind::Fill : Kind::Copy,
                              .operands = {operands[0][0], operands[1][0], operands[2][0]},
                              .offset = alignment(1),
                              .alignment = alignment(0),
                              .may_overlap = name == "memmove"});
  } else {
    return std::nullopt;
  }
  return Places{};
}

Places class_test(const Intrinsic& intrinsic) {
  const Leaf type = intrinsic.type_of(0);
  return intrinsic.each([=](Operands operands, Evaluation& evaluation) {
    if (operands[0]->poison || !operands[1]->is_known()) return void(give_unknown(operands, 1, evaluation));
    const unsigned classes = classes_of(type, *operands[0]);
    const u64 wanted = operands[1]->bits.getZExtValue();
    const bool is_open = (classes & wanted) != 0 && (classes & ~wanted) != 0;
    evaluation.give(is_open ? Scalar::any(1, operands[0]->undef) : Scalar::known(1, (classes & wanted) != 0 ? 1 : 0));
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
      [read = std::move(read), width = result().bits](Operands, Evaluation& evaluation) {
        evaluation.give(Scalar::known(width, read(*evaluation.position)));
      },
      {})};
}

Places Intrinsic::axis(sim::Dim3 Position::* which) const {
  const auto index = static_cast<size_t>(name.back() - 'x');
  if (index > 2 || subject().is_shader() || subject().convention == Subject::Convention::Graphics)
    throw unsupported("llvm.{} has no value here", name);
  subject().counts_threads = true;
  subject().uses_all_axes = subject().uses_all_axes || index != 0;
  subject().uses_groups = subject().uses_groups || which == &Position::group || which == &Position::grid;
  return position([=](const Position& where) { return (where.*which)[index]; });
}

Places Intrinsic::across_lanes(WaveRule rule, Places inputs) const {
  subject().is_joint = subject().counts_threads = true;
  const WaveRule* const kept = &translator.globals.script.wave_rules.emplace_back(std::move(rule));
  return {translator.add({.kind = Kind::AcrossLanes, .operands = std::move(inputs), .wave_rule = kept})};
}

Places Intrinsic::barrier(bool fences) const {
  subject().is_joint = subject().needs_whole_waves = true;
  translator.add({.kind = Kind::Barrier, .acquires = fences, .releases = fences});
  return {};
}

std::optional<Rule> integer_rule_named(std::string_view name, unsigned width) {
  const std::optional<unsigned> opcode = opcode_named(name);
  return opcode ? binary_rule(*opcode) : integer_intrinsic_rule(name, width, false);
}

WaveRule reduction_rule(Rule rule, bool from_zero) {
  return [rule = std::move(rule), from_zero](std::span<const std::vector<Scalar>> lanes, unsigned own) {
    Evaluation evaluation;
    if (from_zero) evaluation.give(APInt(lanes[own][0].width(), 0));
    for (const std::vector<Scalar>& lane : lanes) {
      if (lane.empty()) continue;
      const Scalar so_far = evaluation.results.empty() ? lane[0] : evaluation.results.back();
      evaluation.results.empty() ? evaluation.give(so_far) : rule(std::array{&so_far, lane.data()}, evaluation);
    }
    return evaluation.results.back();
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
  constexpr std::array<std::string_view, 5> kIdle{"donothing", "sideeffect", "experimental.noalias.scope.decl",
                                                  "prefetch", "fake.use"};
  if (llvm::is_contained(kIdle, intrinsic.name)) return Places{};
  if (name == "expect" || name == "expect.with.probability" || name == "arithmetic.fence" ||
      name == "launder.invariant.group" || name == "strip.invariant.group")
    return intrinsic.operands[0];
  if (name == "trap" || name == "ubsantrap") return translator.add({.kind = Kind::Unreachable}), Places{};
  if (name == "assume" && !intrinsic.call.hasOperandBundles()) {
    translator.each(require_defined_rule(),
                    {intrinsic.each(require_rule([](const Scalar& holds) { return holds.bits.isOne(); }))});
    return Places{};
  }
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

Places Translator::call(const llvm::CallInst& call) {
  const llvm::Function* const callee = call.getCalledFunction();
  std::vector<Places> operands;
  for (const llvm::Use& argument : call.args()) {
    if (!argument->getType()->isMetadataTy())
      operands.push_back(
          promised(places(argument), argument->getType(), call.getAttributes().getParamAttrs(argument.getOperandNo())));
  }
  Places results;
  if (callee != nullptr && callee->isIntrinsic()) {
    const bool is_known = callee->getIntrinsicID() != llvm::Intrinsic::not_intrinsic;
    Intrinsic intrinsic{
        *this, call, (is_known ? llvm::Intrinsic::getBaseName(callee->getIntrinsicID()) : callee->getName()).substr(5),
        std::move(operands)};
    std::optional<Places> modelled = is_known ? translate_generic(intrinsic) : std::nullopt;
    if (!modelled && is_known)
      modelled = globals.build.is_ptx() ? translate_nvvm(intrinsic) : translate_amdgcn(intrinsic);
    if (!modelled) throw unsupported("llvm.{} is not modelled", intrinsic.name);
    results = std::move(*modelled);
  } else {
    Node node{.kind = Kind::Call,
              .operands = places(call.getCalledOperand()),
              .offset = globals.fields_of(call.getType()).size()};
    const auto* const direct = llvm::dyn_cast<llvm::Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
    if (direct != nullptr &&
        (direct->getCallingConv() != call.getCallingConv() || direct->getFunctionType() != call.getFunctionType()))
      node.kind = Kind::Unreachable;
    for (const Places& operand : operands) node.operands.append(operand);
    const u64 count = node.offset;
    for (results.push_back(add(std::move(node))); results.size() < count;) results.push_back(routine_.registers++);
    results.resize(count);
    results = with_flags(results, call);
  }
  return promised(results, call.getType(), call.getAttributes().getRetAttrs());
}

}  // namespace lanewise::verify
