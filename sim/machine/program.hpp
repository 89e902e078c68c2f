// What the scheduler and the engines need to know about a kernel launch, whatever its instruction set.
#pragma once

#include "sim/ir/facts.hpp"
#include "sim/ir/register_layout.hpp"

namespace lanewise::sim {

using Dim3 = std::array<u32, 3>;

constexpr u64 volume(const Dim3& size) { return u64{size[0]} * size[1] * size[2]; }

Dim3 position_in(const Dim3& grid, u64 index);

struct LaunchShape {
  Dim3 grid{1, 1, 1};  ///< in workgroups
  Dim3 block{1, 1, 1};
  u32 shared_bytes = 0;                      ///< for a workgroup
  u32 scratch_bytes = 0;                     ///< the most that a work-item may use
  u32 declared_shared_bytes = shared_bytes;  ///< before it was rounded up
};

struct Checks {
  bool waitcnt = true;
  bool hazards = true;
  bool races = false;
  bool uninit = false;

  static constexpr Checks none() { return {.waitcnt = false, .hazards = false}; }
};

/// An instruction, for messages.
struct CodePlace {
  std::string place;  ///< "kernel+0x5c"
  std::string instruction;
  std::string source;  ///< "file:line", or empty

  [[nodiscard]] std::string text() const;
};

struct Wave;
struct KernelCache;
struct Pending;
struct TimingHit;

class Program {
 public:
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  virtual ~Program() = default;

  RegisterLayout layout;
  LaunchShape shape;
  Resources resources;
  Location entry;
  /// A compare-and-swap loop starts from a plain load. Ahead of its turn, that would see a value that depends on
  /// timing.
  bool needs_one_thread = false;
  /// Its stores to global memory are Access::logged.
  bool logs_stores = false;

  /// May be null.
  KernelCache* cache = nullptr;
  /// All that `lower` depends on besides the code, if there is a cache.
  std::vector<u64> signature;

  Checks checks = Checks::none();
  bool shows_every_op = false;
  /// Its instruction set has wait counters and hazards, and a check for them is on.
  bool tracks_timing = false;
  /// These are set only if the check for waits is on.
  bool may_leave_stores_at_barrier = false;
  bool copies_asynchronously = false;
  /// As on AMD's GPUs. Where they are not, they may still be too old a kind to race with each other.
  bool has_lockstep_lanes = true;
  bool lanes_may_race = false;
  /// It has its own wave_started and wave_ended.
  bool passes_registers = false;

  /// In one workgroup.
  [[nodiscard]] unsigned waves() const {
    return static_cast<unsigned>(round_up(volume(shape.block), layout.wave_size) / layout.wave_size);
  }

  /// Sets the registers that a wave starts with, but for those that say which workgroup it is in.
  virtual void start_wave(u8* registers, unsigned wave, const memory::Junk& junk) const = 0;
  /// For each axis, the scalar that gets the workgroup's position.
  std::array<std::optional<u16>, 3> position_registers;

  /// For a caller that passes arguments and results itself.
  virtual void wave_started(Wave& /*wave*/, std::span<u8> /*shared*/) const {}
  virtual void wave_ended(Wave& /*wave*/, std::span<u8> /*shared*/) const {}

  /// Never throws for bad code: the block then stops when it gets that far.
  [[nodiscard]] virtual Block lower(Location start) const = 0;

  /// Whether `lower` may be asked for an address that this program did not give.
  [[nodiscard]] virtual bool has_code_at(u64 /*address*/) const { return true; }

  /// Whether any code that can run has an atomic or a coherent load on global memory.
  [[nodiscard]] virtual bool communicates() const = 0;

  [[nodiscard]] virtual CodePlace locate(u64 address) const = 0;
  [[nodiscard]] std::string describe(u64 address) const { return locate(address).text(); }

  [[nodiscard]] virtual InstructionFacts facts_of(u64 address) const = 0;

  /// Where an instruction is in its code object or its PTX text, which is the same in every launch.
  [[nodiscard]] virtual u64 offset_of(u64 address) const { return address; }

  /// Takes `pending` through that many instructions, and gives the rules that they break.
  virtual std::vector<TimingHit> follow_timing(const Location& start, u32 instructions,
                                               std::vector<Pending>& pending) const;

  /// Whether a thread can get from one instruction to the other within their function.
  [[nodiscard]] virtual bool leads_to(u64 /*from*/, u64 /*to*/) const { return false; }

  /// A wave calls on the host. It has the turn, so no other thread is in here.
  virtual void interrupt() { throw unsupported("interrupts the host, which needs a kernel launch"); }
};

}  // namespace lanewise::sim
