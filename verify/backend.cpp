#include "verify/backend.hpp"

#include "verify/amdgpu/backend.hpp"
#include "verify/nvptx/backend.hpp"

namespace lanewise::verify {

const Backend& backend_of(Vendor vendor) {
  static const AmdgpuBackend amdgpu;
  static const NvptxBackend nvptx;
  if (vendor == Vendor::Nvidia) return nvptx;
  return amdgpu;
}

const Backend* backend_of_triple(std::string_view triple) {
  if (triple.starts_with("amdgcn")) return &backend_of(Vendor::Amd);
  return triple.starts_with("nvptx") ? &backend_of(Vendor::Nvidia) : nullptr;
}

}  // namespace lanewise::verify
