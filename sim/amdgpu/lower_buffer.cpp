// Accesses through a buffer descriptor, and scalar memory. A routine turns the descriptor into addresses and
// a mask of the lanes in range; the access itself is then a global one.
#include "memory/lane_access.hpp"
#include "sim/amdgpu/buffer_descriptor.hpp"
#include "sim/amdgpu/memory_ops.hpp"
#include "sim/machine/wave.hpp"

namespace lanewise::sim::amd {
namespace {

using memory::Row;
using memory::Space;

/// What the routines need from the instruction. It travels as the Op's immediate.
struct BufferAccess {
  u16 offset;
  u8 bytes;  ///< 0: the format's size
  u8 format;
  u8 components;
  bool gfx9 : 1;
  bool typed : 1;  ///< the format is the instruction's, not the descriptor's
  bool half : 1;
  bool high_half : 1;
  bool ordered : 1;
  u16 unused;
};

BufferAccess access_of(const Op& op) { return std::bit_cast<BufferAccess>(op.immediate); }

BufferDescriptor descriptor_of(const Op& op, const WaveContext& context, bool gfx9) {
  std::array<u32, 4> words{};
  if (op.sources[0].kind == Slot::Kind::Scalar)
    std::memcpy(words.data(), context.word(op.sources[0], 0, 0), sizeof words);
  return {words, gfx9};
}

std::optional<isa::BufferFormat> format_of(const BufferAccess& access, const BufferDescriptor& descriptor) {
  return isa::buffer_format(access.typed ? access.format : descriptor.format(),
                            access.gfx9 ? isa::DescriptorLayout::Vega : isa::DescriptorLayout::Rdna3);
}

u32 lanes_below(const Row& values, i64 bound) {
  if (bound >= BufferDescriptor::Bounds::kNone) return ~0U;
  return bound <= 0 ? 0 : alu::to_bits(values < static_cast<u32>(bound));
}

/// The sources are the descriptor, the scalar offset, the index and the offset. The flag is the lanes in range.
[[gnu::flatten]] void find_addresses(const Op& op, WaveContext& context) {
  const BufferAccess access = access_of(op);
  BufferDescriptor descriptor = descriptor_of(op, context, access.gfx9);
  if (access.bytes != 0) descriptor.widen_stride();
  u32 bytes = access.bytes;
  if (bytes == 0) bytes = format_of(access, descriptor).value_or(isa::BufferFormat{}).bytes();
  const auto scalar_offset = static_cast<u32>(context.read(op.sources[1]));
  const BufferDescriptor::Bounds bounds = descriptor.bounds(bytes, scalar_offset, op.sources[2].present());
  const u64 start = descriptor.base() + scalar_offset;
  u64 in_range = 0;
  for (unsigned first = 0; first < context.program->layout.wave_size; first += kRowLanes) {
    const auto row = [&](const Slot& slot) {
      return slot.present() ? Row::load(context.word(slot, 0, first)) : Row(0);
    };
    const Row indices =
        descriptor.adds_lane() ? row(op.sources[2]) + memory::lane_numbers() + first : row(op.sources[2]);
    const Row offsets = row(op.sources[3]) + access.offset;
    in_range |= u64{lanes_below(indices, bounds.index) & lanes_below(offsets, bounds.offset)} << first;
    if (const unsigned element = descriptor.element_bytes(); element != 0 && access.bytes != 0 && access.bytes <= 4) {
      const u32 straddling = alu::to_bits(Row(element) < (offsets & (element - 1)) + bytes);
      if ((straddling & ((in_range & context.lanes_of(op)) >> first)) != 0)
        throw unsupported(
            "is misaligned and spans two elements of a swizzled buffer, which the manual leaves undefined");
    }
    u32* const low = context.word(op.result, 0, first);
    u32* const high = context.word(op.result, 1, first);
    // Setting bits in an index or an offset never shortens the distance, so this is a bound for all lanes.
    if (descriptor.distance<u64>(__builtin_reduce_or(indices.lanes), __builtin_reduce_or(offsets.lanes)) >> 32 == 0) {
      const Row sums = descriptor.distance(indices, offsets) + static_cast<u32>(start);
      sums.store(low);
      select(sums < static_cast<u32>(start), Row((start >> 32) + 1), Row(start >> 32)).store(high);
    } else {
      const auto addresses = descriptor.distance(alu::convert<u64>(indices), alu::convert<u64>(offsets)) + start;
      alu::convert<u32>(addresses).store(low);
      alu::convert<u32>(addresses >> 32).store(high);
    }
  }
  context.write(op.flag, bytes != 0 && descriptor.is_bound(access.typed) ? in_range & context.lanes_of(op) : 0);
}

/// A GFX9 stack and much of Triton's output go through it, so it is worth a second build.
Routine fastest_find_addresses() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("x86-64-v3")) {
    return [](const Op& op, WaveContext& context)
               __attribute__((target("arch=x86-64-v3"), flatten)) { find_addresses(op, context); };
  }
#endif
  return find_addresses;
}

/// The component that a result selects: X to W are 4 to 7. A typed access takes them in order, as far as it has them.
unsigned selector_of(const BufferAccess& access, const BufferDescriptor& descriptor, unsigned component) {
  return access.typed ? 4 + component : descriptor.selector(component);
}

/// Which half of which register holds a 16-bit component.
u16* half_of(const WaveContext& context, const Slot& data, const BufferAccess& access, unsigned component,
             unsigned lane) {
  return reinterpret_cast<u16*>(context.word(data, component / 2, lane)) + (access.high_half ? 1 : component % 2);
}

/// The sources are the descriptor, the addresses and the lanes in range.
void load_formatted(const Op& op, WaveContext& context) {
  const BufferAccess access = access_of(op);
  const BufferDescriptor descriptor = descriptor_of(op, context, access.gfx9);
  const isa::BufferFormat format = format_of(access, descriptor).value_or(isa::BufferFormat{});
  const bool integer = format.number == isa::NumberFormat::Uint || format.number == isa::NumberFormat::Sint;
  const u32 one = decode_component(1, 8, integer ? isa::NumberFormat::Uint : isa::NumberFormat::Uscaled, access.half);
  WaveContext::for_lanes(context.lanes_of(op), [&](unsigned lane) {
    std::array<u32, 8> choices{0, one};
    if (bit(context.read(op.sources[2]), lane)) {
      __uint128_t bits = 0;
      context.load({Space::Global, context.read(op.sources[1], lane), lane},
                   {reinterpret_cast<u8*>(&bits), format.bytes()}, access.ordered);
      for (unsigned i = 0; i < 4 && format.widths[i] != 0; bits >>= format.widths[i++]) {
        choices[4 + i] = decode_component(static_cast<u32>(bits & low_bits(format.widths[i])), format.widths[i],
                                          format.number, access.half);
      }
    }
    for (unsigned i = 0; i < access.components; ++i) {
      const u32 value = choices[selector_of(access, descriptor, i)];
      access.half ? void(*half_of(context, op.result, access, i, lane) = static_cast<u16>(value))
                  : void(*context.word(op.result, i, lane) = value);
    }
  });
  context.finish_access(op.address);
}

/// The sources are the descriptor, the addresses and the data.
void store_formatted(const Op& op, WaveContext& context) {
  const BufferAccess access = access_of(op);
  const BufferDescriptor descriptor = descriptor_of(op, context, access.gfx9);
  const isa::BufferFormat format = format_of(access, descriptor).value_or(isa::BufferFormat{});
  WaveContext::for_lanes(context.lanes_of(op), [&](unsigned lane) {
    std::array<u32, 8> choices{};
    for (unsigned i = access.components; i-- > 0;) {
      choices[selector_of(access, descriptor, i)] =
          access.half ? *half_of(context, op.sources[2], access, i, lane) : *context.word(op.sources[2], i, lane);
    }
    __uint128_t bits = 0;
    for (unsigned i = 4; i-- > 0;) {
      if (format.widths[i] != 0)
        bits =
            (bits << format.widths[i]) | encode_component(choices[4 + i], format.widths[i], format.number, access.half);
    }
    context.store({Space::Global, context.read(op.sources[1], lane), lane},
                  {reinterpret_cast<const u8*>(&bits), format.bytes()}, access.ordered);
  });
}

/// The sources are the descriptor, the scalar offset, the data and the value to compare with.
/// Each word is checked on its own; an atomic is checked as a whole.
template <Op::Kind Kind>
void access_scalar_buffer(const Op& op, WaveContext& context) {
  const BufferDescriptor descriptor = descriptor_of(op, context, false);
  const u64 start = (context.read(op.sources[1]) + static_cast<u64>(op.immediate)) & ~u64{3};
  const unsigned size = Kind == Op::Kind::Atomic ? op.access.bytes : 4;
  for (unsigned done = 0; done < op.access.bytes; done += size) {
    Op part = op;
    part.kind = Kind;
    part.access.bytes = static_cast<u8>(size);
    part.immediate = 0;
    part.sources[0] = Slot::constant((descriptor.base() & ~u64{3}) + start + done, Type::U64);
    part.sources[1] = {};
    if (Kind == Op::Kind::LoadOnce) part.result = op.result.word(done / 4);
    if (Kind == Op::Kind::Store) part.sources[2] = op.sources[2].word(done / 4);
    start + done < descriptor.scalar_size() ? access_each_lane(part, 1, context) : context.write(part.result, 0);
  }
}

class BufferLowering {
 public:
  BufferLowering(Lowering& lowering, const Instruction& instruction)
      : lowering_(lowering),
        instruction_(instruction),
        row_(*instruction.opcode),
        descriptor_(lowering.source(instruction.memory.base)) {}

  void lower() {
    const isa::MemoryFields& fields = instruction_.memory;
    const Slot data = lowering_.source(fields.data[0]);
    const Slot result = fields.lds ? lowering_.vector_temporary(Type::U32) : lowering_.destination(instruction_.result);
    switch (row_.shape) {
      case Shape::Load: load(result); break;
      case Shape::Store: store(data); break;
      case Shape::Atomic: atomic(result); break;
      case Shape::StoreFromLds: {
        Op from_lds = lds_by_lane(lowering_, instruction_.immediate);
        emit_load(lowering_, row_, from_lds, result);
        return store(result);
      }
      default: formatted(result, data);
    }
    if (!fields.lds) return;
    Op to_lds = lds_by_lane(lowering_, instruction_.immediate);
    to_lds.access.bytes = 4;
    emit_store(lowering_, row_, to_lds, result);
  }

 private:
  [[nodiscard]] i64 immediate(unsigned extra_offset, unsigned bytes) const {
    const bool stores = row_.shape == Shape::StoreFormatted;
    return std::bit_cast<i64>(
        BufferAccess{.offset = static_cast<u16>(static_cast<unsigned>(instruction_.immediate) + extra_offset),
                     .bytes = static_cast<u8>(bytes),
                     .format = instruction_.memory.format,
                     .components = row_.variant,
                     .gfx9 = lowering_.rules().memory.descriptor == isa::DescriptorLayout::Vega,
                     .typed = instruction_.table == isa::Table::Mtbuf,
                     .half = row_.has(isa::kHalf | isa::kHighHalf),
                     .high_half = row_.has(isa::kHighHalf),
                     .ordered = stores ? lowering_.setup.orders_stores : communicates(instruction_),
                     .unused = 0});
  }

  /// A global access for the lanes that are in range.
  Op locate(unsigned extra_offset, unsigned bytes) {
    const isa::MemoryFields& fields = instruction_.memory;
    const Slot address = lowering_.source(fields.address);
    const Op find{
        .kind = Op::Kind::Call,
        .effect = Effect::Steers,
        .result = lowering_.vector_temporary(Type::U64),
        .flag = lowering_.scalar_temporary(Type::Bool),
        .sources = {descriptor_, lowering_.source(fields.scalar_offset), fields.idxen ? address.word(0) : Slot{},
                    fields.offen ? address.word(fields.idxen ? 1 : 0) : Slot{}},
        .mask = exec(),
        .immediate = immediate(extra_offset, bytes),
        .routine = fastest_find_addresses()};
    lowering_.add(find);
    Op op = access_op(Space::Global, find.result, {}, 0, find.flag);
    op.access.bytes = static_cast<u8>(bytes);
    op.access.ordered = communicates(instruction_);
    return op;
  }

  /// A wide access is checked, and may be swizzled, word by word.
  std::vector<Op> locate_words() {
    std::vector<Op> words;
    for (unsigned done = 0; done < row_.variant; done += 4)
      words.push_back(locate(done, std::min<unsigned>(row_.variant, 4)));
    return words;
  }

  void load(const Slot& result) {
    unsigned word = 0;
    for (const Op& op : locate_words()) {
      Slot to = result.word(word++);
      if (row_.has(isa::kHalf | isa::kHighHalf))
        to = to.as(Type::U16).in(row_.has(isa::kHighHalf) ? Slot::Part::High : Slot::Part::Low);
      lowering_.move(to, Slot::constant(0), exec());
      emit_load(lowering_, row_, op, to);
    }
  }

  void store(const Slot& data) {
    unsigned word = 0;
    for (const Op& op : locate_words()) emit_store(lowering_, row_, op, data.word(word++));
  }

  void atomic(const Slot& result) {
    const Op op = locate(0, row_.variant);
    emit_grouped_atomic(lowering_, instruction_, op);
    if (!result.present()) return;
    const Slot missed = lowering_.value(Operation::AndNot, {lowering_.mask_bits(exec()), lowering_.mask_bits(op.mask)});
    lowering_.move(result, Slot::constant(0), missed.as(Type::Bool));
  }

  void formatted(const Slot& result, const Slot& data) {
    const Op op = locate(0, 0);
    if (row_.shape == Shape::LoadFormatted) {
      return lowering_.call(load_formatted, data_slot(result, 4U * instruction_.result.dwords),
                            {descriptor_, op.sources[0], op.mask}, immediate(0, 0), exec());
    }
    lowering_.call(store_formatted, {}, {descriptor_, op.sources[0], data}, immediate(0, 0), op.mask);
  }

  Lowering& lowering_;
  const Instruction& instruction_;
  const Opcode& row_;
  Slot descriptor_;
};

}  // namespace

void lower_buffer(Lowering& lowering, const Instruction& instruction) { BufferLowering(lowering, instruction).lower(); }

void lower_scalar_memory(Lowering& lowering, const Instruction& instruction) {
  const Opcode& row = *instruction.opcode;
  const isa::MemoryFields& fields = instruction.memory;
  if (fields.data[0].is_null()) throw fault("has no register for its data");
  Slot offset = lowering.source(fields.scalar_offset);
  if (row.has(isa::kScratch) && offset.present())
    offset = lowering.value(Operation::ShiftLeft, {offset, Slot::constant(6)});
  Op op = access_op(Space::Global, lowering.source(fields.base), offset, instruction.immediate, {});
  op.access.bytes = row.variant;
  op.access.ordered = communicates(instruction);
  // The low bits of each part of the address are dropped, not those of the sum. A load drops the base's by itself.
  op.immediate &= ~i64{3};
  if (offset.kind == Slot::Kind::Scalar) op.sources[1] = lowering.value(Operation::And, {offset, Slot::constant(~3U)});
  if (row.shape != Shape::Load && !row.has(isa::kBuffer))
    op.sources[0] = lowering.value(Operation::And, {op.sources[0], Slot::constant(~u64{3}, Type::U64)});
  if (row.shape == Shape::Load) {
    op.kind = Op::Kind::LoadOnce;
    op.result = lowering.destination(instruction.result);
    lowering.add(op);
  } else if (row.shape == Shape::Store) {
    emit_store(lowering, row, op, lowering.source(fields.data[0]));
  } else {
    emit_grouped_atomic(lowering, instruction, op);
  }
  if (!row.has(isa::kBuffer)) return;

  Op& access = lowering.block().ops.back();
  access.routine = access_scalar_buffer<Op::Kind::Atomic>;
  if (row.shape == Shape::Load) access.routine = access_scalar_buffer<Op::Kind::LoadOnce>;
  if (row.shape == Shape::Store) access.routine = access_scalar_buffer<Op::Kind::Store>;
  access.kind = Op::Kind::Call;
}

}  // namespace lanewise::sim::amd
