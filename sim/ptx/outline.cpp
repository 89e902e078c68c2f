#include "sim/ptx/outline.hpp"

#include <set>
#include <unordered_set>

#include "sim/ptx/roles.hpp"

namespace lanewise::sim::nv {
namespace {

using ptx::Operand;
using ptx::StateSpace;
using Kind = Operand::Kind;

/// Sums of sizes stop here, far beyond any limit, so that they cannot wrap.
constexpr u64 kTooManyBytes = u64{1} << 48;

/// Puts a variable at the next aligned offset after `end`, and gives that offset.
u64 append(const ptx::Variable& variable, u64& end) {
  const u64 offset = round_up(end, variable.alignment);
  end = std::min(offset + variable.size, kTooManyBytes);
  return offset;
}

/// The function with a body that a call of `function` runs, if there is one.
std::optional<u32> body_of(const ptx::Module& module, u32 function) {
  const ptx::Function& callee = module.definition_of(function);
  return callee.is_defined && !callee.is_kernel ? std::optional(callee.index) : std::nullopt;
}

Uses uses_of(const ptx::Form& form) {
  const bool watches =
      form.role == Role::Atomic || ((form.role == Role::Load || form.role == Role::Store) && is_volatile(form));
  const bool communicates = watches && space_of(form) != StateSpace::Shared;
  return {.stack = form.role == Role::Call || form.role == Role::Stack,
          .asynchronous_copies = form.role == Role::Copy || form.role == Role::CopyWait,
          .communication = communicates,
          .global_compare_and_swap = communicates && form.has("cas")};
}

void scan_code(const ptx::Module& module, const ptx::Function& function, ModuleOutline& whole) {
  FunctionOutline& outline = whole.functions[function.index];
  std::set<u32> shared(function.shared_variables.begin(), function.shared_variables.end());
  std::unordered_set<u32> called;
  for (const ptx::Instruction& instruction : function.instructions) {
    for (const Operand& operand : instruction.operands) {
      if (operand.is(Kind::Variable) && module.variables[operand.index].space == StateSpace::Shared)
        shared.insert(operand.index);
    }
    outline.uses.add(uses_of(*instruction.form));
    if (instruction.role() != Role::Call) continue;
    const Operand& target = instruction.at(ptx::kCallee)[0];
    const std::optional<u32> callee = target.is(Kind::Function) ? body_of(module, target.index) : whole.any_pointee();
    if (callee && called.insert(*callee).second) outline.callees.push_back(*callee);
  }
  outline.shared_variables.assign(shared.begin(), shared.end());
}

void lay_out_frame(const ptx::Module& module, const ptx::Function& function, ModuleOutline& whole) {
  FunctionOutline& outline = whole.functions[function.index];
  u64& end = outline.frame_bytes;
  for (const std::vector<Operand>* list : {&function.results, &function.parameters}) {
    for (const Operand& operand : *list) {
      if (function.is_kernel) {
        whole.offsets[operand.index] = append(module.variables[operand.index], outline.parameter_bytes);
        continue;
      }
      if (operand.is(Kind::Variable)) whole.offsets[operand.index] = end;
      end += argument_bytes(module, operand);
    }
  }
  // The blocks round a function's calls each have their own .param variables, so those of one name share a place.
  std::map<std::tuple<std::string_view, u64, u64>, u64> places;
  for (const u32 index : function.frame_variables) {
    const ptx::Variable& variable = module.variables[index];
    const std::tuple key{variable.name, variable.size, variable.alignment};
    const bool may_share = variable.space == StateSpace::Parameter && !variable.shadows;
    outline.frame_alignment = std::max(outline.frame_alignment, variable.alignment);
    if (may_share && places.contains(key)) {
      whole.offsets[index] = places[key];
      continue;
    }
    end = round_up(end, kArgumentAlignment);
    whole.offsets[index] = append(variable, end);
    if (may_share) places[key] = whole.offsets[index];
  }
}

void lay_out_shared(const ptx::Module& module, const std::set<u32>& variables, KernelOutline& kernel) {
  u64 dynamic_alignment = 1;
  for (const u32 index : variables) {
    const ptx::Variable& variable = module.variables[index];
    if (variable.is_extern) {
      dynamic_alignment = std::max({dynamic_alignment, variable.alignment, u64{16}});
    } else {
      kernel.shared_offsets[index] = append(variable, kernel.declared_shared_bytes);
    }
  }
  kernel.static_shared_bytes = round_up(kernel.declared_shared_bytes, dynamic_alignment);
  for (const u32 index : variables) kernel.shared_offsets.try_emplace(index, kernel.static_shared_bytes);
}

}  // namespace

u64 argument_bytes(const ptx::Module& module, const Operand& operand) {
  // An array with no stated size takes whatever the caller passes, up to this.
  constexpr u64 kOpenArrayBytes = 4096;
  if (!operand.is(Kind::Variable)) return kArgumentAlignment;
  const u64 size = module.variables[operand.index].size;
  return size == 0 ? kOpenArrayBytes : round_up(size, kArgumentAlignment);
}

void Uses::add(const Uses& other) {
  stack = stack || other.stack;
  asynchronous_copies = asynchronous_copies || other.asynchronous_copies;
  communication = communication || other.communication;
  global_compare_and_swap = global_compare_and_swap || other.global_compare_and_swap;
}

ModuleOutline::ModuleOutline(const ptx::Module& module)
    : functions(module.functions.size() + 1), offsets(module.variables.size()) {
  std::set<u32> pointees;
  for (const ptx::Function& function : module.functions) {
    const std::optional<u32> body = body_of(module, function.index);
    if (function.address_taken && body) pointees.insert(*body);
    if (!function.is_defined) continue;
    scan_code(module, function, *this);
    lay_out_frame(module, function, *this);
  }
  functions[any_pointee()].callees.assign(pointees.begin(), pointees.end());
}

KernelOutline::KernelOutline(const ptx::Module& module, const ModuleOutline& outline, const ptx::Function& kernel)
    : reached{kernel.index}, parameter_bytes(outline.functions[kernel.index].parameter_bytes) {
  std::unordered_set<u32> seen;
  std::set<u32> shared;
  for (size_t next = 0; next < reached.size(); ++next) {
    const FunctionOutline& function = outline.functions[reached[next]];
    for (const u32 callee : function.callees) {
      if (seen.insert(callee).second) reached.push_back(callee);
    }
    shared.insert(function.shared_variables.begin(), function.shared_variables.end());
    frame_alignment = std::max(frame_alignment, function.frame_alignment);
    uses.add(function.uses);
  }
  lay_out_shared(module, shared, *this);
  frame_bytes = round_up(outline.functions[kernel.index].frame_bytes, frame_alignment);
  for (const u32 function : reached) {
    const u64 bytes = round_up(outline.functions[function].frame_bytes, frame_alignment);
    frames_bytes = std::min(frames_bytes + bytes, kTooManyBytes);
  }
}

}  // namespace lanewise::sim::nv
