// PTX on a device.
#pragma once

#include <deque>

#include "runtime/module.hpp"
#include "sim/ptx/loaded_module.hpp"

namespace lanewise::runtime {

class PtxModule final : public Module {
 public:
  PtxModule(TypedCode code, memory::GlobalMemory& memory);

  [[nodiscard]] Vendor vendor() const override { return Vendor::Nvidia; }
  [[nodiscard]] std::vector<ImageInfo> images() const override;
  /// A kernel can call only the functions of its own text.
  [[nodiscard]] bool has_callable_code() const override { return false; }

  /// For a module of one text.
  [[nodiscard]] const ptx::Module& code() const { return texts_.front().code; }

 private:
  std::deque<sim::nv::LoadedModule> texts_;
};

ImageInfo describe(const ptx::Module& module, const config::Signatures& signatures);

}  // namespace lanewise::runtime
