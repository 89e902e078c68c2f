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
  if (instruction.role() != Role::Move || instruction.operands.size() != 2 || instruction.form->types[0]->bits > 64)
    return nullptr;
  const Operand& source = instruction.operands[1];
  if (source.is(Kind::Special)) {
    using enum ptx::Special;
    const auto special = static_cast<ptx::Special>(source.index);
    const bool has_own_slot = special == ThreadId || special == BlockSize || special == BlockId || special == GridSize;
    return has_own_slot && instruction.form->types[0]->bits == 32 ? &source : nullptr;
  }
  if (source.is(Kind::Variable)) {
    const bool is_opaque = module.variables[source.index].space == ptx::StateSpace::Opaque;
    return is_opaque || is_in_callee_frame(module, function, source) ? nullptr : &source;
  }
  return source.is(Kind::Register) ? nullptr : &source;
}

/// A rounding modifier forbids it, but ptxas fuses f32x2 in spite of .rn.
bool may_be_fused(const ptx::Form& form) {
  return !form.has_any({"rz", "rm", "rp"}) && (!form.has("rn") || form.has("f32x2"));
}

/// Follows products from their mul, through any neg and mov, to the sums that ptxas may fuse them with.
class ProductFinder {
 public:
  ProductFinder(const Flow& flow, const std::vector<u32>& definitions, FunctionPlan& plan)
      : flow_(flow),
        definitions_(definitions),
        plan_(plan),
        code_(plan.function->instructions),
        latest_(definitions.size(), kNever),
        multiplies_(code_.size()) {}

  void run(bool fuses) {
    for (u32 index = 0; index < code_.size(); ++index) {
      const ptx::Form& form = *code_[index].form;
      if (form.role == Role::Product && may_be_fused(form) && !form.has("sat") && code_[index].guard.is(Kind::Absent))
        multiplies_[index] = &form;
    }
    for (const u32 index : plan_.order) {
      const Instruction& instruction = code_[index];
      if (instruction.role() == Role::Negation || instruction.role() == Role::Move) follow_copy(index);
      if (instruction.role() == Role::Sum && may_be_fused(*instruction.form)) follow_sum(index, fuses);
      for_each_register(instruction, [&](const Operand& operand) {
        if (operand.is_result) latest_[operand.index] = index;
      });
    }
  }

 private:
  [[nodiscard]] std::optional<ProductUse> product_in(u32 index, unsigned operand) const {
    const Operand& source = code_[index].operands[operand];
    if (!source.is(Kind::Register) || source.value != 0) return std::nullopt;
    const u32 near = latest_[source.index];
    const bool is_near = near != kNever && flow_.block_of[near] == flow_.block_of[index];
    const u32 producer = is_near ? near : definitions_[source.index];
    if (producer >= code_.size() || multiplies_[producer] == nullptr) return std::nullopt;
    const ptx::Form& multiply = *multiplies_[producer];
    const ptx::Form& reader = *code_[index].form;
    if (reader.role != Role::Move && (multiply.types != reader.types || multiply.has("ftz") != reader.has("ftz")))
      return std::nullopt;
    const auto earlier = plan_.product_uses.find(producer);
    return ProductUse{producer, operand, earlier != plan_.product_uses.end() && earlier->second.negated};
  }

  void follow_copy(u32 index) {
    const Instruction& copy = code_[index];
    if (copy.operands.size() != 2 || !copy.guard.is(Kind::Absent)) return;
    std::optional<ProductUse> use = product_in(index, 1);
    if (!use) return;
    use->negated = use->negated != (copy.role() == Role::Negation);
    plan_.product_uses[index] = *use;
    multiplies_[index] = multiplies_[use->producer];
  }

  void follow_sum(u32 index, bool fuses) {
    std::optional<ProductUse> use = product_in(index, 1);
    if (!use) use = product_in(index, 2);
    if (!use) return;
    plan_.product_uses[index] = *use;
    for (u32 producer = use->producer; fuses && plan_.kept_factors.try_emplace(producer, plan_.own.vectors).second;) {
      plan_.own.vectors += 2 * dwords_of(multiplies_[producer]->types[0]->type);
      if (const auto earlier = plan_.product_uses.find(producer); earlier != plan_.product_uses.end())
        producer = earlier->second.producer;
    }
  }

  const Flow& flow_;
  const std::vector<u32>& definitions_;
  FunctionPlan& plan_;
  const std::vector<Instruction>& code_;
  std::vector<u32> latest_;                   ///< for each register, the last instruction so far that set it
  std::vector<const ptx::Form*> multiplies_;  ///< for each instruction that gives a product, the mul's form
};

}  // namespace

bool is_in_callee_frame(const ptx::Module& module, const ptx::Function& function, const Operand& variable) {
  const ptx::StateSpace space = module.variables[variable.index].space;
  return !function.is_kernel && (space == ptx::StateSpace::Local || space == ptx::StateSpace::Parameter);
}

FunctionPlan plan_function(const ptx::Module& module, const ptx::Function& function, bool fuses) {
  const Flow flow(function);
  FunctionPlan plan{.function = &function,
                    .homes = std::vector<Home>(function.registers.size()),
                    .instructions = std::vector<InstructionPlan>(function.instructions.size()),
                    .own = {.vectors = function.is_kernel ? 0U : 2U}};
  for (const u32 block : flow.layout()) {
    plan.instructions[flow.blocks[block].first].starts_block = true;
    for (u32 index = flow.blocks[block].first; index < flow.blocks[block].end; ++index) {
      plan.instructions[index].position = static_cast<u32>(plan.order.size());
      plan.order.push_back(index);
    }
  }
  const std::vector<u32> definitions = only_definitions(function);
  for (size_t index = 0; index < definitions.size(); ++index) {
    if (definitions[index] < kOften)
      plan.homes[index].alias = fixed_source(module, function, function.instructions[definitions[index]]);
  }
  ProductFinder(flow, definitions, plan).run(fuses);
  find_uniform_values(module, flow, plan);
  allocate_registers(flow, plan);
  return plan;
}

}  // namespace lanewise::sim::nv
