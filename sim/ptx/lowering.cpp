#include "sim/ptx/lowering.hpp"

#include "sim/machine/clock.hpp"
#include "sim/machine/wave.hpp"

namespace lanewise::sim::nv {
namespace {

using Kind = Operand::Kind;

// Keeps a time slice from overrunning, and a block's lane tables few.
constexpr u32 kLongestBlock = 512;

Type words_type(unsigned dwords) { return dwords == 1 ? Type::U32 : Type::U64; }

LaneTable lane_masks(ptx::Special which) {
  using enum ptx::Special;
  LaneTable masks{};
  for (unsigned lane = 0; lane < kRowLanes; ++lane) {
    const u32 own = 1U << lane;
    const u32 below = own - 1;
    const u32 others = which == LanesBelow || which == LanesAtMost ? below : ~(below | own);
    masks[lane] = (which == LanesEqual ? 0 : others) | (which == LanesBelow || which == LanesAbove ? 0 : own);
  }
  return masks;
}

}  // namespace

Lowering::Lowering(const LoweringSetup& its_setup, u64 address)
    : BlockBuilder(its_setup.plan.layout), setup(its_setup), phase(static_cast<Phase>(address % kPhases)) {
  const KernelPlan::Place place = setup.plan.place_of(address);
  placed = place.function;
  function = placed->plan;
  index = place.index;
}

Slot Lowering::home(const Operand& operand) const {
  const Home& found = function->homes[operand.index];
  Slot slot = found.slot;
  const RegisterCounts base = found.passing ? RegisterCounts{kFixedScalars, kFixedVectors} : placed->base;
  slot.index += slot.kind == Slot::Kind::Scalar ? base.scalars : base.vectors;
  return slot;
}

Slot Lowering::special(const Operand& operand) {
  using enum ptx::Special;
  const auto axis = static_cast<unsigned>(operand.value);
  const auto which = static_cast<ptx::Special>(operand.index);
  if (axis == 3) return word(0);
  switch (which) {
    case ThreadId: return Slot::vector(kThreadId + axis, Type::U32);
    case BlockSize: return Slot::scalar(kBlockSize + axis, Type::U32);
    case BlockId: return Slot::scalar(kBlockId + axis, Type::U32);
    case GridSize: return Slot::scalar(kGridSize + axis, Type::U32);
    case LaneId: return lane_numbers();
    case WarpId: return Slot::scalar(kWarpId, Type::U32);
    case WarpCount: return word(64);
    case ProcessorCount:
    case GridId: return word(1);
    case ProcessorId:
    case Environment: return word(0);
    case DynamicShared: return Slot::scalar(kDynamicShared, Type::U32);
    case TotalShared: return Slot::scalar(kTotalShared, Type::U32);
    case Clock: return read_clock(*this);
    case ClockHigh: return read_clock(*this).word(1);
    case NotModelled: throw unsupported("reads a special register that is not modelled");
    case LanesEqual:
    case LanesBelow:
    case LanesAtMost:
    case LanesAbove:
    case LanesAtLeast: break;
  }
  return lane_table(lane_masks(which));
}

Slot Lowering::address_of(const Operand& operand) {
  const StateSpace space = variable(operand).space;
  if (space == StateSpace::Opaque) throw unsupported("uses a texture, sampler or surface, which is not modelled");
  if (space == StateSpace::Global || space == StateSpace::Constant)
    return Slot::constant(setup.module.addresses[operand.index], Type::U64);
  if (space == StateSpace::Shared) return Slot::constant(setup.plan.shared_offsets.at(operand.index), Type::U64);
  const u64 offset = setup.module.outline.offsets[operand.index];
  if (function->function->is_kernel) return Slot::constant(offset, Type::U64);
  return offset == 0 ? frame() : apply(Operation::Add, {frame(), word(offset)});
}

Slot Lowering::source(const Operand& operand, Type as) {
  Slot slot;
  switch (operand.kind) {
    case Kind::Register: {
      const Operand* const alias = function->homes[operand.index].alias;
      slot = alias != nullptr ? source(*alias, as) : home(operand).as(as);
      if (operand.value != 0)
        return apply(Operation::Add, {slot.as(bits_type(as)), Slot::constant(operand.value, bits_type(as))}).as(as);
      return operand.negated ? combine(Operation::Not, slot) : slot;
    }
    case Kind::Constant:
      return as == Type::Bool && operand.value != 0 ? all_lanes() : Slot::constant(operand.value, as);
    case Kind::Function: return Slot::constant(setup.module.function_address(operand.index), as);
    case Kind::Variable:
      slot = address_of(operand);
      if (slot.is_constant()) return Slot::constant((slot.value + operand.value) & low_bits(bits_of(as)), as);
      if (operand.value != 0) slot = apply(Operation::Add, {slot, word(operand.value)});
      break;
    default: slot = special(operand);
  }
  const bool widens = !slot.is_constant() && bits_of(slot.type) < bits_of(as);
  return (widens ? compute(Type::U64, Operation::Convert, {slot}) : slot).as(as);
}

Slot Lowering::temporary(Type its_type, unsigned dwords) {
  if (its_type == Type::Bool) return scalar_temporary(Type::Bool);
  return facts().uniform ? scalar_temporary(dwords > 2    ? Type::B128
                                            : dwords == 2 ? Type::U64
                                                          : its_type)
                               .as(its_type)
                         : vector_temporary(its_type, dwords);
}

Slot Lowering::compute(Type result, Operation operation, Sources sources, alu::Control control) {
  const Slot slot = temporary(result);
  add({.kind = facts().uniform && result != Type::Bool ? Op::Kind::ComputeOnce : Op::Kind::Compute,
       .operation = operation,
       .control = control,
       .result = slot,
       .sources = source_array(sources)});
  return slot;
}

Slot Lowering::combine(Operation operation, const Slot& a, const Slot& b) {
  const Slot result = scalar_temporary(Type::U32);
  assign(result, operation, {a.as(Type::U32), b.present() ? b.as(Type::U32) : b});
  return result.as(Type::Bool);
}

Slot Lowering::choose(const Slot& mask, const Slot& if_set, const Slot& if_clear) {
  const Type bits = bits_type(if_set.type);
  return apply(Operation::Select, {if_clear.as(bits), if_set.as(bits), mask}).as(if_set.type);
}

Slot Lowering::extend(const Slot& value, const DataType& from, unsigned bits) {
  const Type narrow = from.is_signed() ? Type::I32 : Type::U32;
  const Type wide = from.is_signed() ? Type::I64 : Type::U64;
  if (from.bits == 64) return value.as(bits == 64 ? wide : narrow);
  Slot extended = value.as(narrow);
  if (from.bits == 16)
    extended = compute(narrow, Operation::Convert, {value.as(from.is_signed() ? Type::I16 : Type::U16)});
  if (from.bits < 16) extended = apply(Operation::BitExtract, {extended, word(0), word(from.bits)});
  return bits == 64 ? compute(wide, Operation::Convert, {extended}) : extended;
}

/// If the last Op has only just put `value` into a temporary, it can as well write the register.
bool Lowering::redirect_last_op(const Slot& value, const Slot& result, const Slot& mask) {
  if (block().ops.size() <= kept_ops_ || value.kind != result.kind || value.part != Slot::Part::Whole ||
      !is_temporary(value))
    return false;
  Op& last = block().ops.back();
  const bool masks_itself = last.kind == Op::Kind::Compute || last.kind == Op::Kind::Gather;
  const bool is_access = last.kind == Op::Kind::Load || last.kind == Op::Kind::Atomic;
  if (last.result.kind != value.kind || last.result.index != value.index ||
      dwords_of(last.result.type) != dwords_of(result.type) ||
      (masks_itself && (last.mask.present() || last.flag.present())) ||
      (is_access && !overlaps(last.mask, running())) || last.kind == Op::Kind::Matrix || last.kind == Op::Kind::Call) {
    return false;
  }
  last.result.index = result.index;
  if (masks_itself) last.mask = mask;
  return true;
}

void Lowering::merge(const Slot& mask, const Slot& value) {
  assign(mask.as(Type::U32), Operation::BitInsert, {running().as(Type::U32), value.as(Type::U32), mask.as(Type::U32)});
}

void Lowering::set(const Operand& result, const Slot& value, unsigned first_word) {
  if (result.is(Kind::Absent) || function->homes[result.index].alias != nullptr) return;
  const Slot whole = home(result);
  const bool spares_others = guarded() || (facts().divergent && !function->homes[result.index].passing);
  if (whole.type == Type::Bool) {
    if (spares_others) return merge(whole, value);
    if (!redirect_last_op(value, whole, {})) move(whole.as(Type::U32), value);
    return;
  }
  const unsigned dwords = std::min(dwords_of(value.type), dwords_of(whole.type) - first_word);
  const Slot mask = spares_others && whole.varies_by_lane() ? running() : Slot{};
  if (dwords > 2) {
    for (const unsigned half : {0U, 2U}) move(whole.word(half, Type::U64), value.word(half, Type::U64), mask);
    return;
  }
  const Slot target = whole.word(first_word, bits_of(value.type) == 16 ? Type::U16 : words_type(dwords));
  if (!redirect_last_op(value, target, mask)) move(target, value, mask);
}

void Lowering::set_extended(const Operand& result, const Slot& value, const DataType& its_type) {
  const unsigned bits = result.is(Kind::Absent) ? 0 : register_type(result).bits;
  if (bits <= its_type.bits) return set(result, value);
  if (bits > 64) throw unsupported("extends a value to a register of 128 bits, which is not modelled");
  set(result, extend(value, its_type, bits));
}

void Lowering::end(Exit::Kind kind, Location next, const Slot& operand, Location taken) {
  Exit& exit = block().exit;
  exit.kind = kind;
  exit.operand = operand;
  exit.next = next;
  exit.taken = taken;
  ended_ = true;
}

bool Lowering::converge(const Slot& members, u64 key, const std::function<void()>& stage) {
  if (!facts().divergent || phase == kResumed) return true;
  if (stage) stage();
  move(setup.plan.layout.released_lanes.as(Type::U32), active());
  end(Exit::Kind::Converge, at(kResumed), members);
  block().exit.key = key;
  return false;
}

void Lowering::lower_instruction() {
  if (!form().modelled()) throw form().not_modelled();
  if (is_uncertain(form().grade)) block().inexact.push_back({std::string(form().spelling), form().grade});
  std::ranges::lower_bound(kRowLowerings, form().lowering, {}, &RowLowering::name)->function(*this);
}

void Lowering::lower_step() {
  guard_ = {};
  keep_last_op();
  if (phase == kEntered) return enter_function(*this);
  const Operand& guard = instruction().guard;
  if (phase == kStart && guard.is(Kind::Register)) {
    const Slot predicate = source({.kind = Kind::Register, .index = guard.index}, Type::Bool);
    if (flow_of(instruction()) != FlowKind::Plain) {
      const Location passed = form().is("bra") ? start_of(operands(0)[0].index) : at(kGuardPassed);
      const Location failed = start_of(index + 1);
      return end(Exit::Kind::Split, guard.negated ? passed : failed, predicate, guard.negated ? failed : passed);
    }
    guard_ = combine(guard.negated ? Operation::AndNot : Operation::And, active(), predicate);
  }
  lower_instruction();
  // Other paths that were released with this one read its staged values next.
  if (!ended_ && ((phase == kResumed && facts().divergent) || function->instructions[index + 1].starts_block))
    jump(start_of(index + 1));
}

Block Lowering::lower() {
  while (!ended_) {
    begin_instruction(at(kStart).address, phase == kStart);
    try {
      lower_step();
    } catch (const Error& error) {
      abandon_instruction();
      end(Exit::Kind::Stop);
      block().exit.error = error;
    }
    if (std::exchange(phase, kStart) != kEntered) ++index;
    if (!ended_ && block().instructions == kLongestBlock) end(Exit::Kind::Jump, start_of(index));
  }
  return std::move(block());
}

}  // namespace lanewise::sim::nv
