// Every NVIDIA target that LLVM 22 or CUDA 13 names.
#pragma once

#include <array>
#include <string_view>

#include "decoder/gpu.hpp"

namespace lanewise {

/// The number and the suffix come from the name. Shared memory is from the CUDA programming guide's table of compute
/// capabilities, and versions and families are from the PTX manual's ".target".
consteval Gpu nvidia_gpu(std::string_view name, unsigned ptx_version, u32 shared_kib, unsigned family = 0) {
  unsigned sm = 0;
  for (const char letter : name) {
    if (letter >= '0' && letter <= '9') sm = (sm * 10) + static_cast<unsigned>(letter - '0');
  }
  Features features;
  if (sm >= 70) features = {Feature::IndependentThreads};
  if (name.ends_with('f')) features = features | Features{Feature::FamilySpecific};
  if (name.ends_with('a')) features = features | Features{Feature::FamilySpecific, Feature::ArchitectureSpecific};
  return {.name = name,
          .aliases = {},
          .vendor = Vendor::Nvidia,
          .features = features,
          .limits = {.shared_bytes = shared_kib << 10,
                     .shared_granule = 1,
                     .scratch_bytes = 512 << 10,
                     .workgroup_items = 1024,
                     .default_wave_size = 32,
                     .largest_wave_size = 32,
                     .line_bytes = 128},
          .generation = nullptr,
          .execution = nullptr,
          .generic = "",
          .elf_machine = 0,
          .sm = sm,
          .ptx_version = ptx_version,
          .sm_family = family == 0 ? sm : family};
}

// clang-format off
inline constexpr std::array kNvidiaGpus{
    //         name       PTX  KiB  family
    nvidia_gpu("sm_20",   20,  48),
    nvidia_gpu("sm_21",   20,  48),
    nvidia_gpu("sm_30",   30,  48),
    nvidia_gpu("sm_32",   40,  48),
    nvidia_gpu("sm_35",   31,  48),
    nvidia_gpu("sm_37",   41,  48),
    nvidia_gpu("sm_50",   40,  48),
    nvidia_gpu("sm_52",   41,  48),
    nvidia_gpu("sm_53",   42,  48),
    nvidia_gpu("sm_60",   50,  48),
    nvidia_gpu("sm_61",   50,  48),
    nvidia_gpu("sm_62",   50,  48),
    nvidia_gpu("sm_70",   60,  96),
    nvidia_gpu("sm_72",   61,  96),
    nvidia_gpu("sm_75",   63,  64),
    nvidia_gpu("sm_80",   70, 163),
    nvidia_gpu("sm_86",   71,  99),
    nvidia_gpu("sm_87",   74, 163),
    nvidia_gpu("sm_88",   90,  99),
    nvidia_gpu("sm_89",   78,  99),
    nvidia_gpu("sm_90",   78, 227),
    nvidia_gpu("sm_90a",  80, 227),
    nvidia_gpu("sm_100",  86, 227),
    nvidia_gpu("sm_100f", 88, 227),
    nvidia_gpu("sm_100a", 86, 227),
    nvidia_gpu("sm_101",  86, 227),
    nvidia_gpu("sm_101f", 88, 227),
    nvidia_gpu("sm_101a", 86, 227),
    nvidia_gpu("sm_103",  88, 227, 100),
    nvidia_gpu("sm_103f", 88, 227, 100),
    nvidia_gpu("sm_103a", 88, 227, 100),
    nvidia_gpu("sm_110",  90, 227, 101),  // PTX 9.0's name for sm_101
    nvidia_gpu("sm_110f", 90, 227, 101),
    nvidia_gpu("sm_110a", 90, 227, 101),
    nvidia_gpu("sm_120",  87,  99),
    nvidia_gpu("sm_120f", 88,  99),
    nvidia_gpu("sm_120a", 87,  99),
    nvidia_gpu("sm_121",  88,  99, 120),
    nvidia_gpu("sm_121f", 88,  99, 120),
    nvidia_gpu("sm_121a", 88,  99, 120),
};
// clang-format on

}  // namespace lanewise
