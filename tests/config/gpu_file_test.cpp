#include "config/gpu_file.hpp"

#include <gtest/gtest.h>

#include "decoder/gpu.hpp"

namespace lanewise::test {
namespace {

TEST(GpuFile, EveryTargetHasADescriptionThatNamesIt) {
  for (const Vendor vendor : {Vendor::Amd, Vendor::Nvidia}) {
    for (const Gpu* gpu : all_gpus(vendor)) {
      const sim::GpuModel model = config::gpu_for(gpu->name);
      const std::string chip = gpu->is_nvidia() ? "sm_" + std::to_string(gpu->sm) : std::string(gpu->name);
      EXPECT_TRUE(model.name.ends_with("(" + chip + ")") || model.name.ends_with(", standing in for " + chip) ||
                  model.name.ends_with(chip + "'s registers"))
          << model.name;
      EXPECT_EQ(model.wave_size, gpu->limits.default_wave_size) << chip;
    }
  }
}

}  // namespace
}  // namespace lanewise::test
