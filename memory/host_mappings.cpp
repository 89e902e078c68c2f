#include "memory/host_mappings.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <boost/icl/interval_set.hpp>
#include <cerrno>
#include <charconv>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "memory/address_map.hpp"

namespace lanewise::memory {
namespace {

using Addresses = boost::icl::interval_set<u64>;

Addresses::interval_type interval_of(HostRange range) {
  return Addresses::interval_type::right_open(range.start, range.start + range.size);
}

struct Mapping {
  HostRange range;
  bool holds_data;
};

/// From the lowest to the highest.
std::vector<Mapping> mappings() {
  std::vector<Mapping> all;
  const std::string maps = read_file("/proc/self/maps", u64{1} << 30);
  for (const std::string_view line : split(maps, '\n')) {
    if (line.empty()) continue;
    // A line starts "55d0c000-55d0d000 rw-p".
    u64 start = 0;
    u64 end = 0;
    const char* const dash = std::from_chars(line.begin(), line.end(), start, 16).ptr;
    const char* const rights = std::from_chars(dash + 1, line.end(), end, 16).ptr + 1;
    // The kernel's own pages, such as [vvar], cannot all be read.
    const bool is_kernels = line.find("[v") != std::string_view::npos;
    all.push_back({.range = {start, end - start, rights[1] == 'w'},
                   .holds_data = rights[0] == 'r' && rights[2] != 'x' && !is_kernels});
  }
  return all;
}

bool map_pages(HostRange pages, int protection, int placement) {
  void* const wanted = std::bit_cast<void*>(pages.start);
  void* const given =
      mmap(wanted, pages.size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement, -1, 0);
  if (given == wanted || given == MAP_FAILED) return given == wanted;
  // Before Linux 4.17, MAP_FIXED_NOREPLACE is taken for a hint.
  munmap(given, pages.size);
  errno = EEXIST;
  return false;
}

/// Invariant: `vacant` is mapped by us with no access, so MAP_FIXED there replaces nothing of the host's.
struct Reservation {
  Reservation() {
    u64 next = kFirstDeviceAddress;
    const auto reserve_up_to = [&](u64 end) {
      if (next < end && map_pages({next, end - next}, PROT_NONE, MAP_FIXED_NOREPLACE))
        vacant += interval_of({next, end - next});
    };
    for (const auto& [range, holds_data] : mappings()) {
      if (range.start + range.size <= kFirstDeviceAddress || range.start >= kDeviceAddressLimit) continue;
      reserve_up_to(range.start);
      next = range.start + range.size;
      hosts_own.push_back(range);
    }
    reserve_up_to(kDeviceAddressLimit);
    reserved = vacant;
  }

  Addresses reserved;
  Addresses vacant;
  std::vector<HostRange> hosts_own;
};

/// Needs the process's mutex. It is never destroyed, since a device may outlive main().
Reservation& reservation() {
  static auto* const only = new Reservation;
  return *only;
}

}  // namespace

std::vector<HostRange> data_of_process() {
  std::vector<HostRange> ranges;
  for (const auto& [range, holds_data] : mappings()) {
    if (holds_data) ranges.push_back(range);
  }
  return ranges;
}

const std::vector<HostRange>& reserve_device_addresses() {
  const std::scoped_lock lock(process_mutex());
  return reservation().hosts_own;
}

bool map_device_pages(HostRange pages) {
  const std::scoped_lock lock(process_mutex());
  const bool is_vacant = boost::icl::contains(reservation().vacant, interval_of(pages));
  if (!map_pages(pages, PROT_READ | PROT_WRITE, is_vacant ? MAP_FIXED : MAP_FIXED_NOREPLACE)) {
    if (errno == EEXIST) return false;
    throw bad_input("cannot map {} bytes: {}", pages.size, last_system_error());
  }
  reservation().vacant -= interval_of(pages);
  return true;
}

void unmap_device_pages(HostRange pages) {
  const std::scoped_lock lock(process_mutex());
  if (!boost::icl::contains(reservation().reserved, interval_of(pages))) {
    munmap(std::bit_cast<void*>(pages.start), pages.size);
  } else if (map_pages(pages, PROT_NONE, MAP_FIXED)) {
    reservation().vacant += interval_of(pages);
  }
}

}  // namespace lanewise::memory
