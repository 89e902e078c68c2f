// Calls. Each thread has a stack in its scratch memory, growing upwards. A caller copies the arguments to the top of
// it, where the callee's frame then starts, and finds the results there afterwards.
#include "sim/machine/wave.hpp"
#include "sim/ptx/lowering.hpp"
#include "sim/ptx/system_calls.hpp"

namespace lanewise::sim::nv {
namespace {

using Kind = Operand::Kind;

Slot stack_pointer() { return Slot::vector(kStackPointer, Type::U32); }

Op local(const Lowering& lowering, const Slot& base, u64 offset) {
  return {.access = {.space = memory::Space::Private, .strict = true},
          .sources = {base},
          .mask = lowering.active(),
          .immediate = static_cast<i64>(offset)};
}

void move_stack(Lowering& lowering, const Slot& from, u64 bytes) {
  lowering.assign(stack_pointer(), Operation::Add, {from, word(bytes)}, {}, lowering.active());
}

void copy(Lowering& lowering, Op from, Op to, u64 bytes) {
  for (u64 left = round_up(bytes, 4); left != 0;) {
    const Lowering::Scope scope(lowering);
    const auto step = static_cast<unsigned>(std::bit_floor(std::min<u64>(left, 16)));
    store(lowering, to, step, load(lowering, from, step));
    from.immediate += step;
    to.immediate += step;
    left -= step;
  }
}

Slot lane_bits(Lowering& lowering, const Slot& mask) { return lowering.choose(mask, word(1), word(0)); }

Slot lane_mask(Lowering& lowering, const Slot& bits) { return lowering.test(bits, kGreater, word(0)); }

/// Copies registers, constants and .param variables to their places from `base` + `offset` on.
void put(Lowering& lowering, std::span<const Operand> values, const Slot& base, u64 offset) {
  for (const Operand& value : values) {
    const Lowering::Scope scope(lowering);
    const Op place = local(lowering, base, offset);
    if (value.is(Kind::Variable)) {
      copy(lowering, access_to(lowering, value, StateSpace::Parameter), place, lowering.variable(value).size);
    } else if (const DataType& type = value.is(Kind::Register) ? lowering.register_type(value) : ptx::type_named("b64");
               type.is_predicate()) {
      store(lowering, place, 4, lane_bits(lowering, lowering.source(value, Type::Bool)));
    } else {
      store(lowering, place, std::max(type.bytes(), 4U), pack(lowering, {&value, 1}, type));
    }
    offset += argument_bytes(lowering.setup.module.code, value);
  }
}

/// The reverse. A function's own .param variables are already where they belong.
void get(Lowering& lowering, std::span<const Operand> values, const Slot& base, u64 offset, bool with_variables) {
  for (const Operand& value : values) {
    const Lowering::Scope scope(lowering);
    const Op place = local(lowering, base, offset);
    if (value.is(Kind::Variable) && with_variables)
      copy(lowering, place, access_to(lowering, value, StateSpace::Parameter), lowering.variable(value).size);
    if (value.is(Kind::Register)) {
      const DataType& type = lowering.register_type(value);
      const Slot loaded = load(lowering, place, std::max(type.bytes(), 4U));
      lowering.set(value, type.is_predicate() ? lane_mask(lowering, loaded) : loaded);
    }
    offset += argument_bytes(lowering.setup.module.code, value);
  }
}

u64 bytes_of(const Lowering& lowering, std::span<const Operand> values) {
  u64 bytes = 0;
  for (const Operand& value : values) bytes += argument_bytes(lowering.setup.module.code, value);
  return bytes;
}

Slot own_mask(const Lowering& lowering, unsigned number) {
  return Slot::scalar(lowering.placed->base.scalars + number, Type::Bool);
}

/// A callee that can call back has the caller's registers, so those wait on the stack. Its own scalars are predicates.
void save_registers(Lowering& lowering) {
  const RegisterCounts& own = lowering.function->own;
  for (unsigned index = 0; index < own.vectors + own.scalars; ++index) {
    const Lowering::Scope scope(lowering);
    const Slot value =
        index < own.vectors ? lowering.own_vector(index) : lane_bits(lowering, own_mask(lowering, index - own.vectors));
    store(lowering, local(lowering, stack_pointer(), u64{4} * index), 4, value);
  }
}

void restore_registers(Lowering& lowering) {
  const RegisterCounts& own = lowering.function->own;
  for (unsigned index = 0; index < own.vectors + own.scalars; ++index) {
    const Lowering::Scope scope(lowering);
    const Op place = local(lowering, stack_pointer(), u64{4} * index);
    if (index < own.vectors) {
      load(lowering, place, 4, lowering.own_vector(index));
    } else {
      lowering.merge(own_mask(lowering, index - own.vectors), lane_mask(lowering, load(lowering, place, 4)));
    }
  }
}

Error not_defined(std::string_view name) {
  if (name.starts_with("__nv_"))
    return unsupported("calls {}, which is in libdevice; link libdevice.10.bc into the code before making PTX of it",
                       name);
  return unsupported("calls {}, which the module does not define and which is not modelled", name);
}

void find_callees(const Op& op, WaveContext& context) {
  const LoweringSetup& setup = setup_of(context);
  const std::deque<ptx::Function>& functions = setup.module.code.functions;
  WaveContext::for_lanes(context.lanes_of(op), [&](unsigned lane) {
    const u64 pointer = context.read(op.sources[0], lane);
    const u64 index = (pointer - setup.module.function_base) / memory::kFunctionSpacing;
    if (index >= functions.size() && context.memory.global->is_function_address(pointer))
      throw unsupported("calls {:#x}, a function of another module; calls between modules are not modelled", pointer);
    if (pointer % memory::kFunctionSpacing != 0 || index >= functions.size() || functions[index].is_kernel ||
        !functions[index].address_taken)
      throw fault("calls {:#x}, which is no .func", pointer);
    const PlacedFunction* const callee = setup.plan.callee(setup.module.code.definition_of(static_cast<u32>(index)));
    if (callee == nullptr) throw not_defined(functions[index].name);
    context.write(op.result, callee->address_of(0, kEntered), lane);
  });
}

void check_sizes(const Lowering& lowering, std::span<const Operand> given, const std::vector<Operand>& declared) {
  for (size_t index = 0; index < given.size(); ++index) {
    const u64 has = bytes_of(lowering, given.subspan(index, 1));
    const u64 room = bytes_of(lowering, {&declared[index], 1});
    if (has > room || (has < room && index + 1 < given.size()))
      throw fault("passes a value whose size is not the one that the callee declares");
  }
}

}  // namespace

void lower_call(Lowering& lowering) {
  const FunctionPlan& caller = *lowering.function;
  const std::span<const Operand> results = lowering.operands(ptx::kCallResults);
  const std::span<const Operand> arguments = lowering.operands(ptx::kCallArguments);
  const Operand& target = lowering.operands(ptx::kCallee)[0];
  const bool direct = target.is(Kind::Function);
  const PlacedFunction* const callee =
      direct ? lowering.setup.plan.callee(lowering.setup.module.code.definition_of(target.index)) : nullptr;
  const bool may_recurse =
      direct ? callee != nullptr && callee->component == lowering.placed->component : !caller.function->is_kernel;
  const u64 saved =
      may_recurse ? round_up(u64{4} * (caller.own.vectors + caller.own.scalars), lowering.setup.plan.frame_alignment)
                  : 0;
  if (lowering.phase == kResumed) {
    if (may_recurse) {
      move_stack(lowering, stack_pointer(), -saved);
      restore_registers(lowering);
    }
    return get(lowering, results, stack_pointer(), saved, true);
  }
  if (may_recurse) {
    save_registers(lowering);
    move_stack(lowering, stack_pointer(), saved);
  }
  put(lowering, arguments, stack_pointer(), bytes_of(lowering, results));
  if (direct && callee == nullptr) {
    const std::string_view name = lowering.setup.module.code.functions[target.index].name;
    const Routine routine = system_call(name);
    if (routine == nullptr) throw not_defined(name);
    lowering.call(routine, {}, {stack_pointer()}, static_cast<i64>(bytes_of(lowering, results)), lowering.active());
    return get(lowering, results, stack_pointer(), 0, true);
  }
  lowering.move(Slot::vector(kStaged, Type::U32), word(lowering.at(kResumed).address), lowering.active());
  if (direct) {
    check_sizes(lowering, results, callee->code().results);
    check_sizes(lowering, arguments, callee->code().parameters);
    return lowering.jump({callee->address_of(0, kEntered)});
  }
  const Slot entries = lowering.vector_temporary(Type::U32);
  lowering.call(find_callees, entries, {lowering.source(target, Type::U64)}, 0, lowering.active());
  lowering.mark(Effect::Steers);
  lowering.end(Exit::Kind::Scatter, {}, entries);
}

void enter_function(Lowering& lowering) {
  const ptx::Function& function = *lowering.function->function;
  lowering.move(lowering.own_vector(kLinkRegister), Slot::vector(kStaged, Type::U32), lowering.active());
  lowering.move(lowering.frame(), stack_pointer(), lowering.active());
  move_stack(lowering, lowering.frame(), lowering.placed->frame_bytes);
  get(lowering, function.parameters, lowering.frame(), bytes_of(lowering, function.results), false);
}

void leave_function(Lowering& lowering) {
  u64 offset = 0;
  for (const Operand& result : lowering.function->function->results) {
    if (result.is(Kind::Register)) put(lowering, {&result, 1}, lowering.frame(), offset);
    offset += bytes_of(lowering, {&result, 1});
  }
  lowering.move(stack_pointer(), lowering.frame(), lowering.active());
  lowering.end(Exit::Kind::Scatter, {}, lowering.own_vector(kLinkRegister));
}

}  // namespace lanewise::sim::nv
