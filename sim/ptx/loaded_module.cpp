#include "sim/ptx/loaded_module.hpp"

#include <cstring>

#include "base/error.hpp"

namespace lanewise::sim::nv {
namespace {

using ptx::StateSpace;

/// Gives the variables of a space their offsets, with room round each so that a stray access faults.
u64 lay_out(const ptx::Module& code, StateSpace space, u64 gap, std::vector<u64>& offsets) {
  constexpr u64 kMostBytes = u64{1} << 46;
  u64 end = gap;
  for (size_t index = 0; index < code.variables.size(); ++index) {
    const ptx::Variable& variable = code.variables[index];
    if (variable.space != space) continue;
    offsets[index] = round_up(end, std::max(variable.alignment, gap));
    end = offsets[index] + variable.size + gap;
    if (end > kMostBytes) throw bad_input("there is no room for variable '{}'", variable.name);
  }
  return end;
}

const Gpu& gpu_for(const ptx::Module& code, unsigned sm) {
  if (sm == 0 || sm == code.gpu->sm) return *code.gpu;
  const Gpu& gpu = find_gpu(fmt::format("sm_{}", sm));
  if (!gpu.runs_code_for(*code.gpu))
    throw bad_input("this PTX is for {}, which {} cannot run", code.target_name, gpu.name);
  return gpu;
}

}  // namespace

LoadedModule::LoadedModule(ptx::Module parsed, unsigned sm, memory::Arena& arena)
    : code(std::move(parsed)), outline(code), gpu(gpu_for(code, sm)), addresses(code.variables.size()) {
  function_base = arena.reserve_functions(code.functions.size());
  const u64 global_base = arena.reserve(lay_out(code, StateSpace::Global, 1 << 20, addresses));
  constant_bytes = lay_out(code, StateSpace::Constant, 4096, addresses);
  if (constant_bytes > ~0U) throw bad_input("the .const variables need over 4 GiB");
  constant_base = arena.reserve(constant_bytes);
  for (u32 index = 0; index < addresses.size(); ++index) {
    if (code.variables[index].space == StateSpace::Global) addresses[index] += global_base;
  }
  for (u32 index = 0; index < addresses.size(); ++index) {
    const ptx::Variable& variable = code.variables[index];
    if (variable.space != StateSpace::Global && variable.space != StateSpace::Constant) continue;
    const memory::Allocation& home = arena.allocate_at(
        generic_address(index), fmt::format("{}{}", variable.is_extern ? "the undefined symbol " : "", variable.name),
        variable.is_extern ? 0 : variable.size,
        variable.space == StateSpace::Global ? memory::Permission::Write : memory::Permission::Read);
    std::ranges::copy(variable.contents, home.host);
    for (const ptx::Relocation& relocation : variable.relocations) {
      const ptx::Operand& target = relocation.target;
      u64 value = function_address(target.index);
      if (target.is(ptx::Operand::Kind::Variable))
        value = relocation.generic ? generic_address(target.index) : addresses[target.index];
      value = (value + target.value) >> relocation.shift;
      std::memcpy(home.host + relocation.offset, &value, relocation.bytes);
    }
  }
}

const FunctionPlan& LoadedModule::plan_of(u32 function, bool fuses) const {
  const std::pair key{function, fuses};
  if (!plans_.contains(key)) plans_.emplace(key, plan_function(code, code.functions[function], fuses));
  return plans_.at(key);
}

u64 LoadedModule::generic_address(u32 variable) const {
  return addresses[variable] + (code.variables[variable].space == StateSpace::Constant ? constant_base : 0);
}

}  // namespace lanewise::sim::nv
