// Launches on memory that belongs to the calling program, and that the device has only until they end.
#pragma once

#include "memory/host_mappings.hpp"
#include "runtime/device.hpp"

namespace lanewise::runtime {

struct HostArray {
  size_t argument;  ///< which one points to it
  std::span<const u8> bytes;
  u64 offset;  ///< of the pointer that the kernel gets
  bool is_writable;
};

/// Gives the arrays device addresses, and puts those in the arguments. Unlike the host's, they are the same in every
/// run, and so far apart that a stray index faults.
void map_arrays(memory::Arena& arena, std::vector<HostArray> arrays, std::span<sim::Argument> arguments);

/// Shows kernels the ranges at the host's own addresses, but for `hole`.
void map_ranges(memory::Arena& arena, std::vector<memory::HostRange> ranges, std::span<const u8> hole = {});

}  // namespace lanewise::runtime
