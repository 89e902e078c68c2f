#include "runtime/session.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "base/text.hpp"

namespace lanewise::config {
namespace {

using memory::Permission;

Permission permission_for(bool is_writable) { return is_writable ? Permission::Write : Permission::Read; }

u64 start_of(std::span<const u8> bytes) { return reinterpret_cast<u64>(bytes.data()); }

/// An array starts at a multiple of 16 bytes, on the host as on a device. So a start between two is that of a view,
/// which would be as misaligned on a device. The rest of a host address is chance, and must not reach the counters.
u64 reserve_for(memory::GlobalMemory& memory, std::span<const u8> host) {
  constexpr u64 kArrayAlignment = 16;
  return memory.reserve(host.size() + kArrayAlignment) + (start_of(host) % kArrayAlignment);
}

}  // namespace

std::vector<HostRange> ranges_of_process() {
  std::vector<HostRange> ranges;
  const std::string maps = read_file("/proc/self/maps", u64{1} << 30);
  for (const std::string_view line : split(maps, '\n')) {
    // A line starts "55d0c000-55d0d000 rw-p". The kernel's own pages, such as [vvar], cannot all be read.
    u64 start = 0;
    u64 end = 0;
    if (line.empty() || line.find("[v") != std::string_view::npos) continue;
    const char* const dash = std::from_chars(line.begin(), line.end(), start, 16).ptr;
    const char* const rights = std::from_chars(dash + 1, line.end(), end, 16).ptr + 1;
    if (rights[0] == 'r' && rights[2] != 'x') ranges.push_back({start, end - start, rights[1] == 'w'});
  }
  return ranges;
}

JobResult result_of(const std::function<void(sim::Outcome&)>& launch) {
  return catching([&](JobResult& result) {
    launch(result.outcome);
    result.status = result.outcome.has_failed_a_check() ? Status::Fault : Status::Ok;
  });
}

u32 Session::install(TypedCode loaded) {
  sim::Outcome constructors;
  const u32 number = device.load(std::move(loaded.code), options.run, constructors);
  signatures.push_back(std::move(loaded.signatures));
  for (const sim::Finding& finding : constructors.counters.findings) {
    if (!finding.is_warning) throw fault("a constructor fails a check: {}", finding.message);
  }
  return number;
}

u32 Session::load_file(const Path& path) {
  TypedCode loaded = load_typed_code(path, options.target, options.toolchain);
  return located(path.string(), [&] { return install(std::move(loaded)); });
}

u32 Session::load(std::string_view data, const Path& name) {
  if (!is_source(name)) return install(typed_code_in(std::string(data), name, options.target, options.toolchain));
  const TemporaryFolder folder;
  return load_file(folder.add(name.filename(), data));
}

memory::Window Session::add_buffer(u8* host, u64 size) {
  const std::string name = fmt::format("buffer {}", buffers_made_++);
  const memory::Window window = host == nullptr ? device.memory.allocate(name, size)
                                                : device.memory.map(reserve_for(device.memory, {host, size}), name,
                                                                    {host, size}, Permission::Write);
  buffers_.insert(window.address);
  return window;
}

void Session::free(u64 address) {
  if (buffers_.erase(address) == 0) throw bad_input("{:#x} is not the start of a buffer", address);
  device.memory.release(address);
}

void Session::launch(sim::LaunchRequest& request, std::span<const ArgumentType> types,
                     std::vector<HostArgument> buffers, sim::Outcome& outcome) {
  const memory::GlobalMemory::Checkpoint checkpoint(device.memory);
  std::ranges::sort(buffers, {},
                    [](const HostArgument& buffer) { return std::pair{start_of(buffer.bytes), buffer.index}; });
  // Arguments that overlap share an allocation, so that the kernel and the checks see that they do.
  for (auto first = buffers.begin(), last = first; first != buffers.end(); first = last) {
    const u64 start = start_of(first->bytes);
    u64 end = start;
    bool is_writable = false;
    for (; last == first || (last != buffers.end() && start_of(last->bytes) < end); ++last) {
      end = std::max(end, start_of(last->bytes) + last->bytes.size());
      is_writable = is_writable || last->is_writable;
    }
    const std::span whole(first->bytes.data(), end - start);
    const u64 address = reserve_for(device.memory, whole);
    device.memory.map(address, request.arguments[first->index].place, whole, permission_for(is_writable));
    for (const HostArgument& buffer : std::span(first, last)) {
      const auto pointer = std::bit_cast<std::array<u8, 8>>(address + (start_of(buffer.bytes) - start) + buffer.offset);
      request.arguments[buffer.index].kind = sim::Argument::Kind::Pointer;
      request.arguments[buffer.index].bytes.assign(pointer.begin(), pointer.end());
    }
  }
  const std::string symbol(device.kernel_for(request).symbol);
  check_types(signatures[*request.unit].at(symbol), request.arguments, types);
  device.launch(request, options.run, outcome);
}

void Session::map_ranges(std::vector<HostRange> ranges, std::span<const u8> hole) {
  const auto map = [&](u64 start, u64 end, bool is_writable) {
    if (start < end)
      device.memory.map(start, fmt::format("host memory at {:#x}", start),
                        {std::bit_cast<const u8*>(start), end - start}, permission_for(is_writable));
  };
  std::ranges::sort(ranges, {}, &HostRange::start);
  for (auto range = ranges.begin(); range != ranges.end();) {
    const HostRange first = *range;
    u64 end = first.start;
    // One access may span two that touch.
    for (; range != ranges.end() && range->start <= end && range->is_writable == first.is_writable; ++range)
      end = std::max(end, range->start + range->size);
    map(first.start, std::min(end, start_of(hole)), first.is_writable);
    map(std::max(first.start, start_of(hole) + hole.size()), end, first.is_writable);
  }
}

void Session::launch_bare(const sim::amd::BareKernel& kernel, const sim::LaunchRequest& request,
                          std::vector<HostRange> ranges, sim::Outcome& outcome) {
  const memory::GlobalMemory::Checkpoint checkpoint(device.memory);
  map_ranges(std::move(ranges), kernel.code);
  sim::amd::run_bare_kernel(kernel, options.target.empty() ? kDefaultTarget : options.target, request, device.memory,
                            options.run, outcome);
}

void Session::launch_with_words(sim::LaunchRequest request, std::span<const u64> words, std::vector<HostRange> ranges,
                                sim::Outcome& outcome) {
  const ptx::Module& module = device.ptx_modules().front().code;
  const auto kernel = std::ranges::find(module.functions, true, &ptx::Function::is_kernel);
  if (kernel == module.functions.end()) throw bad_input("the PTX has no .entry");
  request.kernel = kernel->name;
  for (const u64 word : words) {
    const size_t index = request.arguments.size();
    const u64 size = index < kernel->parameters.size() ? module.variables[kernel->parameters[index].index].size : 0;
    const auto bytes = std::bit_cast<std::array<u8, 8>>(word);
    request.arguments.push_back({.bytes = {bytes.begin(), bytes.begin() + std::min<u64>(size, bytes.size())},
                                 .place = fmt::format("argument {}", index)});
  }
  const memory::GlobalMemory::Checkpoint checkpoint(device.memory);
  map_ranges(std::move(ranges));
  device.launch(request, options.run, outcome);
}

}  // namespace lanewise::config
