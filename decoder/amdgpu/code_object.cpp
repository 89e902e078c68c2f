#include "decoder/amdgpu/code_object.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace lanewise::amdgpu {

std::span<const u8> CodeObject::bytes_at(u64 offset) const {
  const auto after = std::ranges::upper_bound(sections, offset, {}, &Section::offset);
  if (after == sections.begin()) return {};
  const Section& section = *std::prev(after);
  return std::span(section.bytes).subspan(std::min<u64>(offset - section.offset, section.bytes.size()));
}

std::string CodeObject::place(u64 offset) const {
  for (auto after = std::ranges::upper_bound(symbols, offset, {}, &Symbol::offset); after != symbols.begin();) {
    const Symbol& symbol = *--after;
    if (symbol.kind == Symbol::Kind::Function) return fmt::format("{}+{:#x}", symbol.name, offset - symbol.offset);
  }
  return fmt::format("offset {:#x}", offset);
}

}  // namespace lanewise::amdgpu
