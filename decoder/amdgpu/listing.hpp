// Whole files as assembly text.
#pragma once

#include <functional>

#include "decoder/amdgpu/code_object.hpp"
#include "decoder/amdgpu/decode.hpp"

namespace lanewise::amdgpu {

/// Calls `visit(offset, issue)` for each instruction in `code`. An illegal word has no issue.
void for_each_instruction(const Isa& isa, std::span<const u8> code,
                          const std::function<void(u64, const std::optional<Issue>&)>& visit);

/// Every function, with each instruction's offset and words in a comment.
/// `wave_size` is for an object with no kernel to tell it.
std::string listing(const CodeObject& object, unsigned wave_size);

/// Bytes such as "0x00,0x03,0x00,0x7e" or "00 03 00 7e", or whole words such as "7e000300".
/// Nothing if `text` is anything else.
std::optional<std::vector<u8>> parse_hex(std::string_view text);

/// One line of text for each line of bytes in `lines`. `name` is the file's, for errors.
std::string hex_lines_text(const Isa& isa, std::string_view lines, std::string_view name);

}  // namespace lanewise::amdgpu
