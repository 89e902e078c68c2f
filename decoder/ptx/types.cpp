#include "decoder/ptx/types.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace lanewise::ptx {
namespace {

using enum DataType::Kind;
using enum Type;

constexpr auto kTypes = std::to_array<DataType>({
    {"b32", Bits, 32, U32},         {"b64", Bits, 64, U64},       {"b16", Bits, 16, U16},
    {"b8", Bits, 8, U16},           {"b128", Bits, 128, B128},    {"b1", Bits, 1, U16},
    {"u32", Unsigned, 32, U32},     {"u64", Unsigned, 64, U64},   {"u16", Unsigned, 16, U16},
    {"u8", Unsigned, 8, U16},       {"u4", Unsigned, 4, U16},     {"u2", Unsigned, 2, U16},
    {"s32", Signed, 32, I32},       {"s64", Signed, 64, I64},     {"s16", Signed, 16, I16},
    {"s8", Signed, 8, I16},         {"s4", Signed, 4, I16},       {"s2", Signed, 2, I16},
    {"u16x2", Unsigned, 32, U16x2}, {"s16x2", Signed, 32, I16x2}, {"pred", Predicate, 1, Bool},
    {"f32", Float, 32, F32},        {"f64", Float, 64, F64},      {"f16", Float, 16, F16},
    {"f16x2", Float, 32, F16x2},    {"bf16", Float, 16, BF16},    {"bf16x2", Float, 32, BF16x2},
    {"tf32", Float, 32, F32},       {"e4m3", Float, 8, U16},      {"e5m2", Float, 8, U16},
    {"e4m3x2", Float, 16, U16},     {"e5m2x2", Float, 16, U16},
});

constexpr auto kTargets = std::to_array<Gate>({{30, 30},
                                               {32, 40},
                                               {35, 31},
                                               {37, 41},
                                               {50, 40},
                                               {52, 41},
                                               {53, 42},
                                               {60, 50},
                                               {61, 50},
                                               {62, 50},
                                               {70, 60},
                                               {72, 61},
                                               {75, 63},
                                               {80, 70},
                                               {86, 71},
                                               {87, 74},
                                               {88, 90},
                                               {89, 78},
                                               {90, 78}});

}  // namespace

const DataType* find_type(std::string_view name) {
  const auto* const found = std::ranges::find(kTypes, name, &DataType::name);
  return found == kTypes.end() ? nullptr : found;
}

const DataType& type_named(std::string_view name) {
  const DataType* const type = find_type(name);
  if (type == nullptr) throw std::logic_error(fmt::format("PTX has no type {}", name));
  return *type;
}

void Gate::raise_to(const Gate& other) { *this = {std::max(sm, other.sm), std::max(version, other.version)}; }

bool is_target_name(std::string_view name) {
  const std::string lower = lower_case(name);
  return lower.starts_with("sm_") || lower.starts_with("compute_");
}

Gate find_target(std::string_view name) {
  const std::string lower = lower_case(name);
  const std::string_view rest = std::string_view(lower).substr(lower.find('_') + 1);
  if (rest == "90a") return {90, 80};
  const std::optional<u64> number = parse_unsigned(rest.substr(0, rest.find_last_not_of("af") + 1));
  const auto* const found = std::ranges::find(kTargets, number.value_or(0), &Gate::sm);
  if (is_target_name(name) && found != kTargets.end() && rest.size() == 2) return *found;
  // ptxas also knows sm_82, which no manual describes.
  if (number && (*number > 90 || *number < 30 || *number == 82))
    throw unsupported("{} is not modelled; the NVIDIA targets are sm_30 to sm_90a", name);
  throw bad_input("'{}' is not an NVIDIA target; those are {} and sm_90a", name,
                  join(kTargets, [](const Gate& target) { return fmt::format("sm_{}", target.sm); }));
}

std::string version_text(unsigned version) { return fmt::format("{}.{}", version / 10, version % 10); }

}  // namespace lanewise::ptx
