#include "sim/ptx/kernel_plan.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <numeric>

#include "sim/ir/block_builder.hpp"

namespace lanewise::sim::nv {
namespace {

/// Vertex 0 stands for all calls through pointers, and vertex n + 1 for function n of the plan.
using CallGraph = boost::adjacency_list<>;

CallGraph call_graph(const ModuleOutline& module, const KernelPlan& plan) {
  const auto vertex_of = [&](u32 function) {
    return function == module.any_pointee() ? 0 : plan.function_index.at(function) + 1;
  };
  CallGraph calls(plan.functions.size() + 1);
  for (const u32 caller : plan.reached) {
    for (const u32 callee : module.functions[caller].callees) add_edge(vertex_of(caller), vertex_of(callee), calls);
  }
  return calls;
}

RegisterLayout layout_for(const RegisterCounts& total) {
  constexpr unsigned kMostRegisters = 65'000;
  if (std::max(total.scalars, total.vectors) > kMostRegisters)
    throw unsupported("the kernel and its callees keep over {} registers alive, which is the limit", kMostRegisters);
  return {.scalars = static_cast<unsigned>(round_up(total.scalars + BlockBuilder::kScalarTemporaries, 32)),
          .vectors = total.vectors + BlockBuilder::kVectorTemporaries,
          .active_lanes = Slot::scalar(kActiveLanes, Type::Bool),
          .released_lanes = Slot::scalar(kReleasedLanes, Type::Bool),
          .spare = Slot::scalar(kSpare, Type::U32)};
}

/// A function's registers lie above those of all its callers. Threads are independent, so that is all it takes.
void lay_out_code_and_registers(const CallGraph& calls, KernelPlan& plan) {
  std::vector<unsigned> component(num_vertices(calls));
  std::vector<RegisterCounts> bases(boost::strong_components(calls, component.data()));
  // Callees have lower component numbers than their callers.
  std::vector<size_t> vertices(component.size());
  std::iota(vertices.begin(), vertices.end(), 0);
  std::ranges::sort(vertices, {}, [&](size_t vertex) { return std::pair{component[vertex], vertex}; });

  RegisterCounts first;
  for (const PlacedFunction& function : plan.functions) first.raise_to(function.plan->passing);
  RegisterCounts total = bases[component[1]] = {first.scalars + kFixedScalars, first.vectors + kFixedVectors};
  std::vector<RegisterCounts> sizes(bases.size());
  for (size_t vertex = 1; vertex < component.size(); ++vertex)
    sizes[component[vertex]].raise_to(plan.functions[vertex - 1].plan->own);
  for (auto vertex = vertices.rbegin(); vertex != vertices.rend(); ++vertex) {
    const unsigned own = component[*vertex];
    const RegisterCounts end{bases[own].scalars + sizes[own].scalars, bases[own].vectors + sizes[own].vectors};
    total.raise_to(end);
    for (const size_t callee : boost::make_iterator_range(adjacent_vertices(*vertex, calls))) {
      if (component[callee] != own) bases[component[callee]].raise_to(end);
    }
  }
  for (const size_t vertex : vertices) {
    if (vertex == 0) continue;
    PlacedFunction& function = plan.functions[vertex - 1];
    function.component = component[vertex];
    function.base = bases[function.component];
    function.first_position = plan.positions;
    plan.positions += function.plan->order.size();
    plan.code.push_back(&function);
  }
  plan.layout = layout_for(total);
}

}  // namespace

KernelPlan::KernelPlan(const LoadedModule& module, const ptx::Function& kernel, bool should_fuse)
    : KernelOutline(module.code, module.outline, kernel), fuses(should_fuse) {
  for (const u32 function : reached) {
    if (function == module.outline.any_pointee()) continue;
    function_index[function] = static_cast<u32>(functions.size());
    functions.push_back({.plan = &module.plan_of(function, fuses),
                         .frame_bytes = round_up(module.outline.functions[function].frame_bytes, frame_alignment)});
  }
  lay_out_code_and_registers(call_graph(module.outline, *this), *this);
}

const PlacedFunction* KernelPlan::callee(const ptx::Function& definition) const {
  const auto found = function_index.find(definition.index);
  return found == function_index.end() || definition.is_kernel ? nullptr : &functions[found->second];
}

KernelPlan::Place KernelPlan::place_of(u64 address) const {
  const u64 position = address / kPhases;
  const PlacedFunction* const function =
      *std::prev(std::ranges::upper_bound(code, position, {}, &PlacedFunction::first_position));
  return {function, function->plan->order[position - function->first_position]};
}

}  // namespace lanewise::sim::nv
