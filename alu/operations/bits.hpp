// Moves, logic, shifts and bit fields.
#pragma once

#include "alu/bits.hpp"
#include "alu/operations/definition.hpp"

namespace lanewise::alu {

template <class Table>
void define_logic(Table& table) {
  using enum Type;
  using enum Operation;
  for_types<U16, U32, U64>([&]<Type T> {
    define<T, T>(table, Move, [](Control, auto a) { return a; });
    define<T, T, T, Bool>(table, Select, [](Control, auto a, auto b, auto take_b) { return select(take_b, b, a); });
    define<T, T>(table, Not, [](Control, auto a) { return ~a; });
    define<T, T, T>(table, And, [](Control, auto a, auto b) { return a & b; });
    define<T, T, T>(table, Or, [](Control, auto a, auto b) { return a | b; });
    define<T, T, T>(table, Xor, [](Control, auto a, auto b) { return a ^ b; });
  });
  for_types<U32, U64>([&]<Type T> {
    define<T, T, T>(table, Nand, [](Control, auto a, auto b) { return ~(a & b); });
    define<T, T, T>(table, Nor, [](Control, auto a, auto b) { return ~(a | b); });
    define<T, T, T>(table, Xnor, [](Control, auto a, auto b) { return ~(a ^ b); });
    define<T, T, T>(table, AndNot, [](Control, auto a, auto b) { return a & ~b; });
    define<T, T, T>(table, OrNot, [](Control, auto a, auto b) { return a | ~b; });
  });
  define<U32, U32, U32, U32>(table, Or3, [](Control, auto a, auto b, auto c) { return a | b | c; });
  define<U32, U32, U32, U32>(table, Xor3, [](Control, auto a, auto b, auto c) { return a ^ b ^ c; });
  define<U32, U32, U32, U32>(table, AndOr, [](Control, auto a, auto b, auto c) { return (a & b) | c; });
  define<U32, U32, U32, U32>(table, BitInsert,
                             [](Control, auto mask, auto a, auto b) { return (mask & a) | (~mask & b); });
}

template <class Table>
void define_shifts(Table& table) {
  using enum Type;
  using enum Operation;
  const auto left = []<class V>(Control, V a, auto count) { return a << wrapped<V>(count); };
  const auto right = []<class V>(Control, V a, auto count) { return a >> wrapped<V>(count); };
  define<U16, U16, U16>(table, ShiftLeft, left);
  for_types<U32, U64>([&]<Type T> { define<T, T, U32>(table, ShiftLeft, left); });
  for_types<U16, I16>([&]<Type T> { define<T, T, U16>(table, ShiftRight, right); });
  for_types<U32, I32, U64, I64>([&]<Type T> {
    define<T, T, U32>(table, ShiftRight, right);
    define<T, T, U32>(table, BitExtractPacked, []<class V>(Control, V a, auto place) {
      return extract_bits(a, wrapped<V>(place), convert_to<V>((place >> 16) & 0x7f));
    });
  });
  for_types<U32, I32>([&]<Type T> {
    define<T, T, U32, U32>(table, BitExtract, []<class V>(Control, V a, auto offset, auto width) {
      return extract_bits(a, wrapped<V>(offset), wrapped<V>(width));
    });
  });
  define<U32, U32, U32, U32>(table, ShiftOr,
                             [](Control, auto a, auto count, auto b) { return (a << (count & 31)) | b; });
  define<U32, U32, U32, U16>(table, AlignBit, []<class V>(Control, V high, V low, auto count) {
    return funnel_shift(high, low, wrapped<V>(count));
  });
  define<U32, U32, U32, U16>(table, AlignByte, []<class V>(Control, V high, V low, auto count) {
    return funnel_shift(high, low, wrapped<V>(count << 3));
  });
  define<U32, U32, U32, U32>(table, PermuteBytes,
                             [](Control, auto a, auto b, auto c) { return permute_bytes(a, b, c); });
  // The variant has a bit for each source: whether its high half is taken.
  define<U32, U32, U32>(table, PackHalves, [](Control control, auto low, auto high) {
    return ((low >> (bit(control.variant, 0) ? 16 : 0)) & 0xffff) |
           ((high >> (bit(control.variant, 1) ? 16 : 0)) << 16);
  });
  define<U32, U32>(table, SignExtend,
                   [](Control control, auto a) { return as_unsigned(extend_low(as_signed(a), control.variant)); });
}

template <class Table>
void define_bit_scans(Table& table) {
  using enum Type;
  using enum Operation;
  for_types<U32, U64>([&]<Type T> {
    define<T, U32, U32>(table, BitMask, []<class V>(Control, V width, V offset) {
      using Result = As<ElementOf<T>, V>;
      return ((Result(1) << wrapped<Result>(width)) - 1) << wrapped<Result>(offset);
    });
    define<T, U32, T>(table, BitSet, []<class V>(Control control, auto index, V old) {
      const V one = V(1) << wrapped<V>(index);
      return control.variant != 0 ? old | one : old & ~one;
    });
    define<Bool, T, U32>(table, BitTest, []<class V>(Control control, V a, auto index) {
      return ((a >> wrapped<V>(index)) & 1) == control.variant;
    });
    define<T, T>(table, BitReverse, [](Control, auto a) { return reverse_bits(a); });
    define<U32, T>(table, CountOnes, [](Control, auto a) { return convert<u32>(count_ones(a)); });
    define<U32, T>(table, CountZeros, [](Control, auto a) { return convert<u32>(count_ones(~a)); });
    define<U32, T>(table, FindOne, [](Control, auto a) { return find_one(a); });
    define<U32, T>(table, FindZero, [](Control, auto a) { return find_one(~a); });
    define<U32, T>(table, LeadingZeros, [](Control, auto a) { return find_leading_one(a); });
    define<T, T>(table, QuadMask, [](Control, auto a) { return quad_mask(a); });
    define<T, T>(table, WholeQuad, [](Control, auto a) { return any_in_quad(a) * 15; });
  });
  for_types<I32, I64>([&]<Type T> {
    define<U32, T>(table, LeadingSigns,
                   [](Control, auto a) { return find_leading_one(as_unsigned(select(a < 0, ~a, a))); });
  });
  define<U64, U32>(table, BitReplicate, [](Control, auto a) { return replicate_bits(convert<u64>(a)); });
  define<U32, U32, U32>(table, CountOnesAdd, [](Control, auto a, auto b) { return count_ones(a) + b; });
  define<U32, U32, U32, U32>(table, CountLanesBelow, [](Control control, auto mask, auto total, auto lane) {
    return total + count_lanes_below(mask, lane, control.variant);
  });
  define<U32, U32>(table, ScreenPartition, [](Control, auto a) { return screen_partition(a); });
}

template <class Table>
void define_bit_operations(Table& table) {
  define_logic(table);
  define_shifts(table);
  define_bit_scans(table);
}

}  // namespace lanewise::alu
