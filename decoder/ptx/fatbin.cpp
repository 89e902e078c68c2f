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

/// PTX for a target such as sm_90a does not run on every later GPU, and only its text has the suffix.
bool can_run(const Gpu& gpu, const Entry& entry) {
  constexpr std::string_view kDirective = "\n.target ";
  const size_t directive = entry.compressed ? std::string_view::npos : entry.text.find(kDirective);
  if (directive == std::string_view::npos) return entry.sm <= gpu.sm;
  const std::string_view rest = entry.text.substr(directive + kDirective.size());
  const Gpu* const target = lookup_gpu(rest.substr(0, rest.find_first_of(", \t\r\n")));
  return target != nullptr ? gpu.runs_code_for(*target) : entry.sm <= gpu.sm;
}

/// As the driver does, takes the newest that the GPU can run. With no GPU it takes the newest up to sm_90, since
/// later code is likelier to need an instruction that is not modelled, or else the oldest.
std::string choose(std::vector<Entry> entries, const Gpu* gpu) {
  constexpr unsigned kPreferred = 90;
  std::ranges::sort(entries, std::greater{}, &Entry::sm);
  const unsigned highest = std::max(kPreferred, entries.back().sm);
  const auto found = std::ranges::find_if(
      entries, [&](const Entry& entry) { return gpu != nullptr ? can_run(*gpu, entry) : entry.sm <= highest; });
  if (found == entries.end()) {
    throw unsupported("the fatbin has no PTX that {} can run, only for {}", gpu->name,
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
  const Gpu* const gpu = target.empty() ? nullptr : &find_nvidia_gpu(target);
  std::vector<std::string> modules;
  for (size_t start = file.find(kFatbinStart); start != std::string_view::npos;
       start = file.find(kFatbinStart, start)) {
    const u64 size = read<u64>(file, start + 8);
    start += 16;
    if (size > file.size() - start) throw bad_input("the fatbin is cut short");
    if (auto entries = ptx_entries(file.substr(start, size)); !entries.empty())
      modules.push_back(choose(std::move(entries), gpu));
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
