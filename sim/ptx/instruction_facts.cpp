#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

using ptx::Section;

Unit unit_of(const ptx::Form& form) {
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, form.name) != names.end();
  };
  const StateSpace space = space_of(form);
  if (is({"mma"}) || (is({"wmma"}) && form.has("mma"))) return Unit::Matrix;
  if (is({"ldmatrix", "stmatrix", "shfl", "mbarrier"})) return Unit::Shared;
  if (is({"ld", "ldu", "st", "atom", "red", "wmma"})) {
    if (space == StateSpace::Parameter) return Unit::Vector;
    return space == StateSpace::Shared ? Unit::Shared : space == StateSpace::Constant ? Unit::Constant : Unit::Memory;
  }
  if (is({"cp"})) return form.has("global") ? Unit::Memory : Unit::Wait;
  if (is({"bar", "barrier"})) return form.has("warp") ? Unit::Other : Unit::Barrier;
  if (is({"bra", "brx", "call"})) return Unit::Branch;
  if (is({"membar", "fence"})) return Unit::Wait;
  if (form.section == Section::Control) return Unit::Other;
  if (form.section != Section::Bits && !is({"mov", "selp"}) &&
      std::ranges::any_of(form.types, [](const DataType* type) { return type->type == Type::F64; }))
    return Unit::Double;
  return form.section == Section::Floats && is({"rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh", "div"})
             ? Unit::Transcendental
             : Unit::Vector;
}

std::string name_of(const ptx::Function& function, u32 index) {
  const std::vector<std::string_view>& names = function.register_names;
  const auto same = [&](u32 other) { return other < names.size() && names[other].data() == names[index].data(); };
  u32 element = 0;
  while (same(index - element - 1)) ++element;
  return element == 0 && !same(index + 1) ? std::string(names[index]) : fmt::format("{}[{}]", names[index], element);
}

}  // namespace

InstructionFacts facts_of(const LoweringSetup& setup, u64 address) {
  Lowering lowering(setup, address);
  const ptx::Instruction& instruction = lowering.instruction();
  const ptx::Form& form = lowering.form();
  InstructionFacts facts{.opcode = std::string(form.spelling),
                         .unit = unit_of(form),
                         .position = instruction.line,
                         .hides_accesses = space_of(form) == StateSpace::Parameter || form.section == Section::Control};
  std::vector<Operand> operands;
  for_each_register(instruction, [&](const Operand& operand) {
    operands.push_back(
        {.kind = operand.kind, .is_result = operand.is_result && !operand.is_address, .index = operand.index});
  });
  for (const Operand& operand : operands) {
    lowering.begin_instruction(address);
    const Type type = lowering.register_type(operand).type;
    if (bits_of(type) > 64) continue;
    const Slot slot = lowering.source(operand, type);
    // A register that stands for a special one may be computed each time that it is used.
    if (slot.kind != Slot::Kind::LaneTable && !lowering.is_temporary(slot))
      facts.registers.push_back({name_of(*lowering.function->function, operand.index), slot, operand.is_result});
  }
  return facts;
}

}  // namespace lanewise::sim::nv
