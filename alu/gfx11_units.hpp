// The fixed-point pipelines of GFX11's f32 transcendental unit, bit for bit, for ordinary inputs.
// Each is a piecewise cubic: constant + linear * t + (quadratic + cubic * t) * t^2, where every product is
// cut to a width of its own. Those widths and the coefficients were measured by AMD's rocjitsu project.
#pragma once

#include <utility>

#include "alu/float_format.hpp"
#include "alu/gfx11_unit_tables.hpp"

namespace lanewise::alu::gfx11 {

template <class V>
using Fixed = As<u64, V>;

template <class V>
Fixed<V> times(V a, V b) {
  return convert<u64>(a) * convert<u64>(b);
}

template <class W>
W shift_to_even(W value, std::type_identity_t<W> count) {
  return (value + (((W(1) << count) >> 1) - 1) + ((value >> count) & 1)) >> count;
}

/// value / 2^count to nearest-even, in a register of 24 bits: a larger result loses its lowest bit.
template <class W>
W round_to_24_bits(W value, int count) {
  return select(value < (u64{1} << (count + 24)), shift_to_even(value, count), shift_to_even(value, count + 1) << 1);
}

template <class V>
V bit_width(V value) {
  return V(kWidth<V>) - leading_zeros(value);
}

/// The f32 bits of magnitude * 2^-fraction_bits, truncated, or rounded up where `up`.
template <class W, class V>
V fixed_to_float(W magnitude, V fraction_bits, Mask<V> up) {
  const W zeros = leading_zeros(magnitude | 1);
  const W top = magnitude << zeros;
  const V exponent = V(Single::kBias + 62) - convert<u32>(zeros) - fraction_bits;
  return (exponent << 23) + convert<u32>(top >> 40) + convert<u32>(up & ((top << 24) != 0));
}

template <class V>
struct Row {
  V constant, linear, quadratic, cubic;

  template <size_t Pieces>
  Row(const Cubics<Pieces>& table, V piece)
      : constant(lookup(table.constant, piece)),
        linear(lookup(table.linear, piece)),
        quadratic(lookup(table.quadratic, piece)),
        cubic(lookup(table.cubic, piece)) {}
};

template <class V>
constexpr V exception_slot(V index, int choice) {
  return (index * (choice == 0 ? 0x9e37'79b1 : 0x85eb'ca6b)) >> 19;
}

/// A cuckoo hash table of a list of exceptions, so that finding one takes two lookups.
template <const auto& Exceptions>
inline constexpr auto kHashed = [] {
  constexpr u32 kEmpty = ~0U;
  std::array<u32, 1 << 13> table{};
  table.fill(kEmpty);
  for (u32 entry : Exceptions) {
    for (u32 slot = exception_slot(entry >> 1, 0); (entry = std::exchange(table[slot], entry)) != kEmpty;)
      slot ^= exception_slot(entry >> 1, 0) ^ exception_slot(entry >> 1, 1);
  }
  return table;
}();

/// Where a sum lies close to a rounding boundary, hardware may be one ulp from the cubic. `exceptions` holds
/// those inputs, each as index * 2, plus 1 if the result is higher.
template <class V, size_t Count>
V corrected(V result, Mask<V> close, V index, const std::array<u32, Count>& exceptions) {
  return rarely(close, result, [&] {
    const V first = lookup(exceptions, exception_slot(index, 0));
    const V entry = select((first >> 1) == index, first, lookup(exceptions, exception_slot(index, 1)));
    return select((entry >> 1) == index, result + ((entry & 1) << 1) - 1, result);
  });
}

/// rcp and rsq of a mantissa, as the bits of a float in (0.5, 1]. rsq keeps one more guard bit.
template <class V, size_t Pieces, size_t Count>
V falling_curve(V index, const Cubics<Pieces>& table, const std::array<u32, Count>& exceptions, int guard) {
  const Row<V> row(table, index >> 18);
  const V t = index & 0x3ffff;
  const V linear = convert<u32>(round_to_24_bits(times(row.linear, t), 14 - guard));
  const V inner = (row.quadratic << 9) - (((row.cubic * t) + 511) >> 9);
  const Fixed<V> curve = times(inner, convert<u32>(times(t >> 1, t >> 1) >> 10));
  const auto sum_with = [&](Fixed<V> quadratic) {
    return 0x3e800000 +
           (((row.constant << (4 + guard)) - linear + (convert<u32>(quadratic >> 30) << (1 + guard)) + (32 << guard)) >>
            (6 + guard));
  };
  constexpr u64 kDoubt = u64{1} << 25;
  const auto close = sum_with(curve + kDoubt) != sum_with(curve - kDoubt);
  return corrected(sum_with(curve), close, index, exceptions);
}

/// For a positive normal x. The result may be denormal or negative, which stands for an underflow.
template <class V>
V rcp(V x) {
  return falling_curve(x & Single::kMantissa, kRcp, kHashed<kRcpExceptions>, 0) + Single::kOne -
         (x & Single::kInfinity);
}

/// The mantissa, below a bit that says whether the exponent is odd.
template <class V>
V root_index(V x) {
  return (x - Single::kOne) & 0xff'ffff;
}

/// Half the exponent, rounded down, in the place of a float's exponent.
template <class V>
V half_exponent(V x) {
  return as_unsigned(as_signed(x - Single::kOne) >> 24) << 23;
}

template <class V>
V rsq(V x) {
  return falling_curve(root_index(x), kRsq, kHashed<kRsqExceptions>, 1) - half_exponent(x);
}

template <class V>
V square_root(V x) {
  using W = Fixed<V>;
  const V index = root_index(x);
  const Row<V> row(kSqrt, index >> 19);
  const V t = index & 0x7ffff;
  const W slope = times(row.linear, t);
  const W linear = (slope + select(slope < (u64{1} << 40), W(1 << 15), W(1 << 16))) >> 17;
  const V inner = (row.quadratic << 8) - (((row.cubic * t) + 767) >> 10);
  const W curve = times(inner, convert<u32>(times(t >> 2, t >> 2) >> 10)) - 1;
  const W quadratic = select(curve + 1 < (u64{1} << 47), (curve + (1 << 22)) >> 23, ((curve + (1 << 23)) >> 24) << 1);
  const W sum = (convert<u64>(row.constant) << 10) + (linear << 7) - quadratic;
  const auto close = ((convert<u32>(sum) - 0x7fe) & 0xfff) <= 4;
  return corrected(Single::kOne + convert<u32>(shift_to_even(sum, 12)), close, index, kHashed<kSqrtExceptions>) +
         half_exponent(x);
}

/// |x| * 2^fraction_bits, truncated, modulo 2^64.
template <class V>
Fixed<V> to_fixed(V x, int fraction_bits) {
  const auto shift = exponent_field<Single>(x) + (fraction_bits - Single::kBias - 23);
  const V whole = ((x & Single::kMantissa) | Single::kMinNormal) >> as_unsigned(clamp(-shift, 0, 31));
  return convert<u64>(whole) << convert<u64>(clamp(shift, 0, 63));
}

/// For x from -126 to below 128, and at least 2^-24 in size.
template <class V>
V exp2(V x) {
  // A negative argument is reduced in ones' complement.
  const Fixed<V> phase = select(has_sign(x), ~to_fixed(x, 29), to_fixed(x, 29));
  const Row<V> row(kExp, (convert<u32>(phase) >> 24) & 31);
  const V t = convert<u32>(phase) & 0xff'ffff;
  const V coarse = t >> 6;
  const V inner = shift_to_even((row.quadratic << 7) + (row.cubic * coarse), 7);
  const Fixed<V> quadratic = round_to_24_bits(times(inner, convert<u32>(times(coarse, coarse) >> 12)), 23);
  const Fixed<V> linear = round_to_24_bits(times(row.linear, t), 23) >> 1;
  const Fixed<V> sum = ((convert<u64>(row.constant) + linear) << 8) + quadratic;
  return ((convert<u32>(phase >> 29) + 126) << 23) + convert<u32>(shift_to_even(sum, 13));
}

/// How far the unit shifts a small distance up, in steps of four bits, to fill `bits` bits.
template <class V>
V normalizing_shift(V distance, int bits) {
  return (V(bits) - min(bit_width(distance), V(bits))) & ~3U;
}

/// The quadratic term of log's rows.
template <class V>
Fixed<V> log_curve(const Row<V>& row, V t, V square) {
  const Fixed<V> inner = shift_to_even((convert<u64>(row.quadratic) << 22) - times(row.cubic, (t << 1) + 1), 22);
  return round_to_24_bits(times(convert<u32>(inner), square), 23);
}

/// For x in (1, 1 + 1/32).
template <class V>
V log2_above_one(V x) {
  const V t = x & 0x3ffff;
  const Row<V> row(kLogAboveOne, min(t >> 16, V(2)));
  const V shift = normalizing_shift(t, 18);
  const Fixed<V> linear = (times(row.linear, t << shift) >> 13) << 2;
  const Fixed<V> sum =
      convert<u64>(row.constant) + linear - log_curve(row, t, convert<u32>(times(t << shift, t) >> 12));
  return fixed_to_float(sum, shift + 35, Mask<V>(false)) + 1;
}

/// For x in [1 - 1/64, 1).
template <class V>
V log2_below_one(V x) {
  using W = Fixed<V>;
  const V t = clamp(V(Single::kOne) - x, 1, 0x40000);
  const Row<V> row(kLogBelowOne, min(t >> 17, V(1)));
  const W shift = convert<u64>(normalizing_shift(t, 18));
  const auto without_low = [&](W value, u64 bits) { return value & (W(~u64{0}) << (W(bits) - min(shift, W(bits)))); };
  const W inner = shift_to_even((convert<u64>(row.quadratic) << 22) + times(row.cubic, t - 1), 22);
  const W curve = inner * without_low(times(t, t), 12);
  const W quadratic = (curve + (W(1) << (W(38) - shift)) - 1) >> (W(38) - shift);
  const W sum =
      (without_low(times(row.linear, t << 1), 14) << 2) + (quadratic << (W(16) - shift)) - convert<u64>(row.constant);
  return Single::kSign | fixed_to_float(sum, V(50), Mask<V>(true));
}

/// For a positive normal x other than 1.
template <class V>
V log2(V x) {
  const V t = x & 0x3ffff;
  // The second piece is split in two.
  const Row<V> row(kLog, select(((x >> 17) & 63) == 3, V(32), (x >> 18) & 31));
  const Fixed<V> fraction = ((convert<u64>(row.constant) + (times(row.linear, t) >> 16)) << 5) -
                            log_curve(row, t, convert<u32>(times(t, t) >> 12));
  const auto sum = (convert<i64>(exponent_field<Single>(x) - Single::kBias) << 35) + as_signed(fraction);
  const V result =
      select(sum < 0, V(Single::kSign), V(0)) | fixed_to_float(as_unsigned(magnitude_of(sum)), V(35), sum < 0);
  return rarely(x - (Single::kOne - 0x40000) < 0x80000, result,
                [&] { return select(x < Single::kOne, log2_below_one(x), log2_above_one(x)); });
}

/// An angle within the first eighth of a turn, in units of 2^-31 turns.
template <class V>
struct Octant {
  V piece;
  V t;
  V mirrored;  ///< 1 where the angle counts back from the end of its quarter, in ones' complement

  /// t to the nearest 2^bits, without a carry past 20 bits.
  [[nodiscard]] V rounded_t(int bits) const {
    const V own = t - mirrored;
    return min((own + (1 << (bits - 1))) >> bits, (own >> bits) | 0xf'ffff) << bits;
  }
};

/// The first two pieces of sine keep more bits, since their results are small.
template <class V>
V small_sine(const Octant<V>& angle, const Row<V>& row, V inner, Fixed<V> square) {
  using W = Fixed<V>;
  const auto first = angle.piece == 0;
  const V shift = select(first, normalizing_shift(angle.t, 24), V(0));
  const V input_shift = select(first, normalizing_shift(angle.t, 25), V(0));
  const V borrow = select(((angle.t << shift) & 0xf'ffff) == 0, angle.mirrored, V(0));
  const V input = select(first, (angle.t << input_shift) - borrow, angle.rounded_t(2));
  const V spare = select(first, V(2), V(4));
  const W linear = (times(row.linear, input) >> convert<u64>(input_shift + spare + 16 - shift)) << convert<u64>(spare);
  const V finer = min(shift, V(10));
  const W quadratic =
      shift_to_even(convert<u64>(inner) * (square >> convert<u64>(V(10) - finer)), convert<u64>(finer + 23 - shift));
  return fixed_to_float((convert<u64>(row.constant) << 8) + linear - quadratic, shift + 34, Mask<V>(false));
}

/// The sine or cosine of x turns, for a finite x. Sine's smallest arguments take another path.
template <class V>
V sine(V x, bool cosine) {
  using W = Fixed<V>;
  const V phase = convert<u32>(to_fixed(x, 31));
  const V quarter = (phase >> 29) + (cosine ? 1 : 0);
  const V mirrored = (phase >> 28) & 1;
  const V eighth = (phase ^ -mirrored) & 0x0fff'ffff;
  const Octant<V> angle{eighth >> 24, (eighth & 0xff'ffff) + mirrored, mirrored};
  const auto falling = ((quarter ^ mirrored) & 1) != 0;

  // The table holds magnitudes: cosine's slope and every second-order term are negative.
  const Row<V> row(kSineCosine, select(falling, angle.piece + 16, angle.piece));
  const V along = select(falling, ~eighth, eighth) & 0xff'ffc0;
  const V inner = convert<u32>(shift_to_even((convert<u64>(row.quadratic) << 24) + times(row.cubic, along), 17));
  const V coarse = (eighth & 0xff'ffff) >> 7;
  const W square = times(coarse, coarse);
  const W curve = times(inner, convert<u32>(square >> 10));
  const V quadratic =
      convert<u32>((curve + ((1 << 29) - 1) - select(curve < (u64{1} << 47), W(1 << 22), W(1 << 23))) >> 29);
  const V linear = convert<u32>(round_to_24_bits(times(row.linear, angle.rounded_t(4)), 21));
  const V sum = (row.constant << 3) + select(falling, -linear, linear) - (quadratic << 1);

  V magnitude = fixed_to_float(convert<u64>(sum), V(29), Mask<V>(false));
  magnitude = rarely(~falling & (angle.piece < 2), magnitude, [&] { return small_sine(angle, row, inner, square); });
  magnitude = select(falling & (eighth < 46592), V(Single::kOne), magnitude);
  const V sign = sign_of<Single>((quarter << 30) ^ (cosine ? V(0) : x));
  return select(~falling & (eighth + mirrored == 0), V(0), sign | magnitude);
}

}  // namespace lanewise::alu::gfx11
