// The descriptions of GPUs that the model takes. docs/model.md has the format.
#pragma once

#include "base/file.hpp"
#include "sim/model/gpu_model.hpp"

namespace lanewise::config {

/// The target's own in config/gpus/, or else the one that stand-ins.yaml gives it, whose name then says so.
sim::GpuModel gpu_for(std::string_view target);

/// Throws status 2.
sim::GpuModel read_gpu_file(const Path& path);

}  // namespace lanewise::config
