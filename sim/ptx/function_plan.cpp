#include "sim/ptx/function_plan.hpp"

namespace lanewise::sim::nv {
namespace {

using ptx::Instruction;
using ptx::Operand;
using Kind = Operand::Kind;

constexpr u32 kNever = ~0U;
constexpr u32 kOften = ~1U;

/// For each register, the one instruction that sets it in all threads, if there is one.
std::vector<u32> only_definitions(const ptx::Function& function) {
  std::vector<u32> definitions(function.registers.size(), kNever);
  for (const Operand& parameter : function.parameters) {
    if (parameter.is(Kind::Register)) definitions[parameter.index] = kOften;
  }
  for (u32 index = 0; index < function.instructions.size(); ++index) {
    const Instruction& instruction = function.instructions[index];
    for_each_register(instruction, [&](const Operand& operand) {
      u32& definition = definitions[operand.index];
      if (operand.is_result) definition = definition == kNever && instruction.guard.is(Kind::Absent) ? index : kOften;
    });
  }
  return definitions;
}

/// The source of a mov that gives the same value whenever a thread runs it, and takes no Op to compute.
const Operand* fixed_source(const ptx::Module& module, const ptx::Function& function, const Instruction& instruction) {
  if (!instruction.is("mov") || instruction.operands.size() != 2 || instruction.form->types[0]->bits > 64)
    return nullptr;
  const Operand& source = instruction.operands[1];
  if (source.is(Kind::Special))
    return source.index <= static_cast<u32>(ptx::Special::GridSize) && instruction.form->types[0]->bits == 32 ? &source
                                                                                                              : nullptr;
  if (source.is(Kind::Variable)) {
    const ptx::StateSpace space = module.variables[source.index].space;
    return space < ptx::StateSpace::Local || (function.is_kernel && space != ptx::StateSpace::Opaque) ? &source
                                                                                                      : nullptr;
  }
  return source.is(Kind::Register) ? nullptr : &source;
}

bool may_be_fused(const ptx::Form& form) {
  return form.section == ptx::Section::Floats && form.pick({"rn", "rz", "rm", "rp"}) == 4;
}

void find_contractions(const Flow& flow, const std::vector<u32>& definitions, bool fuses, FunctionPlan& plan) {
  const std::vector<Instruction>& code = plan.function->instructions;
  std::vector<u32> latest(definitions.size(), kNever);
  for (u32 index = 0; index < code.size(); ++index) {
    const ptx::Form& sum = *code[index].form;
    for (unsigned operand = 1; operand <= 2 && (sum.name == "add" || sum.name == "sub") && may_be_fused(sum);
         ++operand) {
      const Operand& source = code[index].operands[operand];
      if (!source.is(Kind::Register)) continue;
      const u32 near = latest[source.index];
      const u32 multiply =
          near != kNever && flow.block_of[near] == flow.block_of[index] ? near : definitions[source.index];
      if (multiply >= code.size() || !code[multiply].is("mul") || !code[multiply].guard.is(Kind::Absent)) continue;
      const ptx::Form& product = *code[multiply].form;
      if (!may_be_fused(product) || product.has("sat") || product.types != sum.types ||
          product.has("ftz") != sum.has("ftz"))
        continue;
      plan.contractions[index] = {multiply, operand};
      if (fuses && plan.kept_factors.try_emplace(multiply, plan.own.vectors).second)
        plan.own.vectors += 2 * dwords_of(sum.types[0]->type);
      break;
    }
    for_each_register(code[index], [&](const Operand& operand) {
      if (operand.is_result) latest[operand.index] = index;
    });
  }
}

}  // namespace

ptx::StateSpace space_of(const ptx::Form& form) {
  for (const std::string_view qualifier : form.qualifiers) {
    if (ptx::space_named(qualifier) != ptx::StateSpace::Generic) return ptx::space_named(qualifier);
  }
  return ptx::StateSpace::Generic;
}

bool is_volatile(const ptx::Form& form) {
  return form.pick({"volatile", "relaxed", "acquire", "release", "cv"}) < 5 && space_of(form) != ptx::StateSpace::Local;
}

FunctionPlan plan_function(const ptx::Module& module, const ptx::Function& function, bool fuses) {
  const Flow flow(function);
  FunctionPlan plan{.function = &function,
                    .homes = std::vector<Home>(function.registers.size()),
                    .instructions = std::vector<InstructionPlan>(function.instructions.size()),
                    .own = {.vectors = function.is_kernel ? 0U : 2U}};
  for (const u32 block : flow.layout()) {
    plan.instructions[flow.blocks[block].first].starts_block = true;
    for (u32 index = flow.blocks[block].first; index < flow.blocks[block].end; ++index) plan.order.push_back(index);
  }
  const std::vector<u32> definitions = only_definitions(function);
  for (size_t index = 0; index < definitions.size(); ++index) {
    if (definitions[index] < kOften)
      plan.homes[index].alias = fixed_source(module, function, function.instructions[definitions[index]]);
  }
  find_contractions(flow, definitions, fuses, plan);
  find_uniform_values(module, flow, plan);
  allocate_registers(flow, plan);
  return plan;
}

}  // namespace lanewise::sim::nv
