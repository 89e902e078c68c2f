#include "decoder/gpu.hpp"

#include <llvm/TargetParser/TargetParser.h>

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "decoder/amdgpu/generations/generations.hpp"
#include "decoder/nvidia_gpus.hpp"

namespace lanewise {
namespace {

std::vector<const Gpu*> list_gpus(Vendor vendor) {
  std::vector<const Gpu*> gpus;
  if (vendor == Vendor::Nvidia) {
    for (const Gpu& gpu : kNvidiaGpus) gpus.push_back(&gpu);
  } else {
    for (const std::span<const Gpu>* generation : amdgpu::kGpusByGeneration) {
      for (const Gpu& gpu : *generation) gpus.push_back(&gpu);
    }
  }
  return gpus;
}

std::string names_of(Vendor vendor) { return join(all_gpus(vendor), &Gpu::name); }

}  // namespace

bool Gpu::runs_code_for(const Gpu& target) const {
  if (!is_nvidia() || !target.is_nvidia()) return this == &target || generic == target.name;
  if (target.has(Feature::ArchitectureSpecific)) return sm == target.sm;
  return sm >= target.sm && (sm_family == target.sm_family || !target.has(Feature::FamilySpecific));
}

std::span<const Gpu* const> all_gpus(Vendor vendor) {
  static const std::vector<const Gpu*> amd = list_gpus(Vendor::Amd);
  static const std::vector<const Gpu*> nvidia = list_gpus(Vendor::Nvidia);
  return vendor == Vendor::Nvidia ? nvidia : amd;
}

std::string processor_of(std::string_view target_id) { return lower_case(target_id.substr(0, target_id.find(':'))); }

std::optional<Vendor> vendor_of(std::string_view target_id) {
  const std::string name = processor_of(target_id);
  if (name.starts_with("sm_") || name.starts_with("compute_")) return Vendor::Nvidia;
  const bool llvm_knows = llvm::AMDGPU::parseArchAMDGCN(name) != llvm::AMDGPU::GK_NONE ||
                          llvm::AMDGPU::parseArchR600(name) != llvm::AMDGPU::GK_NONE;
  if (name.starts_with("gfx") || llvm_knows) return Vendor::Amd;
  return std::nullopt;
}

const Gpu* lookup_gpu(std::string_view target_id) {
  std::string name = processor_of(target_id);
  if (name.empty()) return nullptr;
  if (name.starts_with("compute_")) name.replace(0, name.find('_'), "sm");
  for (const Vendor vendor : {Vendor::Amd, Vendor::Nvidia}) {
    for (const Gpu* gpu : all_gpus(vendor)) {
      if (gpu->name == name || std::ranges::count(gpu->aliases, name) != 0) return gpu;
    }
  }
  return nullptr;
}

const Gpu& find_gpu(std::string_view target_id) {
  if (const Gpu* gpu = lookup_gpu(target_id)) return *gpu;
  const std::optional<Vendor> vendor = vendor_of(target_id);
  if (vendor == Vendor::Amd)
    throw unsupported("target {} is not modelled; the AMD targets are {}", processor_of(target_id), names_of(*vendor));
  if (vendor == Vendor::Nvidia)
    throw bad_input("'{}' is not an NVIDIA target; those are {}", target_id, names_of(*vendor));
  throw bad_input("'{}' is not the name of a GPU; the targets are {}, and {} to {}", target_id, names_of(Vendor::Amd),
                  kNvidiaGpus.front().name, kNvidiaGpus.back().name);
}

}  // namespace lanewise
