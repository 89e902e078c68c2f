#include "decoder/amdgpu/target.hpp"

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace lanewise::amdgpu {
namespace {

constexpr auto kTargets = std::to_array<Target>({
    {"gfx900", Generation::Gfx9, Feature::MadMix, 0x2c, &kGfx9Execution},
    {"gfx906", Generation::Gfx9, Feature::DeepLearning, 0x2f, &kGfx9Execution},
    {"gfx1100", Generation::Gfx11, Feature::None, 0x41, &kGfx11Execution},
    {"gfx1101", Generation::Gfx11, Feature::None, 0x46, &kGfx11Execution},
    {"gfx1102", Generation::Gfx11, Feature::None, 0x47, &kGfx11Execution},
    {"gfx1103", Generation::Gfx11, Feature::None, 0x44, &kGfx11Execution},
    {"gfx1150", Generation::Gfx11, Feature::ScalarFloat, 0x43, &kGfx115Execution},
    {"gfx1151", Generation::Gfx11, Feature::ScalarFloat, 0x4a, &kGfx115Execution},
});

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

std::string processor_of(std::string_view target_id) { return lower_case(target_id.substr(0, target_id.find(':'))); }

const Target& find_target(std::string_view target_id) {
  const std::string processor = processor_of(target_id);
  for (const Target& target : kTargets) {
    if (target.name == processor) return target;
  }
  const std::string known = join(kTargets, &Target::name);
  if (processor.starts_with("gfx") || processor.starts_with("sm_")) {
    throw unsupported("target {} is not modelled; the targets are {}", processor, known);
  }
  throw bad_input("'{}' is not the name of a GPU; the targets are {}", target_id, known);
}

}  // namespace lanewise::amdgpu
