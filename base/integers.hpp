// Short names for the fixed-width integers, and bit-field helpers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lanewise {

using std::size_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

/// The low `count` bits set, for counts from 0 to 64.
constexpr u64 low_bits(unsigned count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

/// Bits `high` down to `low`, as the manuals number them.
constexpr u32 field(u64 word, unsigned high, unsigned low) {
  return static_cast<u32>((word >> low) & low_bits(high - low + 1));
}

constexpr bool bit(u64 word, unsigned index) { return ((word >> index) & 1) != 0; }

constexpr i64 sign_extend(u64 value, unsigned bits) { return static_cast<i64>(value << (64 - bits)) >> (64 - bits); }

constexpr u64 round_up(u64 value, u64 multiple) { return (value + multiple - 1) / multiple * multiple; }

}  // namespace lanewise
