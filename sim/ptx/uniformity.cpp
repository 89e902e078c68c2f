// A register is kept as a scalar if it is set only from scalars, and only while the whole warp is on one path or for
// use before any other path runs. Everything starts out uniform, and what varies spreads from thread ids.
#include "sim/ptx/function_plan.hpp"

namespace lanewise::sim::nv {
namespace {

using ptx::Instruction;
using ptx::Operand;
using ptx::StateSpace;
using Kind = Operand::Kind;

class Analysis {
 public:
  Analysis(const ptx::Module& module, const Flow& flow, FunctionPlan& plan)
      : module_(module),
        flow_(flow),
        plan_(plan),
        function_(*plan.function),
        users_(plan.homes.size()),
        passing_(find_passing_registers(function_, flow, [](u32) { return true; })) {}

  void run() {
    const std::vector<Instruction>& code = function_.instructions;
    for (u32 index = 0; index < code.size(); ++index) {
      plan_.instructions[index].uniform = true;
      for_each_register(code[index], [&](const Operand& operand) { users_[operand.index].push_back(index); });
      if (!can_be_uniform(index)) varying_.push_back(index);
    }
    for (u32 block = 0; block < flow_.blocks.size(); ++block) {
      if (!function_.is_kernel || flow_.blocks[block].parts_threads) divergent_.push_back(block);
    }
    for (const std::vector<Operand>* list : {&function_.parameters, &function_.results}) {
      for (const Operand& operand : *list) {
        if (operand.is(Kind::Register)) vary_register(operand.index);
      }
    }
    const auto take_last = [](std::vector<u32>& work) {
      const u32 item = work.back();
      work.pop_back();
      return item;
    };
    while (!varying_.empty() || !divergent_.empty()) {
      if (varying_.empty()) {
        diverge(take_last(divergent_));
      } else {
        vary_instruction(take_last(varying_));
      }
    }
  }

 private:
  [[nodiscard]] bool varies(const Operand& operand) const {
    if (operand.is(Kind::Variable)) return is_in_callee_frame(module_, function_, operand);
    return operand.is(Kind::Special) && ptx::varies_by_thread(static_cast<ptx::Special>(operand.index));
  }

  [[nodiscard]] bool loads_once(const Instruction& load) const {
    const ptx::Form& form = *load.form;
    const StateSpace space = space_of(form);
    const Operand& address = load.at(1)[0];
    if (space == StateSpace::Parameter) {
      if (!function_.is_kernel ||
          (address.is(Kind::Variable) && module_.variables[address.index].passing != ptx::Variable::Passing::Input))
        return false;
    } else if (space != StateSpace::Global && space != StateSpace::Constant) {
      return false;
    }
    return !is_volatile(form) && form.types[0]->bits * form.vector_size() >= 32;
  }

  [[nodiscard]] bool can_be_uniform(u32 index) const {
    const Instruction& instruction = function_.instructions[index];
    const ptx::Form& form = *instruction.form;
    if (std::ranges::any_of(instruction.operands, [&](const Operand& operand) { return varies(operand); }))
      return false;
    if (flow_.kinds[index] == FlowKind::Branch) return true;
    if (!instruction.guard.is(Kind::Absent) || std::ranges::any_of(form.types, is_packed, &ptx::DataType::type))
      return false;
    if (!plan_.kept_factors.empty() && plan_.product_uses.contains(index)) return false;
    return form.role == Role::Load ? loads_once(instruction) : traits_of(form.role).is_pure;
  }

  void vary_register(u32 index) {
    if (std::exchange(plan_.homes[index].uniform, false))
      varying_.insert(varying_.end(), users_[index].begin(), users_[index].end());
  }

  /// Threads that go straight to their end leave the rest of the warp on one path.
  [[nodiscard]] bool only_ends(u32 block) const {
    const Instruction& first = function_.instructions[flow_.blocks[block].first];
    return first.role() == Role::End && first.guard.is(Kind::Absent);
  }

  void vary_instruction(u32 index) {
    if (!std::exchange(plan_.instructions[index].uniform, false)) return;
    for_each_register(function_.instructions[index], [&](const Operand& operand) {
      if (operand.is_result) vary_register(operand.index);
    });
    if (flow_.kinds[index] != FlowKind::Branch) return;
    const std::vector<u32>& successors = flow_.blocks[flow_.block_of[index]].successors;
    if (std::ranges::count_if(successors, [&](u32 block) { return !only_ends(block); }) > 1)
      divergent_.insert(divergent_.end(), successors.begin(), successors.end());
  }

  void diverge(u32 number) {
    const BasicBlock& block = flow_.blocks[number];
    if (plan_.instructions[block.first].divergent) return;
    for (u32 index = block.first; index < block.end; ++index) {
      plan_.instructions[index].divergent = true;
      for_each_register(function_.instructions[index], [&](const Operand& operand) {
        if (operand.is_result && !passing_[operand.index] && plan_.homes[operand.index].alias == nullptr)
          vary_register(operand.index);
      });
    }
    divergent_.insert(divergent_.end(), block.successors.begin(), block.successors.end());
  }

  const ptx::Module& module_;
  const Flow& flow_;
  FunctionPlan& plan_;
  const ptx::Function& function_;
  std::vector<std::vector<u32>> users_;
  std::vector<bool> passing_;
  std::vector<u32> varying_;    ///< instructions still to be marked
  std::vector<u32> divergent_;  ///< blocks still to be marked
};

}  // namespace

void find_uniform_values(const ptx::Module& module, const Flow& flow, FunctionPlan& plan) {
  Analysis(module, flow, plan).run();
}

}  // namespace lanewise::sim::nv
