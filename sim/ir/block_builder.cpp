#include "sim/ir/block_builder.hpp"

#include <algorithm>
#include <stdexcept>

namespace lanewise::sim {
namespace {

unsigned take(unsigned& used, unsigned count, unsigned available, unsigned total) {
  if (used + count > available) throw std::logic_error("an instruction needs too many temporaries");
  used += count;
  return total - available + used - count;
}

/// Source modifiers on constants need no Op.
std::optional<u64> folded(Operation operation, Sources sources, u8 variant) {
  if (sources.size() != 2 || !std::ranges::all_of(sources, &Slot::is_constant)) return std::nullopt;
  const auto bits = [](const Slot& slot) { return slot.part == Slot::Part::High ? slot.value >> 16 : slot.value; };
  const u64 a = bits(*sources.begin());
  const u64 b = bits(*(sources.begin() + 1));
  switch (operation) {
    case Operation::And: return a & b;
    case Operation::Xor: return a ^ b;
    case Operation::PackHalves:
      return (bit(variant, 0) ? field(a, 31, 16) : field(a, 15, 0)) |
             ((bit(variant, 1) ? field(b, 31, 16) : field(b, 15, 0)) << 16);
    default: return std::nullopt;
  }
}

}  // namespace

bool overlap(const Slot& a, const Slot& b, unsigned wave_size) {
  if (a.kind != b.kind || (a.kind != Slot::Kind::Scalar && a.kind != Slot::Kind::Vector)) return false;
  const auto end = [&](const Slot& slot) {
    return slot.index + (slot.type == Type::Bool ? wave_size / 32 : dwords_of(slot.type));
  };
  return a.index < end(b) && b.index < end(a);
}

std::array<Slot, 4> source_array(Sources sources) {
  std::array<Slot, 4> array;
  std::ranges::copy(sources, array.begin());
  return array;
}

bool BlockBuilder::overlaps(const Slot& a, const Slot& b) const { return overlap(a, b, layout_.wave_size); }

bool BlockBuilder::is_temporary(const Slot& slot) const {
  if (slot.kind == Slot::Kind::Scalar) return slot.index >= layout_.scalars - kScalarTemporaries;
  return slot.kind == Slot::Kind::Vector && slot.index >= layout_.vectors - kVectorTemporaries;
}

void BlockBuilder::begin_instruction(u64 address, bool counted) {
  address_ = address;
  block_.exit.address = address;
  ops_before_ = block_.ops.size();
  uncounted_before_ = block_.uncounted_instructions;
  instructions_before_ = block_.instructions;
  block_.uncounted_instructions += counted ? 1 : 0;
  block_.instructions += counted ? 1 : 0;
  block_.parts.push_back({address, static_cast<u32>(ops_before_), counted});
  scalars_used_ = 0;
  vectors_used_ = 0;
}

void BlockBuilder::abandon_instruction() {
  block_.ops.resize(ops_before_);
  block_.uncounted_instructions = uncounted_before_;
  block_.instructions = instructions_before_;
  block_.parts.back().is_counted = false;
}

Slot BlockBuilder::vector_temporary(Type type, unsigned dwords) {
  return Slot::vector(take(vectors_used_, std::max(dwords, dwords_of(type)), kVectorTemporaries - kProfileVectors,
                           layout_.vectors - kProfileVectors),
                      type);
}

Slot BlockBuilder::scalar_temporary(Type type) {
  const unsigned dwords = type == Type::Bool ? 2 : dwords_of(type);
  return Slot::scalar(take(scalars_used_, dwords, kScalarTemporaries, layout_.scalars), type);
}

Slot BlockBuilder::lane_table(const LaneTable& values) {
  auto& tables = block_.lane_tables;
  const auto index = static_cast<u16>(std::ranges::find(tables, values) - tables.begin());
  if (index == tables.size()) tables.push_back(values);
  return {.kind = Slot::Kind::LaneTable, .type = Type::U32, .index = index};
}

Slot BlockBuilder::lane_numbers(u32 scale) {
  LaneTable values;
  for (u32 lane = 0; lane < kMaxLanes; ++lane) values[lane] = lane * scale;
  return lane_table(values);
}

void BlockBuilder::add(Op op) {
  const Slot& active = layout_.active_lanes;
  if (block_.uncounted_instructions != 0 && (overlaps(op.result, active) || overlaps(op.flag, active))) {
    block_.ops.push_back({.kind = Op::Kind::CountLanes,
                          .mask = active,
                          .immediate = block_.uncounted_instructions,
                          .address = address_});
    block_.uncounted_instructions = 0;
  }
  op.address = address_;
  block_.ops.push_back(op);
}

void BlockBuilder::assign(const Slot& result, Operation operation, Sources sources, alu::Control control,
                          const Slot& mask) {
  add({.kind = result.varies_by_lane() ? Op::Kind::Compute : Op::Kind::ComputeOnce,
       .operation = operation,
       .control = control,
       .result = result,
       .sources = source_array(sources),
       .mask = mask});
}

void BlockBuilder::move(const Slot& result, const Slot& source, const Slot& mask) {
  const Type type = bits_type(result.type);
  assign(result.as(type), Operation::Move, {source.as(type)}, {}, mask);
}

void BlockBuilder::call(Routine routine, const Slot& result, Sources sources, i64 immediate, const Slot& mask) {
  add({.kind = Op::Kind::Call,
       .result = result,
       .sources = source_array(sources),
       .mask = mask,
       .immediate = immediate,
       .routine = routine});
}

Slot BlockBuilder::value(Type type, Operation operation, Sources sources, alu::Control control) {
  if (const std::optional<u64> constant = folded(operation, sources, control.variant))
    return Slot::constant(*constant, type);
  const Slot result =
      std::ranges::any_of(sources, &Slot::varies_by_lane) ? vector_temporary(type) : scalar_temporary(type);
  assign(result, operation, sources, control);
  return result;
}

Slot BlockBuilder::in_vector(const Slot& source) {
  if (source.kind == Slot::Kind::Vector) return source;
  const Slot copy = vector_temporary(source.type);
  move(copy, source);
  return copy;
}

Slot BlockBuilder::extract(const Slot& source, unsigned offset, unsigned width) {
  return value(Operation::BitExtractPacked, {source, Slot::constant(offset | (width << 16))});
}

}  // namespace lanewise::sim
