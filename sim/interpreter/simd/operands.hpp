// Reading a step's sources into host vectors, and writing its results back.
// Everything in this folder is compiled once for each host instruction set.
#pragma once

#include <utility>

#include "alu/host_vector.hpp"
#include "sim/interpreter/handlers.hpp"

namespace lanewise::sim::LANEWISE_SIMD {

using alu::Vector;

template <class T>
[[gnu::always_inline]] inline T read_scalar(const u8* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
[[gnu::always_inline]] inline void write_scalar(u8* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

[[gnu::always_inline]] inline const u8* source_address(const Step* step, const u8* registers, size_t index) {
  return ((step->forms[index] & kConstant) != 0 ? reinterpret_cast<const u8*>(step) : registers) + step->sources[index];
}

template <int N>
Vector<u64, N> join_words(Vector<u32, N> low, Vector<u32, N> high) {
  return [&]<size_t... I>(std::index_sequence<I...>) {
    return __builtin_bit_cast(Vector<u64, N>,
                              __builtin_shufflevector(low.lanes, high.lanes, ((I / 2) + (I % 2 * N))...));
  }(std::make_index_sequence<size_t{2} * N>());
}

/// The N lanes from `lane` on of a row of registers.
template <class T, int N>
[[gnu::always_inline]] inline Vector<T, N> read_row(const u8* row, int lane, bool high_half) {
  const auto words = Vector<u32, N>::load(row + (4 * lane));
  if constexpr (sizeof(T) == 2) {
    return alu::convert<T>(high_half ? words >> 16 : words);
  } else if constexpr (sizeof(T) == 4) {
    return alu::reinterpret<T>(words);
  } else {
    return alu::reinterpret<T>(join_words(words, Vector<u32, N>::load(row + kRowBytes + (4 * lane))));
  }
}

template <class T, int N>
[[gnu::always_inline]] inline Vector<T, N> read_lanes(const Step* step, const u8* registers, size_t index, int lane) {
  const u8 form = step->forms[index];
  if constexpr (std::is_same_v<T, bool>) {
    return alu::from_bits<N>(read_scalar<u32>(source_address(step, registers, index)) >> lane);
  } else {
    if (form == 0) [[likely]]
      return read_row<T, N>(registers + step->sources[index], lane, false);
    const u8* const address = source_address(step, registers, index);
    if ((form & kUniform) != 0) return read_scalar<T>(address);
    return read_row<T, N>(address, lane, (form & kHighHalf) != 0);
  }
}

template <int N>
[[gnu::always_inline]] inline void write_words(u8* address, Vector<u32, N> words, u32 mask, int lane) {
  // A masked store could not be forwarded to the next step's load, so blend and store the whole.
  if (mask != ~0U) [[unlikely]]
    words = select(alu::from_bits<N>(mask >> lane), words, Vector<u32, N>::load(address));
  words.store(address);
}

template <class T, int N>
[[gnu::always_inline]] inline void write_lanes(const Step* step, u8* registers, Vector<T, N> value, u32 mask,
                                               int lane) {
  u8* const address = registers + step->result + (4 * lane);
  const auto bits = alu::reinterpret<std::make_unsigned_t<T>>(value);
  auto words = alu::convert<u32>(bits);
  if constexpr (sizeof(T) == 2) {
    if (step->result_part != Slot::Part::Whole) {
      const auto old = Vector<u32, N>::load(address);
      words = step->result_part == Slot::Part::Low ? (old & 0xffff'0000) | words : (old & 0xffff) | (words << 16);
    }
  }
  write_words(address, words, mask, lane);
  if constexpr (sizeof(T) == 8) write_words(address + kRowBytes, alu::convert<u32>(bits >> 32), mask, lane);
}

}  // namespace lanewise::sim::LANEWISE_SIMD
