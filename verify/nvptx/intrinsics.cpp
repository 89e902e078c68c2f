// The nvvm intrinsics, by the PTX manual's wording.
#include <map>

#include "base/text.hpp"
#include "verify/ir/translator.hpp"

namespace lanewise::verify {
namespace {

using llvm::Instruction;
using llvm::RoundingMode;
using Lanes = std::span<const std::vector<Scalar>>;
using Words = std::vector<std::string_view>;

std::optional<Places> special_register(const Intrinsic& intrinsic, std::string_view name) {
  static const std::map<std::string_view, sim::Dim3 Position::*> axes{
      {"tid", &Position::thread}, {"ntid", &Position::block}, {"ctaid", &Position::group}, {"nctaid", &Position::grid}};
  if (const auto found = axes.find(name); found != axes.end()) return intrinsic.axis(found->second);
  if (name == "warpsize") return Places{intrinsic.translator.number(32, 32)};
  if (name != "laneid") return std::nullopt;
  intrinsic.subject().counts_threads = true;
  return intrinsic.position(&Position::lane);
}

/// The member mask must name just the lanes that are there.
void check_members(Lanes lanes, const Scalar& mask) {
  for (unsigned lane = 0; lane < lanes.size(); ++lane) {
    if (!mask.is_known() || mask.bits[lane] == lanes[lane].empty())
      throw Discarded{"a member mask that is not the lanes that take part"};
  }
}

std::optional<Places> shuffle(const Intrinsic& intrinsic, const Words& words) {
  const bool syncs = words[1] == "sync";
  const std::string_view mode = words[syncs ? 2 : 1];
  const auto rule = [=](bool gives_validity) {
    return [=](Lanes lanes, unsigned lane) {
      if (syncs) check_members(lanes, lanes[lane][0]);
      const auto own = std::span(lanes[lane]).last(3);
      if (!own[1].is_known() || !own[2].is_known()) return Scalar::poisoned(gives_validity ? 1 : 32);
      const int self = static_cast<int>(lane);
      const int value = static_cast<int>(own[1].bits.getZExtValue() & 31);
      const int segment = static_cast<int>(own[2].bits.getZExtValue() >> 8 & 31);
      const int limit = (self & segment) | (static_cast<int>(own[2].bits.getZExtValue() & 31) & ~segment);
      int source = (self & segment) | (value & ~segment);
      if (mode != "idx") source = mode == "bfly" ? self ^ value : self + (mode == "up" ? -value : value);
      const bool valid = mode == "up" ? source >= limit : source <= limit;
      if (gives_validity) return Scalar::known(1, valid ? 1 : 0);
      const std::vector<Scalar>& other = lanes[static_cast<size_t>(valid ? source : self)];
      return other.empty() ? Scalar::poisoned(32) : other[other.size() - 3];
    };
  };
  const Places inputs = llvm::map_to_vector<4>(intrinsic.operands, [](const Places& operand) { return operand[0]; });
  Places results = intrinsic.across_lanes(rule(false), inputs);
  if (words.back().ends_with('p')) results.append(intrinsic.across_lanes(rule(true), inputs));
  return results;
}

Places vote(const Intrinsic& intrinsic, std::string_view mode) {
  const auto rule = [=](Lanes lanes, unsigned lane) {
    if (lanes[lane].size() > 1) check_members(lanes, lanes[lane][1]);
    Scalar ballot = ballot_rule(32)(lanes, lane);
    if (mode == "ballot") return ballot;
    if (!ballot.is_known()) return Scalar::poisoned(1);
    const bool all =
        std::cmp_equal(ballot.bits.popcount(), llvm::count_if(lanes, [](const auto& each) { return !each.empty(); }));
    return Scalar::known(
        1, (mode == "any" ? !ballot.bits.isZero() : all || (mode == "uni" && ballot.bits.isZero())) ? 1 : 0);
  };
  return intrinsic.across_lanes(rule, llvm::map_to_vector<4>(llvm::reverse(intrinsic.operands),
                                                             [](const Places& operand) { return operand[0]; }));
}

Places reduce(const Intrinsic& intrinsic, std::string_view name) {
  const WaveRule fold =
      reduction_rule(*integer_rule_named(name[0] == 'm' ? "s" + std::string(name) : std::string(name), 32));
  const auto rule = [=](Lanes lanes, unsigned lane) {
    check_members(lanes, lanes[lane][1]);
    return fold(lanes, lane);
  };
  return intrinsic.across_lanes(rule, {intrinsic.operands[0][0], intrinsic.operands[1][0]});
}

std::optional<Rule> integer_rule(const Words& words, unsigned width) {
  const std::string_view name = words[0];
  const auto widened = [is_signed = words.size() > 1 && words[1][0] != 'u'](const APInt& bits, unsigned to) {
    return is_signed ? bits.sext(to) : bits.zext(to);
  };
  if (name == "mulhi")
    return plain_rule(width, [=](Bits in) {
      return (widened(in[0], 2 * width) * widened(in[1], 2 * width)).extractBits(width, width);
    });
  if (name == "mul24")
    return plain_rule(32, [=](Bits in) { return widened(in[0].trunc(24), 32) * widened(in[1].trunc(24), 32); });
  if (name == "sad")
    return plain_rule(width, [=](Bits in) {
      return (widened(in[0], width + 1) - widened(in[1], width + 1)).abs().trunc(width) + in[2];
    });
  if (name != "prmt" || words.size() > 1) return std::nullopt;
  return plain_rule(32, [](Bits in) {
    APInt result(32, 0);
    for (unsigned index = 0; index < 4; ++index) {
      const auto selector = static_cast<unsigned>(in[2].extractBitsAsZExtValue(4, 4 * index));
      const APInt byte = in[1].concat(in[0]).extractBits(8, selector % 8 * 8);
      result.insertBits(selector >= 8 ? byte.ashr(7) : byte, 8 * index);
    }
    return result;
  });
}

std::optional<Rule> rule_on_floats(const Intrinsic& intrinsic, const Words& words) {
  static const std::map<std::string_view, RoundingMode> roundings{{"rn", RoundingMode::NearestTiesToEven},
                                                                  {"rz", RoundingMode::TowardZero},
                                                                  {"rm", RoundingMode::TowardNegative},
                                                                  {"rp", RoundingMode::TowardPositive}};
  static const std::map<std::string_view, unsigned> opcodes{
      {"add", Instruction::FAdd}, {"mul", Instruction::FMul}, {"div", Instruction::FDiv}};
  static const std::map<std::string_view, std::string_view> generic{
      {"fma", "fma"},     {"sqrt", "sqrt"},  {"floor", "floor"},     {"ceil", "ceil"},
      {"trunc", "trunc"}, {"round", "rint"}, {"fmin", "minimumnum"}, {"fmax", "maximumnum"}};
  static const std::map<std::string_view, std::string_view> approximate{
      {"ex2", "exp2"}, {"lg2", "log2"},    {"sin", "sin"},  {"cos", "cos"},
      {"rcp", "rcp"},  {"rsqrt", "rsqrt"}, {"sqrt", "sqrt"}};
  FloatSetting setting = intrinsic.translator.setting_of(intrinsic.call);
  for (const std::string_view word : llvm::drop_begin(words)) {
    if (word == "ftz") {
      setting.result_mode = setting.source_mode = llvm::DenormalMode::getPreserveSign();
    } else if (roundings.contains(word)) {
      setting.rounding = roundings.at(word);
    } else if (word == "approx" || word == "full") {
      setting.flags.setApproxFunc();
    } else if (word.size() > 1 && !word.ends_with("16") && !word.ends_with("16x2")) {
      return std::nullopt;
    }
  }
  const std::string_view name = words[0];
  if (opcodes.contains(name)) return arithmetic_rule(opcodes.at(name), setting);
  if (setting.flags.approxFunc() && approximate.contains(name))
    return float_intrinsic_rule(approximate.at(name), setting);
  if (generic.contains(name)) return float_intrinsic_rule(generic.at(name), setting);
  const size_t to = name.find('2');
  constexpr std::array<std::string_view, 6> kTypes{"f", "d", "i", "ui", "ll", "ull"};
  if (to == std::string_view::npos || words.size() < 2 || !llvm::is_contained(kTypes, name.substr(0, to)) ||
      !llvm::is_contained(kTypes, name.substr(to + 1)))
    return std::nullopt;
  // What a NaN converts to depends on the types, and counts as poison here.
  if (!setting.result.is_float()) setting.flags.setNoNaNs();
  return convert_rule(setting, name.find('u') == std::string_view::npos, true);
}

}  // namespace

std::optional<Places> translate_nvvm(Intrinsic& intrinsic) {
  llvm::StringRef name = intrinsic.name;
  if (!name.consume_front("nvvm.")) return std::nullopt;
  const Words words = split(name, '.');
  if (name.starts_with("read.ptx.sreg.")) return special_register(intrinsic, words[3]);
  if (name == "barrier.cta.sync.aligned.all" || name == "barrier.cta.sync.all")
    return intrinsic.immediate(0) < 16 ? std::optional(intrinsic.barrier(true)) : std::nullopt;
  if (words[0] == "membar") return Places{};
  if (words[0] == "shfl") return shuffle(intrinsic, words);
  if (words[0] == "redux" && !intrinsic.result().is_float()) return reduce(intrinsic, words[2]);
  if (words[0] == "vote") return vote(intrinsic, words[1]);
  if (words[0] == "ldu")
    return intrinsic.translator.load(
        {.operands = intrinsic.operands[0], .alignment = std::max<u64>(intrinsic.immediate(1), 1)},
        intrinsic.call.getType());
  if (intrinsic.operands.empty() || intrinsic.call.getType()->isVoidTy() || intrinsic.call.getType()->isAggregateType())
    return std::nullopt;
  const bool on_floats = intrinsic.type_of(0).is_float() || intrinsic.result().is_float();
  const std::optional<Rule> rule =
      on_floats ? rule_on_floats(intrinsic, words) : integer_rule(words, intrinsic.result().bits);
  return rule ? std::optional(intrinsic.each(*rule)) : std::nullopt;
}

}  // namespace lanewise::verify
