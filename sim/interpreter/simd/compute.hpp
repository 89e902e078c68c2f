// Turns the ALU's operations into handlers.
#pragma once

#include "alu/operations/definition.hpp"
#include "sim/interpreter/simd/operands.hpp"

namespace lanewise::sim::LANEWISE_SIMD {

template <class T>
constexpr bool kHasFlag = requires(T result) { result.flag; };

/// With `Common`, the compiler drops the code for flushing, directed rounding and saturation.
template <bool Common>
[[gnu::always_inline]] inline alu::Control control_of(const Step* step) {
  alu::Control control = step->control;
  if constexpr (Common) {
    control.floats.rounding = Rounding::NearestEven;
    control.floats.flush_inputs = false;
    control.floats.flush_outputs = false;
    control.floats.saturate_half_overflow = false;
    control.saturate = false;
  }
  return control;
}

template <class Function, Type Result, Type... Sources>
struct Handlers {
  static constexpr int kChunk = alu::kChunk;

  /// Calls the function with `read<Element>(index)` for each source.
  [[gnu::always_inline]] static auto call(alu::Control control, auto read) {
    return [&]<size_t... Index>(std::index_sequence<Index...>) __attribute__((always_inline)) {
      [[clang::always_inline]] return Function{}(control, read.template operator()<alu::ElementOf<Sources>>(Index)...);
    }(std::make_index_sequence<sizeof...(Sources)>());
  }

  [[gnu::flatten]] static void once(const Step* step, u8* registers, Machine& machine) {
    const auto outcome = call(step->control, [&]<class T>(size_t index) {
      const u8* const address = source_address(step, registers, index);
      if constexpr (std::is_same_v<T, bool>) {
        return Vector<bool, 1>(*address != 0);
      } else {
        return Vector<T, 1>(read_scalar<T>(address));
      }
    });
    using Stored = std::conditional_t<bits_of(Result) == 64, u64, u32>;
    if constexpr (kHasFlag<decltype(outcome)>) {
      write_scalar(registers + step->result, static_cast<Stored>(outcome.value.lanes[0]));
      write_scalar(registers + step->flag, alu::to_bits(outcome.flag));
    } else if constexpr (Result == Type::Bool) {
      write_scalar(registers + step->result, alu::to_bits(outcome));
    } else {
      const Stored value = static_cast<alu::UnsignedOf<Result>>(outcome.lanes[0]);
      write_scalar(registers + step->result, value);
      write_scalar<u32>(registers + step->flag, value != 0 ? 1 : 0);
    }
    LANEWISE_NEXT_STEP();
  }

  template <bool Common>
  [[gnu::flatten]] static void lanes(const Step* step, u8* registers, Machine& machine) {
    const u32 mask = read_scalar<u32>(registers + step->mask);
    [[maybe_unused]] u32 flags = 0;
#pragma clang loop unroll(disable)
    for (int lane = 0; lane < static_cast<int>(kRowLanes); lane += kChunk) {
      const auto outcome = call(control_of<Common>(step), [&]<class T>(size_t index) {
        return read_lanes<T, kChunk>(step, registers, index, lane);
      });
      if constexpr (kHasFlag<decltype(outcome)>) {
        write_lanes(step, registers, outcome.value, mask, lane);
        flags |= alu::to_bits(outcome.flag) << lane;
      } else if constexpr (Result == Type::Bool) {
        flags |= alu::to_bits(outcome) << lane;
      } else {
        write_lanes(step, registers, outcome, mask, lane);
      }
    }
    using Outcome = decltype(Function{}(alu::Control{}, Vector<alu::ElementOf<Sources>, kChunk>()...));
    if constexpr (kHasFlag<Outcome> || Result == Type::Bool) {
      write_scalar(registers + (Result == Type::Bool ? step->result : step->flag), flags & mask);
    }
    LANEWISE_NEXT_STEP();
  }

  /// A 16-bit operation on both halves of each register.
  template <bool Common>
  [[gnu::flatten]] static void pairs(const Step* step, u8* registers, Machine& machine) {
    const u32 mask = read_scalar<u32>(registers + step->mask);
    constexpr int kWords = kChunk / 2;
#pragma clang loop unroll(disable)
    for (int lane = 0; lane < static_cast<int>(kRowLanes); lane += kWords) {
      const auto halves = call(control_of<Common>(step), [&]<class T>(size_t index) {
        return __builtin_bit_cast(Vector<T, kChunk>, read_lanes<u32, kWords>(step, registers, index, lane));
      });
      const auto words = __builtin_bit_cast(Vector<u32, kWords>, halves);
      const auto old = Vector<u32, kWords>::load(registers + step->result + (4 * lane));
      (mask == ~0U ? words : select(alu::from_bits<kWords>(mask >> lane), words, old))
          .store(registers + step->result + (4 * lane));
    }
    LANEWISE_NEXT_STEP();
  }
};

/// The table that alu/operations fills. `Specialise` says whether the common Control gets code of its own, and
/// `Pairs` whether 16-bit operations get a packed form.
template <bool Specialise, bool Pairs>
struct HandlerTable {
  HandlerSet* set;

  template <Type Result, Type First, Type... Rest, class Function>
  void add(Operation operation, Function /*function*/) {
    using H = Handlers<Function, Result, First, Rest...>;
    set->add({operation, Result, First, H::once, H::template lanes<false>, H::template lanes<Specialise>});
    if constexpr (Pairs && alu::kWorksOnPairs<Result, First, Rest...>) {
      set->add({operation, pair_of(Result), pair_of(First), nullptr, H::template pairs<false>,
                H::template pairs<Specialise>});
    }
  }
};

}  // namespace lanewise::sim::LANEWISE_SIMD
