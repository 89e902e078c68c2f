// The parameters of the model. config/gpus/ has their values, and docs/model.md their meaning.
#pragma once

#include "sim/model/estimate.hpp"

namespace lanewise::sim {

struct GpuModel {
  struct Pipe {
    u32 interval = 1;
    u32 latency = 1;
  };
  /// The last level is memory, which has no size.
  struct Level {
    std::string name;
    u64 bytes = 0;
    u32 shared_by = 1;  ///< units
    u32 latency = 0;
    u32 bytes_per_cycle = 1;  ///< for one unit, or for memory the whole GPU
  };

  std::string name;
  u32 clock_mhz = 0;
  u32 units = 0;
  u32 simds = 0;
  u32 wave_size = 0;  ///< that the registers and the pipes are for
  u32 waves_per_simd = 0;
  u32 workgroups_per_unit = 0;
  u32 barriers_per_unit = 0;
  u32 vector_registers = 0;
  u32 register_granule = 0;
  u32 assumed_registers = 0;
  /// For each count from which a wave less fits, ascending.
  std::vector<u32> scalar_register_steps;
  u32 shared_bytes = 0;
  u32 shared_granule = 0;
  u32 shared_reserved = 0;
  u32 bank_sets = 1;        ///< each serves its own share of the SIMDs
  u32 flops_per_cycle = 0;  ///< of a unit, in f32
  u32 issue_interval = 1;   ///< between one wave's instructions
  /// Its units share one issue port for each SIMD, and wait for loads where they use them.
  bool has_scoreboard = false;
  std::array<Pipe, kUnitNames.size()> pipes;
  std::vector<Level> levels;
};

/// As llc works it out.
Occupancy occupancy_of(const GpuModel& gpu, const Launch& launch);

}  // namespace lanewise::sim
