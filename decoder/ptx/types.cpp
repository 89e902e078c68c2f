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
    {"e4m3x2", Float, 16, U16},     {"e5m2x2", Float, 16, U16},   {"f32x2", Float, 64, U64},
});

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

bool is_target_name(std::string_view name) { return vendor_of(name) == Vendor::Nvidia; }

Gate find_target(std::string_view name) {
  const Gpu& gpu = find_nvidia_gpu(name);
  return {gpu.sm, gpu.ptx_version};
}

const Gpu& find_nvidia_gpu(std::string_view name) {
  if (vendor_of(name) != Vendor::Nvidia) throw bad_input("'{:.60}' is not an NVIDIA target, such as sm_80", name);
  return find_gpu(name);
}

std::string version_text(unsigned version) { return fmt::format("{}.{}", version / 10, version % 10); }

}  // namespace lanewise::ptx
