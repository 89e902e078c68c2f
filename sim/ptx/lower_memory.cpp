// Moves, address conversions, loads, stores, copies and the stack.
#include "sim/machine/wave.hpp"
#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

using enum Operation;
using Kind = Operand::Kind;

/// Where a state space starts among generic addresses, and how far it reaches.
struct Window {
  Slot start;
  u64 size = 0;
};

Window window_of(const Lowering& lowering, StateSpace space) {
  const auto aperture = [](u64 upper_word) {
    return Window{Slot::constant(upper_word << 32, Type::U64), u64{1} << 32};
  };
  const LoadedModule& module = lowering.setup.module;
  switch (space) {
    case StateSpace::Shared: return aperture(memory::kSharedAperture);
    case StateSpace::Local: return aperture(memory::kPrivateAperture);
    case StateSpace::Constant: return {Slot::constant(module.constant_base, Type::U64), module.constant_bytes};
    case StateSpace::Parameter: return {parameters_address(), lowering.setup.plan.parameter_bytes};
    default: throw std::logic_error("this state space has no window");
  }
}

/// The first register of a vector whose elements lie side by side; absent if they do not.
Slot adjacent_registers(const Lowering& lowering, std::span<const Operand> elements, const DataType& type) {
  if (elements.size() == 1 || type.bits < 32 || !elements[0].is(Kind::Register)) return {};
  const Slot first = lowering.home(elements[0]);
  for (size_t index = 0; index < elements.size(); ++index) {
    if (!elements[index].is(Kind::Register) || lowering.register_type(elements[index]).bits != type.bits) return {};
    const Slot home = lowering.home(elements[index]);
    if (home.kind != first.kind || home.index != first.index + (index * type.bits / 32)) return {};
  }
  return first;
}

void load_elements(Lowering& lowering, Op op, std::span<const Operand> results) {
  const DataType& type = lowering.type();
  const auto bytes = static_cast<unsigned>(type.bytes() * results.size());
  if (const Slot together = adjacent_registers(lowering, results, type); together.present()) {
    load(lowering, op, bytes, together);
  } else if (results.size() > 1 || bytes >= 4) {
    unpack(lowering, results, type, load(lowering, op, bytes));
  } else {
    op.access.sign_extends = type.is_signed();
    lowering.set_extended(results[0], load(lowering, op, bytes), ptx::type_named(type.is_signed() ? "s32" : "u32"));
  }
}

void store_elements(Lowering& lowering, Op op, std::span<const Operand> data) {
  store(lowering, op, static_cast<unsigned>(lowering.type().bytes() * data.size()),
        pack(lowering, data, lowering.type()));
}

/// An Op moves at most 128 bits. So 256 go in halves, or one element at a time if some are skipped.
void access_elements(Lowering& lowering, Op op, std::span<const Operand> elements,
                     void (*access)(Lowering&, Op, std::span<const Operand>)) {
  if (!lowering.form().moves_256_bits()) return access(lowering, op, elements);
  const auto is_skipped = [](const Operand& element) { return element.is(Kind::Absent); };
  const size_t step = std::ranges::any_of(elements, is_skipped) ? 1 : elements.size() / 2;
  // A copy, since a result may be the address's own register.
  op.sources[0] = lowering.value(Move, {op.sources[0]});
  require_alignment(lowering, op, 32);
  for (size_t first = 0; first < elements.size(); first += step) {
    const Lowering::Scope scope(lowering);
    if (!is_skipped(elements[first])) access(lowering, op, elements.subspan(first, step));
    op.immediate += static_cast<i64>(step * lowering.type().bytes());
  }
}

/// For the lanes that copy only some bytes: sources[2] of them.
void load_part(const Op& op, WaveContext& context) {
  WaveContext::for_lanes(context.lanes_of(op), [&](unsigned lane) {
    const u64 bytes = context.read(op.sources[2], lane);
    if (bytes > op.access.bytes) throw fault("copies {} bytes of {}, which is undefined", bytes, op.access.bytes);
    const memory::Place place = context.place_of(op, lane);
    context.memory.check_strictly(place, op.access.bytes, false);
    std::array<u32, 4> words{};
    context.load(place, {reinterpret_cast<u8*>(words.data()), bytes}, false);
    for (unsigned index = 0; index < op.access.bytes / 4U; ++index)
      *context.word(op.result, index, lane) = words[index];
  });
}

Slot stack_top() { return Slot::vector(kStackPointer, Type::U32); }

Slot aligned(Lowering& lowering, const Slot& address, u64 alignment) {
  return lowering.apply(And, {lowering.apply(Add, {address, word(alignment - 1)}), word(~(alignment - 1))});
}

}  // namespace

void lower_mov(Lowering& lowering) {
  const std::span<const Operand> results = lowering.operands(0);
  const std::span<const Operand> sources = lowering.operands(1);
  const DataType& type = lowering.type();
  pass_factors_on(lowering);
  if (results.size() == 1 && sources.size() == 1) return lowering.finish(indexed(lowering, lowering.in(1), sources[0]));
  if (results.size() == sources.size()) {
    // The results may be the sources in another order.
    std::vector<Slot> copies;
    for (const Operand& source : sources) {
      const Slot value = lowering.source(source, bits_type(type.type));
      copies.push_back(type.is_predicate() ? lowering.combine(Move, value) : lowering.apply(Move, {value}));
    }
    for (size_t index = 0; index < results.size(); ++index) lowering.set(results[index], copies[index]);
    return;
  }
  const DataType& element = ptx::type_named(fmt::format("b{}", type.bits / std::max(results.size(), sources.size())));
  if (sources.size() == 1) return unpack(lowering, results, element, lowering.in(1));
  const size_t per_word = std::min<size_t>(std::max(32 / element.bits, 1U), sources.size());
  for (unsigned index = 0; index < sources.size(); index += per_word) {
    const Lowering::Scope scope(lowering);
    Slot value = lowering.source(sources[index], element.bits == 64 ? Type::U64 : Type::U32);
    for (unsigned next = 1; next < per_word; ++next) {
      const Slot part = lowering.source(sources[index + next], Type::U32);
      value = element.bits == 16 ? lowering.apply(PackHalves, {value, part})
                                 : lowering.apply(FieldInsert, {part, value, word(8UL * next), word(8)});
    }
    lowering.set(results[0], value, index * element.bits / 32);
  }
}

void lower_cvta(Lowering& lowering) {
  const StateSpace space = space_of(lowering.form());
  if (space == StateSpace::Global) return lowering.finish(lowering.in(1));
  lowering.finish(lowering.apply(lowering.has("to") ? Sub : Add, {lowering.in(1), window_of(lowering, space).start}));
}

void lower_isspacep(Lowering& lowering) {
  const Slot address = lowering.in(1);
  const auto within = [&](StateSpace space) {
    const auto [start, size] = window_of(lowering, space);
    return lowering.test(lowering.apply(Sub, {address, start}), kLess, word(size));
  };
  const StateSpace space = space_of(lowering.form());
  if (space != StateSpace::Global) return lowering.finish(within(space));
  const Slot elsewhere = lowering.combine(Or, within(StateSpace::Shared), within(StateSpace::Local));
  lowering.finish(lowering.combine(Nor, elsewhere, within(StateSpace::Constant)));
}

void lower_ld(Lowering& lowering) {
  Op op = access_to(lowering, lowering.operands(1)[0], space_of(lowering.form()));
  op.access.ordered = op.access.is_volatile = is_volatile(lowering.form());
  access_elements(lowering, op, lowering.operands(0), load_elements);
}

void lower_st(Lowering& lowering) {
  Op op = access_to(lowering, lowering.operands(0)[0], space_of(lowering.form()));
  op.access.is_volatile = is_volatile(lowering.form());
  access_elements(lowering, op, lowering.operands(1), store_elements);
}

void lower_async_copy(Lowering& lowering) {
  const auto bytes = static_cast<unsigned>(lowering.in(2).value);
  Op from = access_to(lowering, lowering.operands(1)[0], StateSpace::Global);
  const Slot data = lowering.vector_temporary(Type::B128);
  const bool has_limit = !lowering.operands(lowering.has("L2::cache_hint") ? 4 : 3).empty();
  const Operand limit = has_limit ? lowering.operands(3)[0] : Operand{.kind = Kind::Constant, .value = bytes};
  const bool ignores = limit.is(Kind::Register) && lowering.register_type(limit).is_predicate();
  const Slot size = lowering.source(limit, ignores ? Type::Bool : Type::U32);
  if (ignores || !size.is_constant() || size.value != bytes) {
    for (unsigned index = 0; index < bytes / 4; ++index) lowering.move(data.word(index), word(0));
    from.mask = lowering.combine(AndNot, lowering.running(),
                                 ignores ? size : lowering.test(size, kLess | kGreater, word(bytes)));
    if (!ignores) {
      Op part = from;
      part.kind = Op::Kind::Call;
      part.routine = load_part;
      part.access.bytes = static_cast<u8>(bytes);
      part.result = data;
      part.sources[2] = size;
      part.mask = lowering.combine(And, lowering.combine(Xor, from.mask, lowering.running()),
                                   lowering.test(size, kGreater, word(0)));
      lowering.add(part);
    }
  }
  load(lowering, from, bytes, data);
  Op to = access_to(lowering, lowering.operands(0)[0], StateSpace::Shared);
  to.access.asynchronous = true;
  store(lowering, to, bytes, data);
}

/// A copy is done at once, so only the checks see its groups and waits.
void lower_copy_groups(Lowering& lowering) {
  if (!lowering.has("wait_group")) lowering.event(Effect::CommitCopies, lowering.running());
  if (lowering.has("commit_group")) return;
  const i64 left = lowering.has("wait_all") ? 0 : static_cast<i64>(lowering.in(0).value);
  lowering.event(Effect::AwaitCopies, lowering.running(), {}, left);
}

void lower_alloca(Lowering& lowering) {
  const u64 alignment = lowering.operands(2).empty() ? 1 : std::max<u64>(lowering.in(2).value, 1);
  const Slot start = aligned(lowering, stack_top(), alignment);
  const Slot end = lowering.apply(Add, {start, lowering.in(1).as(Type::U32)});
  lowering.move(stack_top(), aligned(lowering, end, lowering.setup.plan.frame_alignment), lowering.running());
  lowering.set_extended(lowering.operands(0)[0], start, ptx::type_named("u32"));
}

void lower_stacksave(Lowering& lowering) {
  lowering.set_extended(lowering.operands(0)[0], stack_top(), ptx::type_named("u32"));
}

void lower_stackrestore(Lowering& lowering) { lowering.move(stack_top(), lowering.in(0), lowering.running()); }

/// A policy is opaque, and only a cache would read it.
void lower_createpolicy(Lowering& lowering) { lowering.finish(Slot::constant(0, Type::U64)); }

}  // namespace lanewise::sim::nv
