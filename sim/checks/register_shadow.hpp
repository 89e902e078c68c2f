// Which bits of a wave's registers hold a value that was never written.
#pragma once

#include "sim/machine/observer.hpp"

namespace lanewise::sim {

class RegisterShadow {
 public:
  explicit RegisterShadow(const RegisterLayout& layout)
      : wave_size_(layout.wave_size),
        scalars_(layout.scalars),
        marks_(layout.vectors),
        maybe_undefined_(1 + layout.scalars + layout.vectors) {}

  /// Not 0 for each register that has an unknown bit, in the order of `register_index`.
  [[nodiscard]] const u8* maybe_undefined() const { return maybe_undefined_.data(); }

  /// The bits of `slot`'s words that it names.
  static u32 bits_named(const Slot& slot) {
    if (bits_of(slot.type) != 16) return ~0U;
    return slot.part == Slot::Part::High ? 0xffff'0000 : 0xffff;
  }

  /// The bits that a write to `slot` sets.
  static u32 bits_written(const Slot& slot) { return slot.part == Slot::Part::Whole ? ~0U : bits_named(slot); }

  /// The lanes in which any of a source's `words` has an unknown bit. A scalar has it in all lanes or in none.
  [[nodiscard]] u64 undefined_lanes(const Slot& slot, unsigned words) const {
    if (slot.kind != Slot::Kind::Vector && slot.kind != Slot::Kind::Scalar) return 0;
    if (slot.type == Type::Bool) return scalars_[slot.index] | (words == 2 ? u64{scalars_[slot.index + 1]} << 32 : 0);
    const u32 bits = bits_named(slot);
    u64 lanes = 0;
    for (unsigned index = slot.index; index < slot.index + words; ++index) {
      if (slot.kind == Slot::Kind::Scalar) {
        lanes |= (scalars_[index] & bits) != 0 ? ~u64{0} : 0;
      } else {
        lanes |= (bit(bits, 0) ? marks_[index].low : 0) | (bit(bits, 31) ? marks_[index].high : 0);
      }
    }
    return lanes;
  }

  [[nodiscard]] u32 unknown(const Slot& slot, unsigned word, unsigned lane) const {
    const unsigned index = slot.index + word;
    if (slot.kind != Slot::Kind::Vector) return slot.kind == Slot::Kind::Scalar ? scalars_[index] : 0;
    const Marks& marks = marks_[index];
    const u32 halves = (bit(marks.low, lane) ? 0xffff : 0) | (bit(marks.high, lane) ? 0xffff'0000 : 0);
    return halves == 0 || bit(marks.whole, lane) ? halves : details_[(index * wave_size_) + lane] & halves;
  }

  /// Sets the `written` bits of one word.
  void set(const Slot& slot, unsigned word, unsigned lane, u32 bits, u32 written = ~0U) {
    const unsigned index = slot.index + word;
    bits = (bits & written) | (unknown(slot, word, lane) & ~written);
    if (slot.kind == Slot::Kind::Scalar) set_scalar(index, bits);
    if (slot.kind != Slot::Kind::Vector) return;
    const u64 one = u64{1} << lane;
    const auto mark = [&](u64& lanes, bool on) { lanes = (lanes & ~one) | (on ? one : 0); };
    const bool by_halves =
        static_cast<u16>(bits) == static_cast<u16>(-(bits & 1)) && bits >> 16 == static_cast<u16>(-(bits >> 31));
    mark(marks_[index].low, (bits & 0xffff) != 0);
    mark(marks_[index].high, bits >> 16 != 0);
    mark(marks_[index].whole, by_halves);
    note_vector(index);
    if (by_halves) return;
    details_.resize(marks_.size() * wave_size_);
    details_[(index * wave_size_) + lane] = bits;
  }

  /// Makes a result known in `lanes`, but for those of them in `unknown_lanes`, where none of it is.
  void set_lanes(const Slot& slot, unsigned words, u64 lanes, u64 unknown_lanes = 0) {
    if (slot.kind == Slot::Kind::Scalar) {
      for (unsigned word = 0; word < words; ++word)
        set_scalar(slot.index + word,
                   slot.type == Type::Bool ? static_cast<u32>(unknown_lanes >> (32 * word)) : -u32{unknown_lanes != 0});
    }
    if (slot.kind != Slot::Kind::Vector) return;
    const u32 bits = bits_written(slot);
    for (unsigned index = slot.index; index < slot.index + words; ++index) {
      Marks& marks = marks_[index];
      if (bit(bits, 0)) marks.low = (marks.low & ~lanes) | unknown_lanes;
      if (bit(bits, 31))
        marks.high = (marks.high & ~lanes) | (bits_of(slot.type) == 16 && bit(bits, 0) ? 0 : unknown_lanes);
      marks.whole |= unknown_lanes;
      note_vector(index);
    }
  }

 private:
  void set_scalar(unsigned index, u32 bits) {
    scalars_[index] = bits;
    maybe_undefined_[register_index(index, false, 0)] = bits != 0 ? 1 : 0;
  }
  void note_vector(unsigned index) {
    maybe_undefined_[register_index(index, true, scalars_.size())] =
        (marks_[index].low | marks_[index].high) != 0 ? 1 : 0;
  }

  /// Lanes whose low or high half has unknown bits. `details_` says which, unless they are the `whole` half.
  struct Marks {
    u64 low = 0;
    u64 high = 0;
    u64 whole = 0;
  };

  unsigned wave_size_;
  std::vector<u32> scalars_;
  std::vector<Marks> marks_;
  std::vector<u8> maybe_undefined_;
  std::vector<u32> details_;
};

}  // namespace lanewise::sim
