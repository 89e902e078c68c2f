// AMD code objects on a device.
#pragma once

#include <deque>

#include "runtime/device.hpp"
#include "sim/amdgpu/loaded_object.hpp"

namespace lanewise::sim::amd {
struct FunctionCall;
}  // namespace lanewise::sim::amd

namespace lanewise::runtime {

class AmdModule final : public Module {
 public:
  AmdModule(TypedCode code, memory::GlobalMemory& memory);

  [[nodiscard]] Vendor vendor() const override { return Vendor::Amd; }
  [[nodiscard]] std::vector<ImageInfo> images() const override;
  [[nodiscard]] bool has_callable_code() const override;

  // The rest is for a module of one code object, whose code may have no descriptors.

  [[nodiscard]] const amdgpu::CodeObject& object() const { return objects_.front().object; }
  /// A kernel that starts as `descriptor` says.
  [[nodiscard]] std::unique_ptr<Kernel> make_kernel(amdgpu::Kernel descriptor) const;
  /// Runs a function or a shader with no kernel around it.
  void call(Device& device, const sim::amd::FunctionCall& call, const sim::RunOptions& options,
            sim::Outcome& outcome) const;

 private:
  std::deque<sim::LoadedObject> objects_;
};

ImageInfo describe(const amdgpu::CodeObject& object, const config::Signatures& signatures);

}  // namespace lanewise::runtime
