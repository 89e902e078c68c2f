// Lane vectors in the host's SIMD registers. See lanes.hpp for the interface.
#pragma once

#include <array>
#include <cfenv>
#include <cstring>
#include <type_traits>

#ifdef __AVX512F__
#include <immintrin.h>
#elif defined(__SSE__)
#include <xmmintrin.h>
#endif

#include "base/operation.hpp"

// This header is compiled once for each instruction set. Each build has its own namespace, so that the
// linker cannot take one's code for another's.
#ifdef __AVX512F__
#define LANEWISE_SIMD avx512
#elif defined(__AVX2__)
#define LANEWISE_SIMD avx2
#else
#define LANEWISE_SIMD portable
#endif

namespace lanewise::alu {
inline namespace LANEWISE_SIMD {

/// Lanes that are worked on at once: two registers of 32-bit values.
#ifdef __AVX512F__
constexpr int kChunk = 32;
#elif defined(__AVX2__)
constexpr int kChunk = 16;
#else
constexpr int kChunk = 8;
#endif

template <class T, int N>
using NativeVector __attribute__((ext_vector_type(N))) = T;

template <class T, int N>
struct Vector {
  using Element = T;
  using Native = NativeVector<T, N>;
  using Flags = Vector<bool, N>;
  template <class U>
  using With = Vector<U, N>;
#ifdef __F16C__
  static constexpr bool kConvertsHalves = true;
#else
  static constexpr bool kConvertsHalves = false;
#endif

  Native lanes;

  Vector() = default;
  template <class Scalar>
    requires std::is_arithmetic_v<Scalar>
  Vector(Scalar value) : lanes(static_cast<T>(value)) {}  // NOLINT(google-explicit-constructor): literals broadcast

  static Vector of(Native native) {
    Vector vector;
    vector.lanes = native;
    return vector;
  }
  static Vector load(const void* address) {
    Vector vector;
    std::memcpy(&vector.lanes, address, sizeof(T) * N);
    return vector;
  }
  void store(void* address) const { std::memcpy(address, &lanes, sizeof(T) * N); }

  friend Vector operator+(Vector a, Vector b) { return of(a.lanes + b.lanes); }
  friend Vector operator-(Vector a, Vector b) { return of(a.lanes - b.lanes); }
  friend Vector operator*(Vector a, Vector b) { return of(a.lanes * b.lanes); }
  friend Vector operator/(Vector a, Vector b) { return of(a.lanes / b.lanes); }
  friend Vector operator&(Vector a, Vector b) { return of(a.lanes & b.lanes); }
  friend Vector operator|(Vector a, Vector b) { return of(a.lanes | b.lanes); }
  friend Vector operator^(Vector a, Vector b) { return of(a.lanes ^ b.lanes); }
  friend Vector operator<<(Vector a, Vector b) { return of(a.lanes << b.lanes); }
  friend Vector operator>>(Vector a, Vector b) { return of(a.lanes >> b.lanes); }
  friend Vector operator~(Vector a) { return of(~a.lanes); }
  friend Vector operator-(Vector a) { return of(-a.lanes); }

  friend Flags operator==(Vector a, Vector b) { return flags(a.lanes == b.lanes); }
  friend Flags operator!=(Vector a, Vector b) { return flags(a.lanes != b.lanes); }
  friend Flags operator<(Vector a, Vector b) { return flags(a.lanes < b.lanes); }
  friend Flags operator<=(Vector a, Vector b) { return flags(a.lanes <= b.lanes); }
  friend Flags operator>(Vector a, Vector b) { return flags(a.lanes > b.lanes); }
  friend Flags operator>=(Vector a, Vector b) { return flags(a.lanes >= b.lanes); }

  friend Vector select(Flags mask, Vector a, Vector b) {
    if constexpr (std::is_same_v<T, bool>) {
      return (mask & a) | (~mask & b);
    } else {
      return of(mask.lanes ? a.lanes : b.lanes);
    }
  }
  friend Vector min(Vector a, Vector b) { return of(__builtin_elementwise_min(a.lanes, b.lanes)); }
  friend Vector max(Vector a, Vector b) { return of(__builtin_elementwise_max(a.lanes, b.lanes)); }
  friend Vector count_ones(Vector a) { return of(__builtin_elementwise_popcount(a.lanes)); }
  friend Vector leading_zeros(Vector a) { return of(__builtin_elementwise_clzg(a.lanes, Vector(sizeof(T) * 8).lanes)); }
  friend Vector reverse_bits(Vector a) { return of(__builtin_elementwise_bitreverse(a.lanes)); }
  friend Vector fma(Vector a, Vector b, Vector c) { return of(__builtin_elementwise_fma(a.lanes, b.lanes, c.lanes)); }
  friend Vector sqrt(Vector a) { return of(__builtin_elementwise_sqrt(a.lanes)); }
  friend Vector floor(Vector a) { return of(__builtin_elementwise_floor(a.lanes)); }
  friend Vector ceil(Vector a) { return of(__builtin_elementwise_ceil(a.lanes)); }
  friend Vector trunc(Vector a) { return of(__builtin_elementwise_trunc(a.lanes)); }
  friend Vector round_even(Vector a) { return of(__builtin_elementwise_roundeven(a.lanes)); }

 private:
  static Flags flags(auto compared) { return Flags::of(__builtin_convertvector(compared, NativeVector<bool, N>)); }
};

template <class U, class T, int N>
Vector<U, N> convert(Vector<T, N> v) {
  return Vector<U, N>::of(__builtin_convertvector(v.lanes, NativeVector<U, N>));
}

template <class U, class T, int N>
Vector<U, N> reinterpret(Vector<T, N> v) {
  return Vector<U, N>::of(__builtin_bit_cast(NativeVector<U, N>, v.lanes));
}

template <int N>
Vector<float, N> widen_half(Vector<u16, N> bits) {
  return convert<float>(reinterpret<_Float16>(bits));
}

template <int N>
Vector<u16, N> narrow_half(Vector<float, N> value) {
  return reinterpret<u16>(convert<_Float16>(value));
}

template <int N>
using MaskBits = std::conditional_t<(N > 16), u32, std::conditional_t<(N > 8), u16, u8>>;

/// Bit i is lane i.
template <int N>
u32 to_bits(Vector<bool, N> mask) {
  if constexpr (N == 1) {
    return mask.lanes[0] ? 1 : 0;
  } else {
    return __builtin_bit_cast(MaskBits<N>, mask.lanes);
  }
}

template <int N>
Vector<bool, N> from_bits(u32 bits) {
  if constexpr (N == 1) {
    return (bits & 1) != 0;
  } else {
    return Vector<bool, N>::of(__builtin_bit_cast(NativeVector<bool, N>, static_cast<MaskBits<N>>(bits)));
  }
}

template <class T, int N, class Fix>
[[gnu::always_inline]] inline Vector<T, N> rarely(Vector<bool, N> mask, Vector<T, N> value, Fix fix) {
  if (to_bits(mask) == 0) [[likely]]
    return value;
  // A call would keep what `fix` captures in memory on the hot path too.
  [[clang::always_inline]] return select(mask, fix(), value);
}

#ifdef __AVX512F__
constexpr bool kPermutesWords = true;
#else
constexpr bool kPermutesWords = false;
#endif

/// `table[index]` in each lane, for a table of `Size` words that need not be constant or aligned.
template <size_t Size, int N>
Vector<u32, N> lookup_in(const u8* table, Vector<u32, N> index) {
#ifdef __AVX512F__
  if constexpr (N == 32 && (Size == 32 || Size == 64)) {
    const auto [low, high] = __builtin_bit_cast(std::array<__m512i, 2>, index.lanes);
    const auto from = [&](const u8* words) {
      const __m512i first = _mm512_loadu_si512(words);
      const __m512i second = _mm512_loadu_si512(words + 64);
      const std::array halves{_mm512_permutex2var_epi32(first, low, second),
                              _mm512_permutex2var_epi32(first, high, second)};
      return Vector<u32, N>::load(halves.data());
    };
    return Size == 32 ? from(table) : select(index < 32, from(table), from(table + 128));
  }
#endif
  Vector<u32, N> found = 0;
#pragma clang loop unroll(full)
  for (int lane = 0; lane < N; ++lane) {
    u32 word = 0;
    std::memcpy(&word, table + (size_t{index.lanes[lane]} * 4), 4);
    found.lanes[lane] = word;
  }
  return found;
}

template <size_t Size, int N>
Vector<u32, N> lookup(const std::array<u32, Size>& table, Vector<u32, N> index) {
  return lookup_in<Size>(reinterpret_cast<const u8*>(table.data()), index);
}

inline void set_host_rounding(Rounding rounding) {
  constexpr std::array kModes{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
#ifdef __FMA__
  // Every float operation is then an SSE or AVX instruction, and fesetround takes ten times as long.
  _mm_setcsr(_MM_MASK_MASK | static_cast<unsigned>(kModes[static_cast<size_t>(rounding)] << 3));
#else
  std::fesetround(kModes[static_cast<size_t>(rounding)]);
#endif
}

/// Puts `value` in memory here, so that the compiler moves no computation on it past this point.
template <class T>
[[gnu::always_inline]] inline void pin(T& value) {
  asm volatile("" : "+m"(value) : : "memory");
}

template <class Function, class T, int N, class... Rest>
auto rounded(Rounding rounding, Function function, Vector<T, N> first, Rest... rest) {
  if (rounding == Rounding::NearestEven) [[likely]]
    return function(first, rest...);
  return [rounding, function](auto... arguments) {
    set_host_rounding(rounding);
    (pin(arguments), ...);
    auto result = function(arguments...);
    pin(result);
    set_host_rounding(Rounding::NearestEven);
    return result;
  }(first, rest...);
}

}  // namespace LANEWISE_SIMD
}  // namespace lanewise::alu
