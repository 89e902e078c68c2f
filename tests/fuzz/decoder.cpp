// Any bytes decode to an instruction that can be printed, or to nothing.
#include <cstdlib>

#include "decoder/amdgpu/print.hpp"

using namespace lanewise;

extern "C" int LLVMFuzzerTestOneInput(const u8* data, size_t size) {
  if (size == 0) return 0;
  const auto targets = all_gpus(Vendor::Amd);
  const Gpu& target = *targets[(data[0] >> 1) % targets.size()];
  const amdgpu::Isa isa{&target, (data[0] & 1) != 0 ? 64 : target.limits.default_wave_size};
  if (const auto issue = amdgpu::decode(isa, {data + 1, size - 1})) {
    if (issue->size > size - 1 || amdgpu::to_text(isa, *issue).empty()) std::abort();
  }
  return 0;
}
