// Instructions to machine code, by the tables that decode them.
#pragma once

#include <initializer_list>
#include <vector>

#include "decoder/amdgpu/generation.hpp"
#include "decoder/amdgpu/instruction.hpp"
#include "decoder/gpu.hpp"

namespace lanewise::amdgpu {

struct FieldValue {
  Field field;
  u32 value;
};

/// Null if `gpu` lacks the encoding, or the opcode has no number in it.
const Format* find_format(const Gpu& gpu, Encoding encoding, const Opcode& opcode);

/// The address forms that an opcode of Table::Vmem has there.
std::vector<Segment> segments_of(const Gpu& gpu, const Opcode& opcode);

/// Fields that are not given are 0. Values are as the manual has them, so a source of 256 is v0. Throws for a value
/// that does not fit its field, which any but 0 is for a field that the format lacks.
std::vector<u8> encode(const Format& format, const Opcode& opcode, std::span<const FieldValue> values);

/// By the name of the opcode's row. Throws if `gpu` lacks it in that encoding.
std::vector<u8> encode(const Gpu& gpu, Encoding encoding, std::string_view name,
                       std::initializer_list<FieldValue> values = {});

}  // namespace lanewise::amdgpu
