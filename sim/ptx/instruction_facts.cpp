#include <boost/algorithm/string.hpp>

#include "sim/ptx/lowering.hpp"

namespace lanewise::sim::nv {
namespace {

using ptx::Section;

Unit unit_of(const ptx::Form& form) {
  const auto is = [&](std::initializer_list<std::string_view> names) { return std::ranges::find(names, form.name) != names.end(); };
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
  if (form.section != Section::Bits && !is({"mov", "selp"}) && std::ranges::any_of(form.types, [](const DataType* type) { return type->type == Type::F64; })) return Unit::Double;
  return form.section == Section::Floats && is({"rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh", "div"}) ? Unit::Transcendental : Unit::Vector;
}

/// The words of an instruction that start with % and are no special register, if there is one for each register.
std::vector<std::string> register_names(const ptx::Instruction& instruction, size_t count) {
  std::vector<std::string> words;
  boost::split(words, instruction.text, boost::is_any_of(" \t\r\n,;[]{}()+-!|@"));
  std::erase_if(words, [](const std::string& word) { return !word.starts_with('%'); });
  if (std::ranges::any_of(instruction.operands, [](const Operand& operand) { return operand.is(Operand::Kind::Special); })) words.resize(std::min(words.size(), count));
  return words.size() == count ? words : std::vector<std::string>(count);
}

}  // namespace

InstructionFacts facts_of(const LoweringSetup& setup, u64 address) {
  Lowering lowering(setup);
  std::tie(lowering.function, lowering.index) = std::pair{setup.plan.code[address / kPhases].function, setup.plan.code[address / kPhases].instruction};
  const ptx::Instruction& instruction = lowering.instruction();
  const ptx::Form& form = lowering.form();
  InstructionFacts facts{.opcode = std::string(form.spelling), .unit = unit_of(form), .position = instruction.line,
                         .hides_accesses = space_of(form) == StateSpace::Parameter || form.section == Section::Control};
  std::vector<Operand> operands;
  for_each_register(instruction, [&](const Operand& operand) { operands.push_back({.kind = operand.kind, .is_result = operand.is_result && !operand.is_address, .index = operand.index}); });
  const std::vector<std::string> names = register_names(instruction, operands.size());
  for (size_t index = 0; index < operands.size(); ++index) {
    lowering.begin_instruction(address);
    const Type type = lowering.register_type(operands[index]).type;
    if (bits_of(type) > 64) continue;
    const Slot slot = lowering.source(operands[index], type);
    // A register that stands for a special one may be computed each time that it is used.
    if (slot.kind != Slot::Kind::LaneTable && !lowering.is_temporary(slot))
      facts.registers.push_back({names[index].empty() ? fmt::format("register{}", operands[index].index) : names[index], slot, operands[index].is_result});
  }
  return facts;
}

}  // namespace lanewise::sim::nv
