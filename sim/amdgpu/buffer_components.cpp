#include "sim/amdgpu/buffer_components.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "alu/convert.hpp"
#include "alu/host_vector.hpp"

namespace lanewise::sim::amd {
namespace {

using amdgpu::NumberFormat;

template <class T>
using One = alu::Vector<T, 1>;

u32 half_to_single(u32 bits) { return alu::convert_float<alu::Single, alu::Half>(One<u16>(bits), {}).lanes[0]; }

u32 single_to_half(u32 bits, Rounding rounding) {
  return alu::convert_float<alu::Half, alu::Single>(One<u32>(bits), {.rounding = rounding}).lanes[0];
}

bool is_signed(NumberFormat number) {
  return number == NumberFormat::Snorm || number == NumberFormat::Sscaled || number == NumberFormat::Sint;
}

bool is_normalized(NumberFormat number) { return number == NumberFormat::Unorm || number == NumberFormat::Snorm; }
bool is_integer(NumberFormat number) { return number == NumberFormat::Uint || number == NumberFormat::Sint; }

double highest(unsigned width, NumberFormat number) {
  return static_cast<double>(low_bits(is_signed(number) ? width - 1 : width));
}

/// Floats of 10 and 11 bits are f16 without the sign and the last mantissa bits.
u32 encode_float(u32 single, unsigned width) {
  if (width == 32) return single;
  const u32 half = single_to_half(single, Rounding::TowardZero);
  if (width == 16) return half;
  const bool nan = (half & alu::Half::kMagnitude) > alu::Half::kInfinity;
  return (half & alu::Half::kSign) != 0 && !nan ? 0 : (half & alu::Half::kMagnitude) >> (15 - width);
}

}  // namespace

u32 decode_component(u32 bits, unsigned width, NumberFormat number, bool half) {
  if (number == NumberFormat::Float) {
    if (width == 32) return half ? single_to_half(bits, Rounding::TowardZero) : bits;
    const u32 as_half = width == 16 ? bits : bits << (15 - width);
    return half ? as_half : half_to_single(as_half);
  }
  const i64 integer = is_signed(number) ? sign_extend(bits, width) : i64{bits};
  if (is_integer(number)) return static_cast<u32>(integer) & (half ? 0xffff : ~0U);
  const auto whole = static_cast<double>(integer);
  const One<double> value = is_normalized(number) ? std::max(whole / highest(width, number), -1.0) : whole;
  return half ? alu::narrow<alu::Half>(value, {}).lanes[0] : alu::narrow<alu::Single>(value, {}).lanes[0];
}

u32 encode_component(u32 value, unsigned width, NumberFormat number, bool half) {
  const double top = highest(width, number);
  const double bottom = is_signed(number) ? -top - (is_normalized(number) ? 0 : 1) : 0;
  const auto saturated = [&](double whole) {
    return static_cast<u32>(static_cast<u64>(static_cast<i64>(std::clamp(whole, bottom, top))) & low_bits(width));
  };
  if (is_integer(number))
    return saturated(static_cast<double>(is_signed(number) ? sign_extend(value, half ? 16 : 32) : i64{value}));
  if (number == NumberFormat::Float && half && width == 16) return value;
  const u32 single = half ? half_to_single(value) : value;
  if (number == NumberFormat::Float) return encode_float(single, width);
  const double real = std::bit_cast<float>(single);
  if (std::isnan(real)) return 0;
  return saturated(is_normalized(number) ? std::nearbyint(real * top) : std::trunc(real));
}

}  // namespace lanewise::sim::amd
