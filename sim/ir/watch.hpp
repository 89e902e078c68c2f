// What a Watch Op looks for before it calls its routine.
#pragma once

#include "sim/ir/op.hpp"

namespace lanewise::sim {

/// A Watch's variant: the exponent that makes a value worth a closer look.
enum WatchedExponent : u8 { kAllZeros, kAllOnes };

constexpr u64 exponent_bits(Type element) {
  switch (element) {
    case Type::F16: return 0x7c00;
    case Type::BF16: return 0x7f80;
    case Type::F32: return 0x7f80'0000;
    default: return u64{0x7ff} << 52;
  }
}

/// The exponent fields in the last word of a value. They are the same unless it is a packed pair.
inline std::pair<u32, u32> exponent_fields(const Slot& value) {
  const Type element = element_of(value.type);
  const u32 first = static_cast<u32>(exponent_bits(element) >> (element == Type::F64 ? 32 : 0))
                    << (value.part == Slot::Part::High ? 16 : 0);
  return {first, is_packed(value.type) ? first << 16 : first};
}

}  // namespace lanewise::sim
