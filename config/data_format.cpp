#include "config/data_format.hpp"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace lanewise::config {
namespace {

using namespace std::string_view_literals;

struct Container {
  std::string_view what;
  std::string_view endings;  ///< each followed by a blank
  std::string_view magic;
  size_t magic_offset = 0;
};

constexpr auto kContainers = std::to_array<Container>({
    {"a zip archive, as .npz, .pt and .xlsx files are", ".npz .zip .pt .pth .xlsx .ods ", "PK\3\4"},
    {"a tar archive", ".tar ", "ustar", 257},
    {"a 7z archive", ".7z ", "7z\xbc\xaf\x27\x1c"},
    {"compressed with gzip", ".gz .tgz ", "\x1f\x8b\x08"},
    {"compressed with bzip2", ".bz2 ", "1AY&SY", 4},
    {"compressed with xz", ".xz ", "\xfd\x37zXZ\0"sv},
    {"compressed with zstd", ".zst ", "\x28\xb5\x2f\xfd"},
    {"compressed with lz4", ".lz4 ", "\x04\x22\x4d\x18"},
    {"an HDF5 file", ".h5 .hdf5 ", "\x89HDF\r\n"},
    {"a MATLAB file", ".mat ", "MATLAB "},
    {"a PNG image", ".png ", "\x89PNG\r\n"},
    {"a JPEG image", ".jpg .jpeg ", ""},
    {"a Parquet file", ".parquet ", ""},
    {"a safetensors file", ".safetensors ", ""},
    {"a Python pickle", ".pkl .pickle ", ""},
    {"JSON", ".json ", ""},
});

Error refusal(const Container& container) {
  return bad_input("this is {}; use a .npy file, a table in text, or raw bytes with `format: raw`", container.what);
}

bool is_printable(char letter) { return static_cast<u8>(letter) >= ' ' || (letter >= '\t' && letter <= '\r'); }

bool is_utf8_text(std::string_view head) {
  // The last character may be cut in two.
  const auto* first = bytes_of(head).data();
  const auto* const end = first + head.size();
  return std::ranges::all_of(head, is_printable) &&
         (llvm::isLegalUTF8String(&first, end) != 0 || (head.size() == kHeadBytes && end - first < 4));
}

/// Raw numbers can spell text by chance, as the bf16 value 10 spells " A". A name that says raw bytes is believed
/// unless the text has lines or is a list of numbers.
bool looks_like_text(std::string_view head, bool is_named_raw) {
  std::string narrow(without_byte_order_mark(head));
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    narrow.clear();
    if (!llvm::convertUTF16ToUTF8String(llvm::ArrayRef(head.data(), head.size()), narrow)) return false;
    is_named_raw = true;
  }
  const auto has_any = [&](std::string_view letters) { return narrow.find_first_of(letters) != std::string::npos; };
  if (!is_utf8_text(narrow) || std::ranges::none_of(narrow, [](u8 letter) { return std::isalnum(letter) != 0; }))
    return false;
  const bool lists_numbers = narrow.find_first_not_of("0123456789+-.eE,; \t\r\n") == std::string::npos &&
                             has_any("0123456789") && has_any(",; \t\r\n");
  constexpr size_t kShortestLine = 16;
  const bool has_lines =
      narrow.size() >= kShortestLine && (narrow.ends_with('\n') || (narrow.size() >= 256 && has_any("\n")));
  return !is_named_raw || lists_numbers || has_lines;
}

}  // namespace

DataFormat data_format_named(std::string_view name) {
  constexpr std::array<std::string_view, 3> kNames{"raw", "text", "npy"};
  const auto* const found = std::ranges::find(kNames, lower_case(name));
  if (found == kNames.end()) throw bad_input("the format '{}' is not one of {}", name, join(kNames));
  return static_cast<DataFormat>(found - kNames.begin());
}

DataFormat format_by_name(const Path& path) {
  const std::string ending = ending_of(path);
  for (const Container& container : kContainers) {
    if (!ending.empty() && container.endings.find(ending + ' ') != std::string_view::npos) throw refusal(container);
  }
  if (ending == ".npy") return DataFormat::Npy;
  return ending == ".csv" || ending == ".tsv" || ending == ".txt" ? DataFormat::Text : DataFormat::Raw;
}

DataFormat format_of(const Path& path, std::string_view head) {
  if (head.starts_with(kNpyMagic)) return DataFormat::Npy;
  for (const Container& container : kContainers) {
    if (!container.magic.empty() &&
        head.substr(std::min(container.magic_offset, head.size())).starts_with(container.magic))
      throw refusal(container);
  }
  const DataFormat format = format_by_name(path);
  if (format == DataFormat::Raw && looks_like_text(head, ending_of(path) == ".bin" || ending_of(path) == ".raw"))
    throw bad_input("this looks like text; add `format: text` to read numbers from it, or `format: raw` for its bytes");
  return format;
}

}  // namespace lanewise::config
