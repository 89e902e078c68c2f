#include "sim/ptx/kernel_plan.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <numeric>
#include <set>

#include "sim/block_builder.hpp"

namespace lanewise::sim::nv {
namespace {

using ptx::Operand;
using ptx::StateSpace;
using Kind = Operand::Kind;

/// Vertex 0 stands for all calls through pointers, and vertex n + 1 for function n of the plan.
using CallGraph = boost::adjacency_list<>;

const ptx::Function& definition_of(const ptx::Module& module, u32 function) {
  return module.functions[module.functions[function].alias_of.value_or(function)];
}

class Planner {
 public:
  explicit Planner(KernelPlan& plan) : plan_(plan), module_(*plan.module) {}

  void run(const ptx::Function& kernel) {
    reach(kernel);
    for (size_t next = 0; next < plan_.functions.size(); ++next) scan(next);
    lay_out_shared();
    for (FunctionPlan& function : plan_.functions) lay_out_frame(function);
    lay_out_code_and_registers();
  }

 private:
  size_t reach(const ptx::Function& function) {
    const auto [entry, is_new] = plan_.function_index.try_emplace(&function, static_cast<u32>(plan_.functions.size()));
    if (is_new) {
      plan_.functions.push_back(plan_function(module_, function, plan_.fuses));
      add_vertex(calls_);
    }
    return entry->second + 1;
  }

  void add_call(size_t vertex, u32 function) {
    const ptx::Function& callee = definition_of(module_, function);
    if (callee.is_defined && !callee.is_kernel) add_edge(vertex, reach(callee), calls_);
  }

  void add_indirect_call(size_t vertex) {
    for (u32 function = 0; function < module_.functions.size() && !calls_indirectly_; ++function) {
      if (module_.functions[function].address_taken) add_call(0, function);
    }
    calls_indirectly_ = true;
    add_edge(vertex, 0, calls_);
  }

  void scan(size_t index) {
    const ptx::Function& function = *plan_.functions[index].function;
    for (const u32 variable : function.frame_variables)
      plan_.frame_alignment = std::max(plan_.frame_alignment, module_.variables[variable].alignment);
    shared_.insert(function.shared_variables.begin(), function.shared_variables.end());
    for (const ptx::Instruction& instruction : function.instructions) {
      for (const Operand& operand : instruction.operands) {
        if (operand.is(Kind::Variable) && module_.variables[operand.index].space == StateSpace::Shared)
          shared_.insert(operand.index);
      }
      const ptx::Form& form = *instruction.form;
      if (form.name == "call") {
        const Operand& target = instruction.at(ptx::kCallee)[0];
        target.is(Kind::Function) ? add_call(index + 1, target.index) : add_indirect_call(index + 1);
      }
      plan_.uses_stack = plan_.uses_stack || form.name == "call" || form.name == "alloca";
      plan_.copies_asynchronously = plan_.copies_asynchronously || form.name == "cp";
      const bool watches =
          form.section == ptx::Section::Atomics || ((form.name == "ld" || form.name == "st") && is_volatile(form));
      if (!watches || space_of(form) == StateSpace::Shared) continue;
      plan_.communicates = true;
      plan_.swaps_in_global_memory = plan_.swaps_in_global_memory || form.has("cas");
    }
  }

  /// Puts a variable at the next aligned offset after `end`.
  void append(u32 index, u64& end) {
    const ptx::Variable& variable = module_.variables[index];
    const u64 offset = plan_.offsets[index] = round_up(end, variable.alignment);
    end = std::min(offset + variable.size, u64{1} << 48);
  }

  void lay_out_shared() {
    u64 dynamic_alignment = 1;
    for (const u32 index : shared_) {
      const ptx::Variable& variable = module_.variables[index];
      if (variable.is_extern) {
        dynamic_alignment = std::max({dynamic_alignment, variable.alignment, u64{16}});
      } else {
        append(index, plan_.static_shared_bytes);
      }
    }
    plan_.declared_shared_bytes = plan_.static_shared_bytes;
    plan_.static_shared_bytes = round_up(plan_.static_shared_bytes, dynamic_alignment);
    for (const u32 index : shared_) plan_.offsets.try_emplace(index, plan_.static_shared_bytes);
  }

  void lay_out_frame(FunctionPlan& plan) {
    const ptx::Function& function = *plan.function;
    u64 end = 0;
    for (const std::vector<Operand>* list : {&function.results, &function.parameters}) {
      for (const Operand& operand : *list) {
        if (function.is_kernel) {
          append(operand.index, plan_.parameter_bytes);
          continue;
        }
        if (operand.is(Kind::Variable)) plan_.offsets[operand.index] = end;
        end += argument_bytes(module_, operand);
      }
    }
    // The blocks round a function's calls each have their own .param variables, so those of one name share a place.
    std::map<std::tuple<std::string_view, u64, u64>, u64> places;
    for (const u32 index : function.frame_variables) {
      const ptx::Variable& variable = module_.variables[index];
      const std::tuple key{variable.name, variable.size, variable.alignment};
      if (variable.space == StateSpace::Parameter && !variable.shadows && places.contains(key)) {
        plan_.offsets[index] = places[key];
        continue;
      }
      end = round_up(end, kArgumentAlignment);
      append(index, end);
      if (variable.space == StateSpace::Parameter && !variable.shadows) places[key] = plan_.offsets[index];
    }
    plan.frame_bytes = round_up(end, plan_.frame_alignment);
    plan_.frames_bytes = std::min(plan_.frames_bytes + plan.frame_bytes, u64{1} << 48);
  }

  /// A function's registers lie above those of all its callers. Threads are independent, so that is all it takes.
  void lay_out_code_and_registers() {
    std::vector<unsigned> component(num_vertices(calls_));
    std::vector<RegisterCounts> bases(boost::strong_components(calls_, component.data()));
    // Callees have lower component numbers than their callers.
    std::vector<size_t> vertices(component.size());
    std::iota(vertices.begin(), vertices.end(), 0);
    std::ranges::sort(vertices, {}, [&](size_t vertex) { return std::pair{component[vertex], vertex}; });

    RegisterCounts first;
    for (const FunctionPlan& function : plan_.functions) first.raise_to(function.passing);
    RegisterCounts total = bases[component[1]] = {first.scalars + kFixedScalars, first.vectors + kFixedVectors};
    std::vector<RegisterCounts> sizes(bases.size());
    for (size_t vertex = 1; vertex < component.size(); ++vertex)
      sizes[component[vertex]].raise_to(plan_.functions[vertex - 1].own);
    for (auto vertex = vertices.rbegin(); vertex != vertices.rend(); ++vertex) {
      const unsigned own = component[*vertex];
      const RegisterCounts end{bases[own].scalars + sizes[own].scalars, bases[own].vectors + sizes[own].vectors};
      total.raise_to(end);
      for (const size_t callee : boost::make_iterator_range(adjacent_vertices(*vertex, calls_))) {
        if (component[callee] != own) bases[component[callee]].raise_to(end);
      }
    }
    for (const size_t vertex : vertices) {
      if (vertex == 0) continue;
      FunctionPlan& function = plan_.functions[vertex - 1];
      function.component = component[vertex];
      function.base = bases[function.component];
      for (const u32 instruction : function.order) {
        function.instructions[instruction].position = static_cast<u32>(plan_.code.size());
        plan_.code.push_back({&function, instruction});
      }
    }
    constexpr unsigned kMostRegisters = 65'000;
    if (std::max(total.scalars, total.vectors) > kMostRegisters)
      throw unsupported("the kernel and its callees keep over {} registers alive, which is the limit", kMostRegisters);
    plan_.layout = {.scalars = static_cast<unsigned>(round_up(total.scalars + BlockBuilder::kScalarTemporaries, 32)),
                    .vectors = total.vectors + BlockBuilder::kVectorTemporaries,
                    .active_lanes = Slot::scalar(kActiveLanes, Type::Bool),
                    .released_lanes = Slot::scalar(kReleasedLanes, Type::Bool),
                    .spare = Slot::scalar(kSpare, Type::U32)};
  }

  KernelPlan& plan_;
  const ptx::Module& module_;
  CallGraph calls_{1};
  std::set<u32> shared_;
  bool calls_indirectly_ = false;
};

}  // namespace

KernelPlan::KernelPlan(const ptx::Module& its_module, const ptx::Function& kernel, bool should_fuse)
    : module(&its_module), fuses(should_fuse) {
  Planner(*this).run(kernel);
}

const FunctionPlan* KernelPlan::callee(u32 function) const {
  const auto found = function_index.find(&definition_of(*module, function));
  return found == function_index.end() || found->second == 0 ? nullptr : &functions[found->second];
}

u64 argument_bytes(const ptx::Module& module, const Operand& operand) {
  // An array with no stated size takes whatever the caller passes, up to this.
  constexpr u64 kOpenArrayBytes = 4096;
  if (!operand.is(Kind::Variable)) return kArgumentAlignment;
  const u64 size = module.variables[operand.index].size;
  return size == 0 ? kOpenArrayBytes : round_up(size, kArgumentAlignment);
}

}  // namespace lanewise::sim::nv
