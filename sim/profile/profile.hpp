// A launch's exact counts, and the model's estimate. docs/counters.md defines each one.
#pragma once

#include <map>

#include "sim/machine/program.hpp"

namespace lanewise::sim {

constexpr u32 kSectorBytes = 32;

enum class Region : u8 { Global, Shared, Scratch, Constant };
enum class Move : u8 { Load, Store, Atomic };
enum class FloatEvent : u8 { Flushed, NanMade, Overflowed };
enum class Stall : u8 { Dependency, Memory, SharedOrConstant, Barrier, UnitBusy };

constexpr std::array<std::string_view, 4> kRegionNames{"global", "shared", "scratch", "constant"};
constexpr std::array<std::string_view, 3> kMoveNames{"load", "store", "atomic"};
constexpr std::array<std::string_view, 3> kFloatEventNames{"denormals_flushed", "nans_made", "overflows"};
constexpr std::array<std::string_view, 6> kFlopNames{"f16", "bf16", "f32", "f64", "tf32", "fp8"};
constexpr std::array<std::string_view, 5> kStallNames{"dependency", "memory", "shared_or_constant", "barrier",
                                                      "unit_busy"};

using Flops = std::array<u64, kFlopNames.size()>;

struct Traffic {
  u64 requests = 0;
  u64 bytes = 0;
  u64 sectors = 0;
  u64 lines = 0;
  /// For shared memory.
  u64 cycles = 0;
  u64 conflicts = 0;

  void add(const Traffic& more, u64 times = 1);
};

struct Occurrences {
  /// Ordered by workgroup, wave and time.
  struct First {
    u64 workgroup = ~u64{0};
    unsigned wave = 0;
    u64 time = 0;
    unsigned lane = 0;

    friend auto operator<=>(const First&, const First&) = default;
  };

  u64 count = 0;
  First first;
};

struct Counts {
  u64 executions = 0;
  u64 lanes = 0;
  u64 divergent = 0;
  Flops flops{};
  std::map<std::pair<Region, Move>, Traffic> traffic;
  std::array<Occurrences, kFloatEventNames.size()> events;
  /// The model's.
  u64 stall_cycles = 0;

  void add(const Counts& more);
};

struct InstructionProfile {
  CodePlace code;
  InstructionFacts facts;
  Counts counts;
};

struct Occupancy {
  u32 waves_per_simd = 0;
  u32 most_waves_per_simd = 0;
  u32 workgroups_per_unit = 0;
  u32 registers = 0;
  std::string_view limit;
};

struct CacheCounts {
  std::string name;
  u64 hits = 0;
  u64 misses = 0;
};

/// A stretch of a wave's life on the modelled unit.
struct Span {
  std::optional<Stall> stall;  ///< none for the whole of it
  u64 workgroup = 0;
  u32 wave = 0;
  u32 slot = 0;
  u64 start = 0;
  u64 cycles = 0;
};

struct Estimate {
  std::string gpu;
  double clock_mhz = 0;
  double peak_gflops = 0;
  double memory_gbps = 0;
  Occupancy occupancy;
  std::vector<CacheCounts> caches;
  u64 memory_bytes = 0;
  u64 cycles = 0;
  /// These are of the one unit that is modelled.
  u64 scheduled_instructions = 0;
  std::array<u64, kStallNames.size()> stalls{};
  std::vector<Span> timeline;
};

struct LaunchProfile {
  Resources resources;
  LaunchShape shape;
  unsigned wave_size = 0;
  u64 waves = 0;
  /// If not, only executions were counted.
  bool is_exact = false;
  /// Those that ran, in the order of the code.
  std::vector<InstructionProfile> instructions;
  std::optional<Estimate> estimate;
};

}  // namespace lanewise::sim
