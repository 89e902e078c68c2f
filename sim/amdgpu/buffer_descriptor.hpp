// The 128-bit buffer resource descriptor (V#): addressing, range checks and data formats.
#pragma once

#include <algorithm>
#include <array>

#include "decoder/amdgpu/buffer_format.hpp"
#include "decoder/amdgpu/decode.hpp"

namespace lanewise::sim::amd {

class BufferDescriptor {
 public:
  BufferDescriptor(const std::array<u32, 4>& words, bool gfx9)
      : words_(words), stride_(field(words[1], 29, 16)), gfx9_(gfx9) {}

  /// A descriptor through which a GFX9 wave reaches its own scratch memory at `address`.
  static std::array<u32, 4> for_gfx9_scratch(u64 address);

  /// For a GFX9 access that has no format and adds the lane, the data format is the stride's high bits.
  void widen_stride() {
    if (gfx9_ && adds_lane()) stride_ |= field(words_[3], 18, 15) << 14;
  }

  /// An access is in range if its index and its offset are both below these.
  struct Bounds {
    static constexpr i64 kNone = i64{1} << 32;
    i64 index = kNone;
    i64 offset = kNone;
  };

  [[nodiscard]] u64 base() const { return words_[0] | (u64{field(words_[1], 15, 0)} << 32); }
  [[nodiscard]] bool adds_lane() const { return bit(words_[3], 23); }
  /// The data format and, on GFX9, the number format above it, as an MTBUF instruction has them.
  [[nodiscard]] unsigned format() const {
    return gfx9_ ? field(words_[3], 18, 15) | (field(words_[3], 14, 12) << 4) : field(words_[3], 17, 12);
  }
  /// Which component a result comes from: 0 and 1 are those numbers, and 4 to 7 are X to W.
  [[nodiscard]] unsigned selector(unsigned component) const { return (words_[3] >> (3 * component)) & 7; }

  /// What scalar accesses may reach.
  [[nodiscard]] u64 scalar_size() const { return u64{std::max(stride_, 1U)} * records(); }

  /// An unbound descriptor makes every access out of range.
  [[nodiscard]] bool is_bound(bool typed) const {
    const unsigned layout = gfx9_ ? format() & 15 : format();
    return field(words_[3], 31, 30) == 0 && (layout != 0 || adds_lane() || typed);
  }

  /// `indexed` is the instruction's idxen.
  [[nodiscard]] Bounds bounds(u32 bytes, u32 scalar_offset, bool indexed) const {
    if (gfx9_) {
      if (adds_lane() || (swizzled() && !indexed)) return {};
      return indexed && stride_ != 0 ? Bounds{.index = records()} : Bounds{.offset = records()};
    }
    const Bounds in_record{.index = records(), .offset = i64{stride_} - bytes + 1};
    switch (field(words_[3], 29, 28)) {
      case 0: return in_record;
      case 1: return {.index = records()};
      case 2: return records() != 0 ? Bounds{} : Bounds{.index = 0};
      default:
        return swizzled() && stride_ != 0 ? in_record : Bounds{.offset = i64{records()} - scalar_offset - bytes + 1};
    }
  }

  /// The bytes of a record that lie side by side; 0 if all do.
  [[nodiscard]] unsigned element_bytes() const { return swizzled() ? 1U << element_bits() : 0; }

  /// From the base plus the scalar offset. T is a number or a vector of them.
  template <class T>
  [[nodiscard]] T distance(T index, T offset) const {
    if (!swizzled()) return (index * stride_) + offset;

    const unsigned group_bits = 3 + field(words_[3], 22, 21);
    const T within_group = ((index & low_bits(group_bits)) << element_bits()) + (offset & low_bits(element_bits()));
    const T group = ((index >> group_bits) * stride_) + (offset & ~low_bits(element_bits()));
    return (group << group_bits) + within_group;
  }

 private:
  [[nodiscard]] unsigned element_bits() const { return !gfx9_ && field(words_[1], 31, 30) == 3 ? 4 : 2; }
  [[nodiscard]] u32 records() const { return words_[2]; }
  [[nodiscard]] bool swizzled() const { return gfx9_ ? bit(words_[1], 31) : field(words_[1], 31, 30) != 0; }

  std::array<u32, 4> words_;
  u32 stride_;
  bool gfx9_;
};

/// A descriptor through which a wave reaches its own scratch memory at `address`.
std::array<u32, 4> scratch_descriptor(u64 address, const amdgpu::Isa& isa);

/// One component in memory to a register's 32 bits, or to 16 if `half`.
u32 decode_component(u32 bits, unsigned width, amdgpu::NumberFormat number, bool half);
u32 encode_component(u32 value, unsigned width, amdgpu::NumberFormat number, bool half);

}  // namespace lanewise::sim::amd
