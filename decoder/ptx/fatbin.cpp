// NVIDIA documents no layout for fatbins. These offsets are those of nvcc's output.
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"
#include "decoder/ptx/module.hpp"

namespace lanewise::ptx {
namespace {

/// The magic number, version 1 and a header of 16 bytes.
constexpr std::string_view kFatbinStart{"\x50\xed\x55\xba\x01\x00\x10\x00", 8};
constexpr u16 kPtxEntry = 1;
constexpr u64 kCompressedFlags = 0xa000;
constexpr u16 kCudaMachine = 190;

template <class T>
T read(std::string_view bytes, u64 offset) {
  T value = 0;
  if (offset + sizeof value > bytes.size()) throw bad_input("the fatbin is cut short");
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

bool is_cubin(std::string_view file) {
  return file.starts_with("\177ELF") && file.size() >= 20 && read<u16>(file, 18) == kCudaMachine;
}

struct Entry {
  u32 sm = 0;
  bool compressed = false;
  std::string_view text;
};

std::vector<Entry> ptx_entries(std::string_view fatbin) {
  std::vector<Entry> entries;
  while (!fatbin.empty()) {
    const u64 header = read<u32>(fatbin, 4);
    const u64 size = read<u64>(fatbin, 8);
    if (header < 48 || header > fatbin.size() || size > fatbin.size() - header)
      throw bad_input("an entry of the fatbin is damaged");
    if (read<u16>(fatbin, 0) == kPtxEntry) {
      const std::string_view text = fatbin.substr(header, size);
      entries.push_back(
          {read<u32>(fatbin, 28), (read<u64>(fatbin, 40) & kCompressedFlags) != 0, text.substr(0, text.find('\0'))});
    }
    fatbin.remove_prefix(header + size);
  }
  return entries;
}

/// As the driver does, takes the newest that the target can run.
std::string choose(std::vector<Entry> entries, unsigned sm) {
  std::ranges::sort(entries, std::greater{}, &Entry::sm);
  const auto found = std::ranges::find_if(entries, [&](const Entry& entry) { return entry.sm <= sm; });
  if (found == entries.end()) {
    throw unsupported("the fatbin has no PTX that sm_{} can run, only for {}", sm,
                      join(entries, [](const Entry& entry) { return fmt::format("sm_{}", entry.sm); }));
  }
  if (found->compressed) {
    throw unsupported(
        "the fatbin's PTX is compressed, which is not modelled; build with `nvcc --no-compress` or `nvcc -ptx`, or "
        "take it out with `cuobjdump -xptx all`");
  }
  return std::string(found->text);
}

}  // namespace

bool has_cuda_binary(std::string_view file) {
  return is_cubin(file) || file.starts_with(kFatbinStart) ||
         (file.starts_with("\177ELF") && file.find(kFatbinStart) != std::string_view::npos);
}

std::vector<std::string> extract_ptx(std::string_view file, std::string_view target) {
  const unsigned sm = target.empty() ? 90 : find_target(target).sm;
  std::vector<std::string> modules;
  for (size_t start = file.find(kFatbinStart); start != std::string_view::npos;
       start = file.find(kFatbinStart, start)) {
    const u64 size = read<u64>(file, start + 8);
    start += 16;
    if (size > file.size() - start) throw bad_input("the fatbin is cut short");
    if (auto entries = ptx_entries(file.substr(start, size)); !entries.empty())
      modules.push_back(choose(std::move(entries), sm));
    start += size;
  }
  if (modules.empty()) {
    throw unsupported(
        "this holds only a cubin, NVIDIA's machine code, which is not modelled; get the PTX with `nvcc -ptx`, with "
        "`clang -S --cuda-device-only`, or from a program that has it with `cuobjdump -xptx all`");
  }
  return modules;
}

}  // namespace lanewise::ptx
