// The intrinsics that every target has, by LangRef.
#include <llvm/IR/IntrinsicInst.h>

#include "verify/ir/intrinsics.hpp"

namespace lanewise::verify {
namespace {

namespace id = llvm::Intrinsic;
using llvm::Instruction;
using llvm::KnownBits;
using llvm::RoundingMode;
using Kind = Node::Kind;
using enum Extreme;
using enum NanOperand;
using enum Signedness;

APInt absolute(const APInt& a) { return a.abs(); }
APInt leading_zeros(const APInt& a) { return {a.getBitWidth(), a.countl_zero()}; }
APInt trailing_zeros(const APInt& a) { return {a.getBitWidth(), a.countr_zero()}; }
APInt population(const APInt& a) { return {a.getBitWidth(), a.popcount()}; }
KnownBits swapped_bytes(const KnownBits& a, const KnownBits& /*same*/) { return a.byteSwap(); }
KnownBits reversed_bits(const KnownBits& a, const KnownBits& /*same*/) { return a.reverseBits(); }

/// The second operand says whether the value that `poisonous` gives for a width makes poison.
Translation with_poison_flag(APInt (*function)(const APInt&), APInt (*poisonous)(unsigned)) {
  return [=](IntrinsicCall& call) {
    const auto value = call.immediate(1) != 0 ? std::optional(poisonous(call.result().bits)) : std::nullopt;
    return call.translator.each(unary_rule(function, value), {call.operands[0]});
  };
}

Translation with_overflow(unsigned opcode, APInt (APInt::*checked)(const APInt&, bool&) const) {
  return [=](IntrinsicCall& call) {
    Places results = call.each(binary_rule(opcode));
    results.append(call.each(overflow_rule(checked)));
    return results;
  };
}

Translation three_way_compare(llvm::CmpInst::Predicate less) {
  return [=](IntrinsicCall& call) {
    const unsigned width = call.result().bits;
    return call.each(plain_rule(width, [=](Bits in) {
      if (llvm::ICmpInst::compare(in[0], in[1], less)) return APInt::getAllOnes(width);
      return APInt(width, in[0] != in[1] ? 1 : 0);
    }));
  };
}

void add_integer_intrinsics(IntrinsicTable& table) {
  table.add({
      {id::abs, with_poison_flag(absolute, APInt::getSignMask)},
      {id::ctlz, with_poison_flag(leading_zeros, APInt::getZero)},
      {id::cttz, with_poison_flag(trailing_zeros, APInt::getZero)},
      {id::ctpop, elementwise(unary_rule(population))},
      {id::bswap, elementwise(known_bits_rule(swapped_bytes))},
      {id::bitreverse, elementwise(known_bits_rule(reversed_bits))},
      {id::umin, elementwise(known_bits_rule(KnownBits::umin))},
      {id::umax, elementwise(known_bits_rule(KnownBits::umax))},
      {id::smin, elementwise(known_bits_rule(KnownBits::smin))},
      {id::smax, elementwise(known_bits_rule(KnownBits::smax))},
      {id::ucmp, three_way_compare(llvm::CmpInst::ICMP_ULT)},
      {id::scmp, three_way_compare(llvm::CmpInst::ICMP_SLT)},
      {id::fshl, elementwise(funnel_shift_rule(Direction::Left))},
      {id::fshr, elementwise(funnel_shift_rule(Direction::Right))},
      {id::uadd_sat, elementwise(saturating_rule(&APInt::uadd_sat))},
      {id::sadd_sat, elementwise(saturating_rule(&APInt::sadd_sat))},
      {id::usub_sat, elementwise(saturating_rule(&APInt::usub_sat))},
      {id::ssub_sat, elementwise(saturating_rule(&APInt::ssub_sat))},
      {id::ushl_sat, elementwise(saturating_shift_rule(Unsigned))},
      {id::sshl_sat, elementwise(saturating_shift_rule(Signed))},
      {id::uadd_with_overflow, with_overflow(Instruction::Add, &APInt::uadd_ov)},
      {id::sadd_with_overflow, with_overflow(Instruction::Add, &APInt::sadd_ov)},
      {id::usub_with_overflow, with_overflow(Instruction::Sub, &APInt::usub_ov)},
      {id::ssub_with_overflow, with_overflow(Instruction::Sub, &APInt::ssub_ov)},
      {id::umul_with_overflow, with_overflow(Instruction::Mul, &APInt::umul_ov)},
      {id::smul_with_overflow, with_overflow(Instruction::Mul, &APInt::smul_ov)},
  });
}

Rule fmuladd_rule(const FloatSetting& setting) { return multiply_add_rule(setting, /*must_fuse=*/false); }

FloatRule sign(SignChange change) {
  return [=](const FloatSetting& setting) { return sign_rule(change, setting); };
}

enum class OutOfRange : u8 { IsPoison, Saturates };

/// As the cast instructions do. `signedness` is that of the integer, if there is one.
Translation conversion(Signedness signedness = Unsigned, OutOfRange out_of_range = OutOfRange::IsPoison) {
  return on_floats([=](FloatSetting setting) {
    if (!setting.result.is_float()) setting.rounding = RoundingMode::TowardZero;
    return convert_rule(setting, signedness == Signed, out_of_range == OutOfRange::Saturates);
  });
}

Places truncate_and_round(IntrinsicCall& call) {
  const llvm::Metadata* const mode =
      llvm::cast<llvm::MetadataAsValue>(call.instruction.getArgOperand(1))->getMetadata();
  FloatSetting setting = call.setting();
  setting.rounding = *llvm::convertStrToRoundingMode(llvm::cast<llvm::MDString>(mode)->getString());
  return call.each(convert_rule(setting));
}

Places mantissa_and_exponent(IntrinsicCall& call) {
  Places parts;
  for (const llvm::Type* type : call.instruction.getType()->subtypes())
    parts.append(call.each(frexp_rule(call.translator.setting_of(call.instruction, type))));
  return parts;
}

void add_float_intrinsics(IntrinsicTable& table) {
  table.add({
      {id::fabs, on_floats(sign(SignChange::Clear))},
      {id::copysign, on_floats(sign(SignChange::Copy))},
      {id::fma, on_floats(fma_rule)},
      {id::fmuladd, on_floats(fmuladd_rule)},
      {id::sqrt, on_floats(sqrt_rule)},
      {id::canonicalize, on_floats(canonicalize_rule)},
      {id::ldexp, on_floats(ldexp_rule)},
      {id::frexp, mantissa_and_exponent},
      {id::is_fpclass, on_floats(class_test_rule)},
      {id::minnum, on_floats(extreme(Minimum, LosesIfQuiet))},
      {id::maxnum, on_floats(extreme(Maximum, LosesIfQuiet))},
      {id::minimum, on_floats(extreme(Minimum, Wins))},
      {id::maximum, on_floats(extreme(Maximum, Wins))},
      {id::minimumnum, on_floats(extreme(Minimum, Loses))},
      {id::maximumnum, on_floats(extreme(Maximum, Loses))},
      {id::floor, on_floats(whole_number(RoundingMode::TowardNegative))},
      {id::ceil, on_floats(whole_number(RoundingMode::TowardPositive))},
      {id::trunc, on_floats(whole_number(RoundingMode::TowardZero))},
      {{id::rint, id::nearbyint, id::roundeven, id::lrint, id::llrint},
       on_floats(whole_number(RoundingMode::NearestTiesToEven))},
      {{id::round, id::lround, id::llround}, on_floats(whole_number(RoundingMode::NearestTiesToAway))},
      {id::fptoui_sat, conversion(Unsigned, OutOfRange::Saturates)},
      {id::fptosi_sat, conversion(Signed, OutOfRange::Saturates)},
      {id::fptrunc_round, truncate_and_round},
      {id::sin, on_floats(library(kSin))},
      {id::cos, on_floats(library(kCos))},
      {id::tanh, on_floats(library(kTanh))},
      {id::exp, on_floats(library(kExp))},
      {id::exp2, on_floats(library(kExp2))},
      {id::exp10, on_floats(library(kExp10))},
      {id::log, on_floats(library(kLog))},
      {id::log2, on_floats(library(kLog2))},
      {id::log10, on_floats(library(kLog10))},
      {id::pow, on_floats(library(kPow))},
  });
}

/// In the default rounding mode, a constrained intrinsic means what its plain twin does.
Translation constrained(Translation plain) {
  return [plain = std::move(plain)](IntrinsicCall& call) {
    const RoundingMode mode =
        llvm::cast<llvm::ConstrainedFPIntrinsic>(call.instruction).getRoundingMode().value_or(RoundingMode::Dynamic);
    // Any other is a promise about a mode that nothing here sets.
    if (mode != RoundingMode::Dynamic && mode != RoundingMode::NearestTiesToEven) throw call.not_modelled();
    return plain(call);
  };
}

Places constrained_compare(IntrinsicCall& call) {
  const auto& compare = llvm::cast<llvm::ConstrainedFPCmpIntrinsic>(call.instruction);
  return call.each(float_compare_rule(compare.getPredicate(), call.setting()));
}

void add_constrained_intrinsics(IntrinsicTable& table) {
  table.add({
      {id::experimental_constrained_fadd, constrained(on_floats(arithmetic(Instruction::FAdd)))},
      {id::experimental_constrained_fsub, constrained(on_floats(arithmetic(Instruction::FSub)))},
      {id::experimental_constrained_fmul, constrained(on_floats(arithmetic(Instruction::FMul)))},
      {id::experimental_constrained_fdiv, constrained(on_floats(arithmetic(Instruction::FDiv)))},
      {id::experimental_constrained_frem, constrained(on_floats(arithmetic(Instruction::FRem)))},
      {{id::experimental_constrained_fpext, id::experimental_constrained_fptrunc}, constrained(conversion())},
      {{id::experimental_constrained_fptoui, id::experimental_constrained_uitofp}, constrained(conversion(Unsigned))},
      {{id::experimental_constrained_fptosi, id::experimental_constrained_sitofp}, constrained(conversion(Signed))},
      {{id::experimental_constrained_fcmp, id::experimental_constrained_fcmps}, constrained_compare},
  });
  // LLVM lists those whose twin is an intrinsic.
  const std::vector<std::pair<id::ID, id::ID>> twins{
#define FUNCTION(PLAIN, OPERANDS, ROUNDS, CONSTRAINED) {id::PLAIN, id::CONSTRAINED},
#include <llvm/IR/ConstrainedOps.def>
  };
  for (const auto& [plain, twin] : twins) {
    if (const Translation* const meaning = table.find(plain)) table.add({{twin, constrained(*meaning)}});
  }
}

/// Folds all the operands' elements from the first on, so a start value comes first.
Places fold(const IntrinsicCall& call, const Rule& step, std::optional<Place> further_operand = std::nullopt) {
  Places elements;
  for (const Places& operand : call.operands) elements.append(operand);
  Place result = elements[0];
  for (const Place next : llvm::drop_begin(elements)) {
    Places operands{result, next};
    if (further_operand) operands.push_back(*further_operand);
    result = call.translator.one(step, operands);
  }
  return call.with_flags({result});
}

Translation reduction(Rule step) {
  return [step = std::move(step)](IntrinsicCall& call) { return fold(call, step); };
}

Translation float_reduction(FloatRule make_step) {
  return [make_step = std::move(make_step)](IntrinsicCall& call) { return fold(call, make_step(call.setting())); };
}

Rule any_signalling_rule(const ScalarType& type) {
  return [=](Operands operands, RuleContext& context) {
    const auto signals = [&](const Scalar* operand) { return (classes_of(type, *operand) & llvm::fcSNan) != 0; };
    context.give(Scalar::known(1, llvm::any_of(operands, signals) ? 1 : 0));
  };
}

/// By minnum or maxnum, for which the order shows if there is a signalling NaN.
Translation unordered_reduction(Extreme which) {
  return [=](IntrinsicCall& call) {
    const Place any_signals = call.translator.one(any_signalling_rule(call.result()), call.operands[0]);
    return fold(call, unordered_step_rule(extreme_rule(call.setting(), which, LosesIfQuiet)), any_signals);
  };
}

Places extract_subvector(IntrinsicCall& call) {
  return call.with_flags(Places(llvm::ArrayRef(call.operands[0]).slice(call.immediate(1), call.result_scalars())));
}

Places insert_subvector(IntrinsicCall& call) {
  llvm::copy(call.operands[1], call.operands[0].begin() + call.immediate(2));
  return call.with_flags(call.operands[0]);
}

void add_vector_intrinsics(IntrinsicTable& table) {
  table.add({
      {id::vector_extract, extract_subvector},
      {id::vector_insert, insert_subvector},
      {id::vector_reduce_add, reduction(binary_rule(Instruction::Add))},
      {id::vector_reduce_mul, reduction(binary_rule(Instruction::Mul))},
      {id::vector_reduce_and, reduction(binary_rule(Instruction::And))},
      {id::vector_reduce_or, reduction(binary_rule(Instruction::Or))},
      {id::vector_reduce_xor, reduction(binary_rule(Instruction::Xor))},
      {id::vector_reduce_umin, reduction(known_bits_rule(KnownBits::umin))},
      {id::vector_reduce_umax, reduction(known_bits_rule(KnownBits::umax))},
      {id::vector_reduce_smin, reduction(known_bits_rule(KnownBits::smin))},
      {id::vector_reduce_smax, reduction(known_bits_rule(KnownBits::smax))},
      {id::vector_reduce_fadd, float_reduction(arithmetic(Instruction::FAdd))},
      {id::vector_reduce_fmul, float_reduction(arithmetic(Instruction::FMul))},
      {id::vector_reduce_fminimum, float_reduction(extreme(Minimum, Wins))},
      {id::vector_reduce_fmaximum, float_reduction(extreme(Maximum, Wins))},
      {id::vector_reduce_fmin, unordered_reduction(Minimum)},
      {id::vector_reduce_fmax, unordered_reduction(Maximum)},
  });
}

/// A node of that kind on the call's operands.
Translation statement(Kind kind) {
  return [=](IntrinsicCall& call) {
    call.translator.add({.kind = kind, .operands = call.operands.empty() ? Places{} : call.operands.back()});
    return Places{};
  };
}

Places copy_or_fill(IntrinsicCall& call) {
  const llvm::CallInst& instruction = call.instruction;
  const bool fills = llvm::isa<llvm::MemSetInst>(instruction);
  const Node node{.kind = fills ? Kind::Fill : Kind::Copy,
                  .operands = {call.operands[0][0], call.operands[1][0], call.operands[2][0]},
                  .offset = instruction.getParamAlign(1).valueOrOne().value(),
                  .alignment = instruction.getParamAlign(0).valueOrOne().value(),
                  .may_overlap = llvm::isa<llvm::MemMoveInst>(instruction)};
  if (const llvm::MDNode* const fields = instruction.getMetadata(llvm::LLVMContext::MD_tbaa_struct);
      fields != nullptr && !fills) {
    call.translator.copy_fields(node, instruction, *fields);
  } else {
    call.translator.add(node);
  }
  return {};
}

Places first_operand(IntrinsicCall& call) { return call.with_flags(call.operands[0]); }

}  // namespace

IntrinsicTable generic_intrinsics() {
  IntrinsicTable table;
  table.add({
      {{id::donothing, id::sideeffect, id::prefetch, id::fake_use}, no_effect},
      {{id::expect, id::expect_with_probability, id::arithmetic_fence, id::strip_invariant_group}, first_operand},
      {{id::trap, id::ubsantrap}, statement(Kind::Unreachable)},
      {id::lifetime_start, statement(Kind::StartLife)},
      {id::lifetime_end, statement(Kind::EndLife)},
      {{id::memcpy, id::memcpy_inline, id::memmove, id::memset, id::memset_inline}, copy_or_fill},
      {id::ptrmask, elementwise(mask_rule())},
  });
  add_promise_intrinsics(table);
  add_integer_intrinsics(table);
  add_float_intrinsics(table);
  add_constrained_intrinsics(table);
  add_vector_intrinsics(table);
  return table;
}

}  // namespace lanewise::verify
