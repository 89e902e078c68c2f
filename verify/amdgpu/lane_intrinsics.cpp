// The amdgcn intrinsics that cross lanes.
#include "decoder/amdgpu/decode.hpp"
#include "decoder/amdgpu/dpp.hpp"
#include "verify/ir/translator.hpp"

namespace lanewise::verify {
namespace {

using Lanes = std::span<const std::vector<Scalar>>;

/// Of an inactive lane, nothing is known.
Scalar read(Lanes lanes, size_t lane, size_t operand, unsigned width) {
  return lanes[lane].empty() ? Scalar::poisoned(width) : lanes[lane][operand];
}

/// An operand that must be the same in all lanes.
std::optional<u64> uniform(Lanes lanes, unsigned lane, size_t operand) {
  const Scalar& own = lanes[lane][operand];
  const bool same =
      llvm::all_of(lanes, [&](const std::vector<Scalar>& other) { return other.empty() || other[operand] == own; });
  return same && own.is_known() ? std::optional(own.bits.getZExtValue()) : std::nullopt;
}

/// Applies the rule to each scalar of the operands that have several.
Places each_scalar(const Intrinsic& intrinsic, const WaveRule& rule) {
  Places results;
  for (size_t index = 0; index < intrinsic.translator.globals.fields_of(intrinsic.call.getType()).size(); ++index) {
    const auto scalar = [&](const Places& operand) { return operand[operand.size() == 1 ? 0 : index]; };
    results.append(intrinsic.across_lanes(rule, llvm::map_to_vector<4>(intrinsic.operands, scalar)));
  }
  return results;
}

std::optional<Places> dpp(Intrinsic& intrinsic, unsigned width) {
  const unsigned first = intrinsic.operands.size() == 6 ? 2 : 1;
  const auto control = static_cast<u32>(intrinsic.immediate(first));
  if (!amdgpu::is_dpp16_control(control, *amdgpu::find_target(intrinsic.translator.globals.build.processor).generation))
    return std::nullopt;
  const u64 rows = intrinsic.immediate(first + 1);
  const u64 banks = intrinsic.immediate(first + 2);
  const bool zeros = intrinsic.immediate(first + 3) != 0;
  return each_scalar(intrinsic, [=](Lanes lanes, unsigned lane) {
    Scalar old = first == 2 ? lanes[lane][0] : Scalar::poisoned(width);
    if (!bit(rows, lane / 16) || !bit(banks, lane / 4 % 4)) return old;
    const std::optional<unsigned> source = amdgpu::dpp16_source(control, lane);
    if (source && *source < lanes.size() && !lanes[*source].empty()) return lanes[*source][first - 1];
    return zeros ? Scalar::known(width, 0) : old;
  });
}

Places permute_rows(const Intrinsic& intrinsic, unsigned width, bool crosses) {
  const bool fetches_inactive = intrinsic.immediate(4) != 0;
  const bool zeros = intrinsic.immediate(5) != 0;
  return each_scalar(intrinsic, [=](Lanes lanes, unsigned lane) {
    const std::optional<u64> selectors = uniform(lanes, lane, lane % 16 < 8 ? 2 : 3);
    if (!selectors) return Scalar::poisoned(width);
    const size_t source = ((lane & ~15U) ^ (crosses ? 16 : 0)) | ((*selectors >> (lane % 8 * 4)) & 15);
    if (fetches_inactive || !lanes[source].empty()) return read(lanes, source, 1, width);
    return zeros ? Scalar::known(width, 0) : lanes[lane][0];
  });
}

std::optional<Places> compare_lanes(const Intrinsic& intrinsic, bool on_floats) {
  const auto predicate = static_cast<llvm::CmpInst::Predicate>(intrinsic.immediate(2));
  if (on_floats ? !llvm::CmpInst::isFPPredicate(predicate) : !llvm::CmpInst::isIntPredicate(predicate))
    return std::nullopt;
  const Rule rule =
      on_floats ? float_compare_rule(predicate, intrinsic.translator.setting_of(
                                                    intrinsic.call, llvm::Type::getInt1Ty(intrinsic.call.getContext())))
                : compare_rule(predicate);
  return intrinsic.across_lanes(ballot_rule(intrinsic.result().bits),
                                intrinsic.translator.each(rule, {intrinsic.operands[0], intrinsic.operands[1]}));
}

std::optional<Places> reduce(const Intrinsic& intrinsic, std::string_view name) {
  const std::optional<Rule> rule = integer_rule_named(
      name == "min" || name == "max" ? "s" + std::string(name) : std::string(name), intrinsic.result().bits);
  if (!rule) return std::nullopt;
  return intrinsic.across_lanes(reduction_rule(*rule, name == "sub"), intrinsic.operands[0]);
}

}  // namespace

std::optional<Places> translate_amdgcn_lanes(Intrinsic& intrinsic) {
  const std::string_view name = intrinsic.name.substr(std::string_view("amdgcn.").size());
  if (intrinsic.call.getType()->isVoidTy() || intrinsic.call.getType()->isAggregateType()) return std::nullopt;
  const unsigned width = intrinsic.result().bits;
  if (name == "ballot") return intrinsic.across_lanes(ballot_rule(width), intrinsic.operands[0]);
  if (name == "inverse.ballot") {
    return each_scalar(intrinsic, [](Lanes lanes, unsigned lane) {
      const std::optional<u64> mask = uniform(lanes, lane, 0);
      return mask ? Scalar::known(1, *mask >> lane) : Scalar::poisoned(1);
    });
  }
  if (name.starts_with("wave.reduce.") && !intrinsic.result().is_float())
    return reduce(intrinsic, name.substr(name.rfind('.') + 1));
  if (name == "icmp" || name == "fcmp") return compare_lanes(intrinsic, name == "fcmp");
  if (name == "update.dpp" || name == "mov.dpp") return dpp(intrinsic, width);
  if (name == "permlane16" || name == "permlanex16") return permute_rows(intrinsic, width, name == "permlanex16");
  if (name == "readfirstlane")
    return each_scalar(intrinsic, [](Lanes lanes, unsigned /*lane*/) {
      return std::ranges::find_if_not(lanes, &std::vector<Scalar>::empty)->front();
    });
  if (name == "readlane" || name == "writelane") {
    const bool writes = name == "writelane";
    intrinsic.subject().writes_other_lanes = intrinsic.subject().writes_other_lanes || writes;
    return each_scalar(intrinsic, [=](Lanes lanes, unsigned lane) {
      const std::optional<u64> picked = uniform(lanes, lane, 1);
      if (!picked || *picked >= lanes.size() || (writes && (width > 64 || !uniform(lanes, lane, 0))))
        return Scalar::poisoned(width);
      return writes ? lanes[lane][lane == *picked ? 0 : 2] : read(lanes, *picked, 0, width);
    });
  }
  if (name == "mov.dpp8")
    return each_scalar(intrinsic, [=, selectors = intrinsic.immediate(1)](Lanes lanes, unsigned lane) {
      return read(lanes, (lane & ~7U) | ((selectors >> (lane % 8 * 3)) & 7), 0, width);
    });
  if (name == "permlane64")
    return each_scalar(intrinsic, [=](Lanes lanes, unsigned lane) {
      // In a wave of 32 the instruction does nothing, and leaves whatever its destination held.
      return lanes.size() == 32 ? Scalar::poisoned(width) : read(lanes, lane ^ 32, 0, width);
    });
  if (name != "ds.bpermute") return std::nullopt;
  // GFX11 permutes each half of a wave of 64 by itself.
  const unsigned reach =
      amdgpu::find_target(intrinsic.translator.globals.build.processor).execution->alu.cross_lane_reach - 1U;
  return each_scalar(intrinsic, [=](Lanes lanes, unsigned lane) {
    const Scalar& address = lanes[lane][0];
    return address.is_known() ? read(lanes, (lane & ~reach) | (address.bits.getZExtValue() / 4 & reach), 1, width)
                              : Scalar::poisoned(width);
  });
}

}  // namespace lanewise::verify
