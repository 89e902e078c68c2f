// Any bytes run as code to an end or to an Error.
#include "base/error.hpp"
#include "sim/amdgpu/single_wave.hpp"

using namespace lanewise;

extern "C" int LLVMFuzzerTestOneInput(const u8* data, size_t size) {
  if (size < 4) return 0;
  const auto targets = all_gpus(Vendor::Amd);
  const Gpu& target = *targets[(data[0] >> 1) % targets.size()];
  const unsigned wave_size = (data[0] & 1) != 0 ? 64 : target.limits.default_wave_size;
  const auto hosts = sim::available_simd();
  sim::amd::SingleWave wave({&target, wave_size}, {.simd = hosts[data[1] % hosts.size()], .max_instructions = 100});

  // Each pair of registers holds an address, small numbers or large ones, so that accesses get past the first check.
  const u64 address = wave.memory.allocate("data", 1000).address;
  for (unsigned index = 0; index < sim::amd::SingleWave::kVgprs; ++index) {
    for (unsigned lane = 0; lane < wave_size; ++lane) {
      const u64 step = u64{lane} * data[3];
      const std::array<u64, 4> pairs{address + step, step, ~step, (step + index) * 0x9e37'79b9'7f4a'7c15};
      wave.vgpr(index, lane) = static_cast<u32>(pairs[((index / 2) + data[2]) % 4] >> (index % 2 * 32));
    }
    if (index < amdgpu::code::kVcc) wave.scalar(index) = wave.vgpr(index, 1);
  }
  try {
    wave.run({data + 4, (size - 4) / 4 * 4});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
