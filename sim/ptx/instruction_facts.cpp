#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

Unit unit_of(const ptx::Form& form) {
  const RoleTraits traits = traits_of(form.role);
  const auto is_double = [](const DataType* type) { return type->type == Type::F64; };
  if (traits.has_double_unit && std::ranges::any_of(form.types, is_double)) return Unit::Double;
  if (traits.unit) return *traits.unit;
  const StateSpace space = space_of(form);
  if (space == StateSpace::Parameter) return Unit::Vector;
  if (space == StateSpace::Shared) return Unit::Shared;
  return space == StateSpace::Constant ? Unit::Constant : Unit::Memory;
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
  InstructionFacts facts{
      .opcode = std::string(form.spelling),
      .unit = unit_of(form),
      .position = instruction.line,
      .hides_accesses = space_of(form) == StateSpace::Parameter || traits_of(form.role).hides_accesses};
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
