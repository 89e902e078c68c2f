// The address space of this process, for kernels that see host memory at its own address.
#pragma once

#include <vector>

#include "base/integers.hpp"

namespace lanewise::memory {

struct HostRange {
  u64 start;
  u64 size;
  bool is_writable = true;
};

/// All that this process can read, but for code.
std::vector<HostRange> data_of_process();

/// Maps the device's addresses into this process with no access, once and for good. The host then puts nothing of its
/// own there, and faults if it follows a device pointer. Gives what the host had there already, which is nothing
/// unless its stack is unlimited. Under a limit on address space nothing is mapped.
const std::vector<HostRange>& reserve_device_addresses();

/// Puts zeroed pages at device addresses. False if the host or another device uses any of them. Throws status 2 if
/// the system has no more.
bool map_device_pages(HostRange pages);
void unmap_device_pages(HostRange pages);

}  // namespace lanewise::memory
