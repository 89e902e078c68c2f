// Fast paths for loads, stores and LDS atomics: all lanes in one allocation and in bounds.
// Anything else goes to access_slowly, which knows every rule.
#include "memory/lane_access.hpp"
#include "sim/interpreter/simd/operands.hpp"

namespace lanewise::sim::LANEWISE_SIMD {
namespace {

using memory::all_in;
using memory::LaneOffsets;
using memory::Row;
using memory::Space;

/// How a step gives its addresses.
enum class Addressing : u8 { Wide, BasePlusOffset, Shared, Private };

Row row_of(const Step* step, const u8* registers, unsigned word) {
  return Row::load(registers + step->sources[0] + (size_t{word} * kRowBytes));
}

u32 first_lane_word(const Step* step, const u8* registers, u32 mask, unsigned word) {
  return read_scalar<u32>(registers + step->sources[0] + (size_t{word} * kRowBytes) + (4 * std::countr_zero(mask)));
}

/// Aims `lanes` at `window`, where their offsets count from the address `origin`. False if one is outside.
template <int Bytes>
[[gnu::always_inline]] inline bool aim(LaneOffsets& lanes, const memory::Window& window, u64 origin) {
  if (!window.holds(origin + lanes.first, Bytes)) return false;
  // The part of the window that 32-bit offsets can reach.
  const u64 before = std::min<u64>(origin + lanes.first - window.address, lanes.first);
  const auto lowest = static_cast<u32>(lanes.first - before);
  const u64 size = window.size - (origin + lowest - window.address);
  lanes.base = window.at(origin + lowest);
  lanes.size = size;
  lanes.offsets = lanes.offsets - lowest;
  lanes.first -= lowest;
  return all_in(lanes.mask, lanes.offsets <= static_cast<u32>(std::min<u64>(size - Bytes, ~lowest)));
}

/// All loads share one host instruction, so the host's prefetcher cannot learn each one's stride.
[[gnu::always_inline]] inline void prefetch_ahead(const u8* first, Site& site) {
  const auto now = reinterpret_cast<uintptr_t>(first);
  const uintptr_t ahead = now + (2 * (now - site.previous));
  site.previous = now;
  // NOLINTBEGIN(performance-no-int-to-ptr): it may lie outside the allocation
  __builtin_prefetch(reinterpret_cast<const void*>(ahead));
  __builtin_prefetch(reinterpret_cast<const void*>(ahead + 64));
  // NOLINTEND(performance-no-int-to-ptr)
}

template <int Bytes, bool Stores>
[[gnu::always_inline]] inline bool aim_global(LaneOffsets& lanes, u64 origin, const Step* step, Machine& machine) {
  if (memory::is_scratch_address(origin)) [[unlikely]] {
    return aim<Bytes>(lanes, machine.memory.scratch->window(), origin);
  }
  if (!aim<Bytes>(lanes, step->site->last, origin)) return false;
  if constexpr (Stores) {
    if (step->site->op->access.ordered) [[unlikely]] {
      machine.turn->take();
      machine.wave->polls.reset();
      machine.wave->changed_memory = true;
    }
    machine.activity.wrote = true;
  } else {
    prefetch_ahead(lanes.base + lanes.first, *step->site);
  }
  return true;
}

template <int Bytes>
[[gnu::always_inline]] inline bool aim_shared(LaneOffsets& lanes, u32 displacement, const Machine& machine) {
  const memory::Window& shared = machine.memory.shared;
  lanes.offsets = lanes.offsets + displacement;
  lanes.first += displacement;
  lanes.base = shared.host;
  lanes.size = shared.size;
  return shared.size >= Bytes && all_in(lanes.mask, lanes.offsets <= static_cast<u32>(shared.size - Bytes));
}

template <int Bytes, bool Stores>
[[gnu::always_inline]] inline void transfer(const LaneOffsets& lanes, const Step* step, u8* registers, unsigned word) {
  if constexpr (Stores) {
    memory::store_lanes<Bytes>(lanes, registers + step->sources[2] + (size_t{word} * kRowBytes));
  } else {
    auto rows = memory::load_lanes<Bytes>(lanes);
    if constexpr (Bytes < 4) {
      constexpr int kSpare = 32 - (8 * Bytes);
      if (step->site->op->access.sign_extends)
        rows[0] = alu::reinterpret<u32>(alu::reinterpret<i32>(rows[0] << kSpare) >> kSpare);
    }
    for (const Row& row : rows)
      write_words(registers + step->result + (size_t{word++} * kRowBytes), row, lanes.mask, 0);
  }
}

/// Scratch interleaves the lanes word by word, so a wider access is several.
template <int Bytes, bool Stores>
[[gnu::noinline]] bool transfer_private(const Step* step, u8* registers, const Machine& machine, u32 mask) {
  constexpr int kPiece = Bytes < 4 ? Bytes : 4;
  const memory::Scratch& scratch = *machine.memory.scratch;
  const u32 stride = scratch.lanes() * 4;
  const u32 usable =
      std::min(static_cast<u32>(scratch.window().size >> std::countr_zero(stride)) * 4, scratch.lane_limit());
  const Row bases = (step->forms[0] & kAbsent) != 0 ? Row(0) : row_of(step, registers, 0);
  const u32 scalar = read_scalar<u32>(source_address(step, registers, 1));
  const Row offsets = bases + (scalar + static_cast<u32>(step->immediate));
  const Row bad_bits = (offsets & ((kPiece - 1) | step->alignment_bits)) | (bases & memory::kNegativeOffset);
  if (usable < Bytes || scalar >= memory::kNegativeOffset ||
      !all_in(mask, (offsets <= usable - Bytes) & (bad_bits == 0)))
    return false;
  if ((step->forms[3] & kAbsent) == 0 && read_scalar<u64>(registers + step->sources[3]) != memory::kScratchAddress)
    return false;
  const Row positions =
      ((offsets >> 2) * stride) + (offsets & 3) + ((memory::lane_numbers() + (step->site->row * kRowLanes)) << 2);
  LaneOffsets lanes{scratch.window().host, scratch.window().size, positions, mask,
                    positions.lanes[std::countr_zero(mask)]};
  for (unsigned word = 0; word < memory::kWords<Bytes>; ++word) {
    transfer<kPiece, Stores>(lanes, step, registers, word);
    lanes.base += stride;
    lanes.size -= stride;
  }
  return true;
}

template <Addressing Form, int Bytes, bool Stores>
[[gnu::always_inline]] inline bool try_access(const Step* step, u8* registers, Machine& machine, u32 mask) {
  const auto immediate = static_cast<u64>(i64{step->immediate});
  if constexpr (Form == Addressing::Private) return transfer_private<Bytes, Stores>(step, registers, machine, mask);
  LaneOffsets lanes{nullptr, 0, row_of(step, registers, 0), mask, first_lane_word(step, registers, mask, 0)};
  if (step->alignment_bits != 0 &&
      !all_in(mask, ((lanes.offsets + static_cast<u32>(immediate)) & step->alignment_bits) == 0))
    return false;
  bool aimed = false;
  if constexpr (Form == Addressing::Shared) {
    aimed = aim_shared<Bytes>(lanes, static_cast<u32>(immediate), machine);
  } else if constexpr (Form == Addressing::BasePlusOffset) {
    aimed = aim_global<Bytes, Stores>(lanes, read_scalar<u64>(source_address(step, registers, 1)) + immediate, step,
                                      machine);
  } else {
    const u32 upper = first_lane_word(step, registers, mask, 1);
    if (!all_in(mask, row_of(step, registers, 1) == upper)) return false;
    const bool aperture = upper >= memory::kSharedAperture && step->site->op->access.space == Space::Generic;
    if (aperture && upper == memory::kPrivateAperture)
      return transfer_private<Bytes, Stores>(step, registers, machine, mask);
    if (aperture && !all_in(mask, lanes.offsets < memory::kNegativeOffset)) return false;
    aimed = aperture && upper == memory::kSharedAperture
                ? aim_shared<Bytes>(lanes, static_cast<u32>(immediate), machine)
                : aim_global<Bytes, Stores>(lanes, (u64{upper} << 32) + immediate, step, machine);
  }
  if (aimed) transfer<Bytes, Stores>(lanes, step, registers, 0);
  return aimed;
}

template <Addressing Form, int Bytes, bool Stores>
[[gnu::flatten]] void access(const Step* step, u8* registers, Machine& machine) {
  const u32 mask = read_scalar<u32>(registers + step->mask);
  if (mask != 0 && !try_access<Form, Bytes, Stores>(step, registers, machine, mask)) [[unlikely]] {
    [[clang::musttail]] return access_slowly(step, registers, machine);
  }
  LANEWISE_NEXT_STEP();
}

template <int Bytes>
void load_once(const Step* step, u8* registers, Machine& machine) {
  const u64 exact = read_scalar<u64>(source_address(step, registers, 0)) +
                    read_scalar<u32>(source_address(step, registers, 1)) + static_cast<u64>(i64{step->immediate});
  const u64 address = exact & ~u64{3};
  const memory::Window& window = step->site->last;
  if (!window.holds(address, Bytes) || (exact & step->alignment_bits) != 0) [[unlikely]] {
    [[clang::musttail]] return access_slowly(step, registers, machine);
  }
  std::memcpy(registers + step->result, window.at(address), Bytes);
  LANEWISE_NEXT_STEP();
}

/// Counting in LDS is by far the commonest atomic.
template <bool Returns>
[[gnu::flatten]] void add_in_shared(const Step* step, u8* registers, Machine& machine) {
  const u32 mask = read_scalar<u32>(registers + step->mask);
  LaneOffsets lanes{nullptr, 0, row_of(step, registers, 0), mask, 0};
  const auto displacement = static_cast<u32>(step->immediate);
  if (!aim_shared<4>(lanes, displacement, machine) || !all_in(mask, (lanes.offsets & 3) == 0)) [[unlikely]] {
    [[clang::musttail]] return access_slowly(step, registers, machine);
  }
  const u8* const addresses = registers + step->sources[0];
  const u8* const data = registers + step->sources[2];
  u8* const results = registers + step->result;
  const auto add = [&](size_t lane) {
    u8* const counter = lanes.base + (read_scalar<u32>(addresses + (4 * lane)) + displacement);
    const u32 old = read_scalar<u32>(counter);
    write_scalar(counter, old + read_scalar<u32>(data + (4 * lane)));
    if constexpr (Returns) write_scalar(results + (4 * lane), old);
  };
  if (mask == memory::kAllLanes) {
    for (size_t lane = 0; lane < kRowLanes; ++lane) add(lane);
  } else {
    for (u32 left = mask; left != 0; left &= left - 1) add(static_cast<size_t>(std::countr_zero(left)));
  }
  LANEWISE_NEXT_STEP();
}

template <int... Sizes>
Handler by_size(int bytes, auto handler_of) {
  Handler found = nullptr;
  ((found = bytes == Sizes ? handler_of.template operator()<Sizes>() : found), ...);
  return found;
}

template <Addressing Form>
Handler access_handler(const Op& op) {
  return by_size<1, 2, 4, 8, 12, 16>(op.access.bytes, [&]<int Bytes>() -> Handler {
    return op.kind == Op::Kind::Store ? access<Form, Bytes, true> : access<Form, Bytes, false>;
  });
}

Handler memory_handler(const Op& op) {
  const Space space = op.access.space;
  if (op.kind == Op::Kind::LoadOnce)
    return by_size<4, 8, 16, 32, 64>(op.access.bytes, []<int Bytes>() -> Handler { return load_once<Bytes>; });
  if (space == Space::Private) return op.kind == Op::Kind::Atomic ? nullptr : access_handler<Addressing::Private>(op);
  if (op.sources[0].kind != Slot::Kind::Vector) return nullptr;
  if (op.kind == Op::Kind::Atomic) {
    if (space != Space::Shared || op.operation != Operation::Add || op.sources[2].type != Type::U32) return nullptr;
    return op.result.kind != Slot::Kind::None ? add_in_shared<true> : add_in_shared<false>;
  }
  // A thread may spin on a volatile access to shared memory, which only the slow path notices.
  if (op.access.is_volatile) return nullptr;
  if (space == Space::Shared) return access_handler<Addressing::Shared>(op);
  return op.sources[0].type == Type::U64 ? access_handler<Addressing::Wide>(op)
                                         : access_handler<Addressing::BasePlusOffset>(op);
}

}  // namespace

void add_memory_handlers(HandlerSet& set) { set.memory_handler = memory_handler; }

}  // namespace lanewise::sim::LANEWISE_SIMD
