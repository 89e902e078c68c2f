// The one place that picks a vendor's kind of module.
#include "runtime/amd_module.hpp"
#include "runtime/ptx_module.hpp"

namespace lanewise::runtime {

std::vector<ImageInfo> describe(const TypedCode& code) {
  std::vector<ImageInfo> images;
  for (const amdgpu::CodeObject& object : code.code.objects) images.push_back(describe(object, code.signatures));
  for (const ptx::Module& module : code.code.modules) images.push_back(describe(module, code.signatures));
  return images;
}

std::unique_ptr<Module> make_module(TypedCode code, memory::GlobalMemory& memory) {
  if (code.code.objects.empty()) return std::make_unique<PtxModule>(std::move(code), memory);
  return std::make_unique<AmdModule>(std::move(code), memory);
}

}  // namespace lanewise::runtime
