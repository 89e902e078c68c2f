// One description for each processor of either vendor. A name is parsed once, by find_gpu.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/integers.hpp"
#include "decoder/features.hpp"

namespace lanewise {

namespace amdgpu {
struct ExecutionRules;
struct Generation;
}  // namespace amdgpu

enum class Vendor : u8 { Amd, Nvidia };

struct GpuLimits {
  u32 shared_bytes;     ///< the most LDS or shared memory of a workgroup, with what it can opt in to
  u32 shared_granule;   ///< what that is allocated in, and so how far past its own a workgroup can reach
  u32 scratch_bytes;    ///< the most scratch or local memory of a work-item
  u32 workgroup_items;  ///< the most work-items of a workgroup
  u32 default_wave_size;
  u32 largest_wave_size;
  u32 line_bytes;  ///< of the first cache that vector memory goes through
};

struct Gpu {
  std::string_view name;
  std::array<std::string_view, 3> aliases;  ///< LLVM's other names for it; the spare ones are empty
  Vendor vendor;
  Features features;
  GpuLimits limits;

  const amdgpu::Generation* generation;     ///< AMD
  const amdgpu::ExecutionRules* execution;  ///< AMD
  std::string_view generic;                 ///< AMD: the generic target whose code it runs, if there is one
  u8 elf_machine;                           ///< AMD: EF_AMDGPU_MACH

  unsigned sm;           ///< NVIDIA: 90 for sm_90 and sm_90a
  unsigned ptx_version;  ///< NVIDIA: the first that has the name, as 78 for 7.8
  unsigned sm_family;    ///< NVIDIA: the first sm of the family that shares the features of an "f" name

  [[nodiscard]] constexpr bool has(Feature feature) const { return features.has(feature); }
  [[nodiscard]] constexpr bool is_nvidia() const { return vendor == Vendor::Nvidia; }
  [[nodiscard]] constexpr bool has_wave_size(unsigned lanes) const {
    return lanes == limits.default_wave_size || lanes == limits.largest_wave_size;
  }

  /// The triple under which the vendor's compute runtime loads code.
  [[nodiscard]] std::string_view triple() const { return is_nvidia() ? "nvptx64-nvidia-cuda" : "amdgcn-amd-amdhsa"; }

  /// Whether this GPU loads code that was compiled for `target`.
  [[nodiscard]] bool runs_code_for(const Gpu& target) const;
};

/// The GPUs that are modelled, oldest first.
std::span<const Gpu* const> all_gpus(Vendor vendor);

/// The processor in a target ID such as "GFX906:xnack-", in lower case.
std::string processor_of(std::string_view target_id);

/// Whose GPU that is, whether or not it is modelled. Nothing for a word that is no GPU's name.
std::optional<Vendor> vendor_of(std::string_view target_id);

/// Takes a name or an alias in any case, with or without target features; compute_80 is sm_80. Null if not modelled.
const Gpu* lookup_gpu(std::string_view target_id);

/// As lookup_gpu, but throws status 4 for a GPU that is not modelled, and status 2 for a name that is no GPU's.
const Gpu& find_gpu(std::string_view target_id);

}  // namespace lanewise
