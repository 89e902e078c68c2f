#include "memory/host_bytes.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>

#include "base/error.hpp"
#include "memory/host_mappings.hpp"

namespace lanewise::memory {

HostBytes::HostBytes(u64 size) : size_(size) {
  constexpr u64 kHugePage = 2 << 20;
  const u64 alignment = size >= 2 * kHugePage ? kHugePage : 64;
  // calloc leaves the pages of a large block untouched until they are used.
  if (size <= host_memory_bytes()) block_.reset(std::calloc(size + kSlackBytes + alignment, 1));
  if (!block_) throw bad_input("cannot allocate {} bytes; this computer has {}", size, host_memory_bytes());
  const auto start = reinterpret_cast<uintptr_t>(block_.get());
  data_ = static_cast<u8*>(block_.get()) + (round_up(start, alignment) - start);
  if (alignment == kHugePage) madvise(data_, size / kHugePage * kHugePage, MADV_HUGEPAGE);
}

std::optional<HostBytes> HostBytes::at(u64 address, u64 size) {
  const u64 mapped_bytes = round_up(size + kSlackBytes, static_cast<u64>(sysconf(_SC_PAGESIZE)));
  if (!map_device_pages({address, mapped_bytes})) return std::nullopt;
  HostBytes bytes;
  bytes.data_ = std::bit_cast<u8*>(address);
  bytes.size_ = size;
  bytes.block_ = {bytes.data_, Free{mapped_bytes}};
  return bytes;
}

void HostBytes::Free::operator()(void* block) const {
  if (mapped_bytes == 0) {
    std::free(block);
  } else {
    unmap_device_pages({std::bit_cast<u64>(block), mapped_bytes});
  }
}

u64 host_memory_bytes() {
  static const u64 bytes = static_cast<u64>(sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(sysconf(_SC_PAGESIZE));
  return bytes;
}

}  // namespace lanewise::memory
