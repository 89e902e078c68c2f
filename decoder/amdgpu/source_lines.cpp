// Source lines from a code object's DWARF.
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/parallel.hpp"
#include "decoder/amdgpu/code_object.hpp"

namespace lanewise::amdgpu {

struct CodeObject::LineTable {
  std::unique_ptr<llvm::object::ObjectFile> file;
  std::unique_ptr<llvm::DWARFContext> dwarf;
};

std::string CodeObject::source_line(u64 offset) const {
  const auto after = std::ranges::upper_bound(sections, offset, {}, &Section::offset);
  if (file_with_lines.empty() || after == sections.begin()) return "";
  const std::scoped_lock lock(process_mutex());
  if (!lines) {
    // Damaged debug information only costs the line.
    const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
    auto file = llvm::object::ObjectFile::createELFObjectFile({llvm::StringRef(as_text(file_with_lines)), ""});
    if (!file) return ignore(file.takeError()), "";
    lines = std::make_shared<LineTable>(std::move(*file));
    lines->dwarf = llvm::DWARFContext::create(*lines->file, llvm::DWARFContext::ProcessDebugRelocations::Process,
                                              nullptr, "", ignore, ignore);
  }
  const Section& section = *std::prev(after);
  const std::optional<llvm::DILineInfo> line =
      lines->dwarf->getLineInfoForAddress({relocatable ? offset - section.offset : offset, section.number});
  return line && line->Line != 0 ? fmt::format("{}:{}", line->FileName, line->Line) : "";
}

}  // namespace lanewise::amdgpu
