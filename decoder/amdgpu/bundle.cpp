// Clang's offload bundles, plain and compressed, as its ClangOffloadBundler page describes them.
#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/Error.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/text.hpp"
#include "decoder/amdgpu/code_object.hpp"
#include "decoder/amdgpu/elf.hpp"

namespace lanewise::amdgpu {
namespace {

constexpr std::string_view kElfMagic = "\177ELF";
constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedMagic = "CCOB";
constexpr std::string_view kBitcodeMagic = "BC\xc0\xde";
constexpr u64 kLargestBundle = u64{2} << 30;

bool is_modelled(std::string_view processor) { return lookup_gpu(processor) != nullptr; }

CodeObject read_elf(std::span<const u8> bytes) {
  if (as_text(bytes).starts_with(kBitcodeMagic)) {
    throw bad_input("this is LLVM bitcode, not machine code; link it first, or build without -fgpu-rdc");
  }
  if (!as_text(bytes).starts_with(kElfMagic))
    throw bad_input("this is neither an ELF code object nor an offload bundle");
  return read_code_object(bytes);
}

class Unbundler {
 public:
  /// With no `wanted` GPU, the code must be for one alone of those that are modelled.
  explicit Unbundler(const Gpu* wanted) : wanted_(wanted), may_choose_(wanted == nullptr) {}

  /// A linker joins the bundles of a program's source files, with zeros between them.
  std::vector<CodeObject> read_all(std::span<const u8> bytes) {
    for (size_t at = 0; at != std::string_view::npos && at < bytes.size();
         at = as_text(bytes).find_first_not_of('\0', at)) {
      const std::span<const u8> rest = bytes.subspan(at);
      at += located(fmt::format("the bundle at offset {}", at), [&] {
        return as_text(rest).starts_with(kCompressedMagic) ? read_compressed(rest) : read_plain(rest);
      });
    }
    if (may_choose_ && std::ranges::count_if(processors_, is_modelled) > 1) {
      throw bad_input("it holds code for {}; choose one with --target, or with `target:` in the launch file",
                      join(processors_));
    }
    if (!objects_.empty()) return std::move(objects_);
    if (processors_.empty()) throw bad_input("the bundle holds no code for an AMD GPU");
    if (may_choose_) throw unsupported("it holds code for {}, which is not modelled", join(processors_));
    throw bad_input("it holds code for {}, but none for {}", join(processors_), wanted_->name);
  }

 private:
  /// Gives the bundle's size.
  u64 read_plain(std::span<const u8> bundle) {
    if (!as_text(bundle).starts_with(kBundleMagic)) throw bad_input("it does not start as an offload bundle does");
    const auto entries = read_at<u64>(bundle, kBundleMagic.size(), "the entry count");
    u64 at = kBundleMagic.size() + 8;
    u64 end = 0;
    std::string_view chosen_id;
    std::span<const u8> chosen_code;
    const Gpu* chosen = nullptr;
    for (u64 entry = 0; entry < entries; ++entry) {
      const auto [offset, size, id_size] = read_at<std::array<u64, 3>>(bundle, at, "an entry's header");
      const std::string_view id = as_text(slice(bundle, at + 24, id_size, "an entry's name"));
      const std::span<const u8> code = slice(bundle, offset, size, id);
      at += 24 + id_size;
      end = std::max(end, offset + size);
      const size_t processor_start = id.find("-gfx");
      if (processor_start == std::string_view::npos) continue;
      const std::string processor = processor_of(id.substr(processor_start + 1));
      processors_.insert(processor);
      const Gpu* target = lookup_gpu(processor);
      if (wanted_ == nullptr) wanted_ = target;
      if (target == nullptr || !wanted_->runs_code_for(*target)) continue;
      // A processor's own code comes before generic code. Entries for one processor differ only in features such as
      // xnack, which change no result.
      if (chosen == nullptr || (chosen != wanted_ && target == wanted_))
        std::tie(chosen, chosen_id, chosen_code) = std::tie(target, id, code);
    }
    if (chosen != nullptr) objects_.push_back(located(chosen_id, [&] { return read_elf(chosen_code); }));
    return std::max(at, end);
  }

  u64 read_compressed(std::span<const u8> bundle) {
    constexpr std::string_view kHeader = "the header";
    const auto [version, method] = read_at<std::array<u16, 2>>(bundle, 4, kHeader);
    if (version < 1 || version > 3 || method > 1)
      throw bad_input("it has the unknown version {} or compression method {}", version, method);
    // Version 2 added the total size, and version 3 widened both sizes. A hash of 8 bytes follows them.
    const u64 width = version == 3 ? 8 : 4;
    const auto size_at = [&](u64 offset) {
      return width == 8 ? read_at<u64>(bundle, offset, kHeader) : read_at<u32>(bundle, offset, kHeader);
    };
    const u64 total = version == 1 ? bundle.size() : size_at(8);
    const u64 plain_size_offset = version == 1 ? 8 : 8 + width;
    size_t plain_size = size_at(plain_size_offset);
    const u64 header_size = plain_size_offset + width + 8;
    if (total < header_size) throw bad_input("its size, {} bytes, is less than its header's", total);
    const std::span<const u8> packed = slice(bundle, header_size, total - header_size, "the compressed data");
    if (plain_size > kLargestBundle) throw bad_input("it unpacks to {} bytes; the limit is 2 GiB", plain_size);

    const auto plain = std::make_unique_for_overwrite<u8[]>(plain_size);  // NOLINT(*-avoid-c-arrays)
    const llvm::ArrayRef<u8> input(packed.data(), packed.size());
    llvm::Error error = method == 0 ? llvm::compression::zlib::decompress(input, plain.get(), plain_size)
                                    : llvm::compression::zstd::decompress(input, plain.get(), plain_size);
    if (error) throw bad_input("it cannot be unpacked: {}", llvm::toString(std::move(error)));
    read_plain({plain.get(), plain_size});
    return total;
  }

  const Gpu* wanted_;
  bool may_choose_;
  std::set<std::string> processors_;
  std::vector<CodeObject> objects_;
};

}  // namespace

std::vector<CodeObject> read_code_objects(std::span<const u8> file, std::string_view target_id) {
  const Gpu* wanted = target_id.empty() ? nullptr : &find_target(target_id);
  const std::string_view text = as_text(file);
  if (text.starts_with(kBundleMagic) || text.starts_with(kCompressedMagic)) return Unbundler(wanted).read_all(file);
  if (text.starts_with(kElfMagic)) {
    if (const auto bundles = embedded_bundles(file)) return Unbundler(wanted).read_all(*bundles);
  }
  std::vector<CodeObject> objects;
  objects.push_back(read_elf(file));
  if (wanted != nullptr && !wanted->runs_code_for(*objects[0].target)) {
    throw bad_input("the code is for {}, but the target is {}", objects[0].target->name, target_id);
  }
  return objects;
}

}  // namespace lanewise::amdgpu
