#include "sim/model/gpu_model.hpp"

#include <algorithm>

namespace lanewise::sim {

Occupancy occupancy_of(const GpuModel& gpu, const Launch& launch) {
  const u32 waves = launch.waves();
  const u32 registers = launch.program.resources.vgprs != 0 ? launch.program.resources.vgprs : gpu.assumed_registers;
  const u64 allocated =
      round_up(u64{registers} * launch.program.layout.wave_size / gpu.wave_size, gpu.register_granule);
  const u64 shared = round_up(u64{launch.shape.declared_shared_bytes} + gpu.shared_reserved, gpu.shared_granule);
  const auto steps = static_cast<u32>(std::ranges::count_if(
      gpu.scalar_register_steps, [&](u32 step) { return launch.program.resources.sgprs >= step; }));
  const auto by_groups = [&](u64 groups) {
    return static_cast<u32>(round_up(std::min<u64>(groups, 1 << 16) * waves, gpu.simds) / gpu.simds);
  };
  const u32 by_slots = gpu.waves_per_simd * gpu.simds / waves;
  const u32 by_count = waves > 1 ? std::min(gpu.workgroups_per_unit, gpu.barriers_per_unit) : gpu.workgroups_per_unit;
  const auto by_shared = static_cast<u32>(gpu.shared_bytes / std::max<u64>(shared, 1));
  const auto by_vectors = static_cast<u32>(gpu.vector_registers / std::max<u64>(allocated, 1));
  const u32 by_scalars = gpu.waves_per_simd - std::min(steps, gpu.waves_per_simd);
  const std::array<std::pair<u32, std::string_view>, 5> limits{{{by_groups(by_slots), "wave slots"},
                                                                {by_groups(by_count), "workgroups for each unit"},
                                                                {by_groups(by_shared), "shared memory"},
                                                                {by_vectors, "vector registers"},
                                                                {by_scalars, "scalar registers"}}};
  const auto [least, cause] = std::ranges::min(limits, {}, [](const auto& limit) { return limit.first; });
  const u32 groups = std::min({by_slots, by_count, by_shared, std::min(by_vectors, by_scalars) * gpu.simds / waves});
  return {std::max(least, 1U), gpu.waves_per_simd, std::max(groups, 1U), registers, cause};
}

}  // namespace lanewise::sim
