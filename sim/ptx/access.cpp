// What the lowering of all memory instructions shares: addresses, and values in memory order.
#include "sim/machine/wave.hpp"
#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

using Kind = Operand::Kind;
using memory::Space;

Type data_type(unsigned bytes) {
  if (bytes <= 4) return Type::U32;
  return bytes == 8 ? Type::U64 : Type::B128;
}

void check_alignment(const Op& op, WaveContext& context) {
  const u64 lanes = context.lanes_of(op);
  const u32* const words = context.word(op.sources[0], 0, 0);
  u32 misaligned = 0;
  for (unsigned lane = 0; lane < kRowLanes; ++lane)
    misaligned |= ((words[lane] + static_cast<u32>(op.immediate)) & (op.access.bytes - 1U)) != 0 ? 1U << lane : 0;
  WaveContext::for_lanes(lanes & misaligned, [&](unsigned lane) {
    context.memory.check_strictly(context.place_of(op, lane), op.access.bytes, false);
  });
}

/// The Op's address may still be a scalar or a constant.
Op with_lane_addresses(Lowering& lowering, Op op) {
  if (op.access.space == Space::Private && !op.sources[0].varies_by_lane()) {
    op.sources = {Slot{}, op.sources[0]};
  } else {
    op.sources[0] = lowering.in_vector(op.sources[0]);
  }
  return op;
}

}  // namespace

Access ordering_of(const ptx::Form& form) {
  const bool is_fence = form.role == Role::Fence;
  const bool both = form.has("acq_rel") || (is_fence && !form.has("acquire") && !form.has("release"));
  return {.strict = true,
          .acquires = both || form.has("acquire"),
          .releases = both || form.has("release"),
          .within_workgroup = form.has("cta")};
}

Slot indexed(Lowering& lowering, const Slot& start, const Operand& array) {
  const std::span<const Operand> index = lowering.operands(ptx::kArrayIndex);
  if (index.empty()) return start;
  // ptxas works the offset out in 32 bits, without a sign, whatever the register's type.
  const DataType& type = lowering.register_type(index[0]);
  const Slot count = lowering.extend(lowering.source(index[0], bits_type(type.type)),
                                     ptx::type_named(fmt::format("u{}", type.bits)), 32);
  Slot offset = lowering.apply(Operation::Mul, {count, word(lowering.variable(array).type->bytes())});
  if (bits_of(start.type) == 64) offset = lowering.compute(Type::U64, Operation::Convert, {offset});
  return lowering.apply(Operation::Add, {offset, start.as(offset.type)});
}

Op access_to(Lowering& lowering, const Operand& address, StateSpace space) {
  Op op{
      .access = ordering_of(lowering.form()), .mask = lowering.running(), .immediate = static_cast<i64>(address.value)};
  bool in_frame = !lowering.function->function->is_kernel;
  Slot& base = op.sources[0];
  if (address.is(Kind::Variable)) {
    space = lowering.variable(address).space;
    in_frame = in_frame || lowering.variable(address).passing != ptx::Variable::Passing::Input;
    const bool by_frame = space == StateSpace::Local || (space == StateSpace::Parameter && in_frame);
    base = by_frame ? lowering.frame() : lowering.address_of(address);
    if (by_frame) op.immediate += static_cast<i64>(lowering.setup.module.outline.offsets[address.index]);
    base = indexed(lowering, base, address);
  } else if (address.is(Kind::Register)) {
    base = lowering.source({.kind = Kind::Register, .index = address.index},
                           bits_type(lowering.register_type(address).type));
  } else {
    base = Slot::constant(0, Type::U64);
  }
  const auto add_offset = [&] {
    const auto offset = static_cast<u64>(std::exchange(op.immediate, 0));
    if (base.is_constant()) {
      base.value = (base.value + offset) & low_bits(bits_of(base.type));
    } else if (offset != 0) {
      base = lowering.value(Operation::Add, {base, Slot::constant(offset, base.type)});
    }
  };
  if (space == StateSpace::Global || space == StateSpace::Generic) {
    op.access.space = space == StateSpace::Global ? Space::Global : Space::Generic;
    if (base.type != Type::U64) base = lowering.value(Type::U64, Operation::Convert, {base});
    if (op.immediate != static_cast<i32>(op.immediate)) add_offset();
    return op;
  }
  base = base.word(0);
  op.immediate = static_cast<i32>(op.immediate);
  if (space == StateSpace::Constant || (space == StateSpace::Parameter && !in_frame)) {
    add_offset();
    op.sources[1] = space == StateSpace::Constant ? Slot::constant(lowering.setup.module.constant_base, Type::U64)
                                                  : parameters_address();
  } else {
    op.access.space = space == StateSpace::Shared ? Space::Shared : Space::Private;
  }
  return op;
}

Op moved_to(const Op& base, const Slot& address) {
  Op op = base;
  op.sources[0] = address;
  return op;
}

Slot load(Lowering& lowering, Op op, unsigned bytes, const Slot& into) {
  const bool once = op.access.space == Space::Global && !op.sources[0].varies_by_lane() && !op.access.ordered &&
                    bytes >= 4 && lowering.overlaps(op.mask, lowering.active()) && !into.varies_by_lane();
  if (once) {
    if (op.sources[1].present()) std::swap(op.sources[0], op.sources[1]);
    op.mask = {};
  } else {
    op = with_lane_addresses(lowering, op);
  }
  op.kind = once ? Op::Kind::LoadOnce : Op::Kind::Load;
  op.access.bytes = static_cast<u8>(bytes);
  op.result = into.as(data_type(bytes));
  if (!into.present())
    op.result = once ? lowering.scalar_temporary(op.result.type) : lowering.vector_temporary(op.result.type);
  lowering.add(op);
  return op.result;
}

void store(Lowering& lowering, Op op, unsigned bytes, const Slot& data) {
  op = with_lane_addresses(lowering, op);
  op.kind = Op::Kind::Store;
  op.access.bytes = static_cast<u8>(bytes);
  op.access.ordered = lowering.setup.orders_stores;
  op.sources[2] = lowering.in_vector(data).as(data_type(bytes));
  lowering.add(op);
}

void require_alignment(Lowering& lowering, Op op, unsigned bytes) {
  op.kind = Op::Kind::Call;
  op.sources[0] = lowering.in_vector(op.sources[0]);
  op.access.bytes = static_cast<u8>(bytes);
  op.routine = check_alignment;
  lowering.add(op);
}

Slot pack(Lowering& lowering, std::span<const Operand> elements, const DataType& type) {
  const unsigned each = dwords_of(type.type);
  const auto element = [&](size_t index) {
    return lowering.source(elements[index], type.bits < 32 ? Type::U32 : bits_type(type.type));
  };
  const Slot first = element(0);
  bool in_place = first.kind == Slot::Kind::Vector && type.bits >= 32;
  for (size_t index = 1; index < elements.size() && in_place; ++index) {
    const bool plain = elements[index].is(Kind::Register) && elements[index].value == 0 &&
                       lowering.function->homes[elements[index].index].alias == nullptr;
    in_place = plain && element(index).kind == first.kind && element(index).index == first.index + (index * each);
  }
  if (in_place || (elements.size() == 1 && type.bits <= 64)) return first;
  const auto bits = static_cast<unsigned>(elements.size() * type.bits);
  const Slot packed = lowering.vector_temporary(Type::U32, (bits + 31) / 32);
  for (unsigned index = 0; index < elements.size(); ++index) {
    const Lowering::Scope scope(lowering);
    const Slot place = packed.word(index * type.bits / 32);
    const unsigned shift = index * type.bits % 32;
    if (type.bits == 16 && shift == 0) {
      lowering.assign(place, Operation::PackHalves, {element(index), element(index + 1)});
    } else if (type.bits == 8 && shift != 0) {
      lowering.assign(place, Operation::FieldInsert, {element(index), place, word(shift), word(8)});
    } else if (shift == 0) {
      const Slot value = element(index);
      for (unsigned part = 0; part < each; ++part) lowering.move(place.word(part), value.word(part));
    }
  }
  return packed;
}

void unpack(Lowering& lowering, std::span<const Operand> elements, const DataType& type, const Slot& packed) {
  for (unsigned index = 0; index < elements.size(); ++index) {
    const Lowering::Scope scope(lowering);
    Slot value = packed.word(index * type.bits / 32, type.bits == 8 ? Type::U32 : bits_type(type.type));
    const unsigned shift = index * type.bits % 32;
    if (shift != 0)
      value =
          type.bits == 16 ? value.in(Slot::Part::High) : lowering.apply(Operation::ShiftRight, {value, word(shift)});
    // Other elements still need `packed`, so the Op that made it must keep its result.
    if (elements.size() > 1) lowering.keep_last_op();
    lowering.set_extended(elements[index], value, type);
  }
}

}  // namespace lanewise::sim::nv
