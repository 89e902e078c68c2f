#include "runtime/device.hpp"

#include <cstring>

#include "base/text.hpp"
#include "sim/amdgpu/buffer_descriptor.hpp"
#include "sim/amdgpu/kernel_program.hpp"
#include "sim/ptx/kernel_program.hpp"

namespace lanewise::sim {
namespace {

using amdgpu::CodeObject;
using amdgpu::Kernel;
using memory::Permission;

}  // namespace

size_t find_kernel(std::span<const std::string_view> symbols, std::string_view name) {
  SymbolIndex index;
  for (const std::string_view symbol : symbols) index.add(symbol);
  return index.find_kernel(name);
}

u32 Device::load(Code code, const RunOptions& options, Outcome& outcome) {
  Unit added;
  for (CodeObject& object : code.objects) {
    const Module& module = load_object(std::move(object));
    for (const Kernel& kernel : module.object.kernels) {
      KernelCache cache;
      if (kernel.is_initializer)
        amd::run_kernel(module, kernel, {.place = kernel.name}, memory, options, cache, outcome);
    }
    add_to(added, module);
  }
  for (ptx::Module& module : code.modules) add_to(added, ptx_modules_.emplace_back(std::move(module), code.sm, memory));
  units_.push_back(std::move(added));
  return static_cast<u32>(units_.size() - 1);
}

void Device::add_to(Unit& unit, const Module& module) {
  for (Unit* each : {&unit, &all_}) each->objects.push_back(&module);
  for (const Kernel& kernel : module.object.kernels) {
    add_kernel(unit, {kernel.name, [&](auto&... launch) { amd::run_kernel(module, kernel, launch...); }},
               kernel.is_initializer || kernel.is_finalizer);
  }
  for (const amdgpu::Symbol& symbol : module.object.symbols) {
    if (symbol.kind == amdgpu::Symbol::Kind::Variable && !symbol.name.ends_with(".kd"))
      add_variable(unit, symbol.name, {module.base + symbol.offset, symbol.size});
  }
}

void Device::add_to(Unit& unit, const nv::LoadedModule& module) {
  for (Unit* each : {&unit, &all_}) each->modules.push_back(&module);
  for (const ptx::Function& kernel : module.code.functions) {
    if (kernel.is_kernel && kernel.is_defined)
      add_kernel(unit, {kernel.name, [&](auto&... launch) { nv::run_kernel(module, kernel, launch...); }}, false);
  }
  for (u32 index = 0; index < module.addresses.size(); ++index) {
    if (const auto* home = module.addresses[index] != 0 ? memory.find(module.generic_address(index)) : nullptr)
      add_variable(unit, module.code.variables[index].name, {home->address, home->size});
  }
}

void Device::add_kernel(Unit& unit, LoadedKernel kernel, bool is_hidden) {
  LoadedKernel& added = kernels_.emplace_back(std::move(kernel));
  for (Unit* each : {&unit, &all_}) {
    each->kernel_names.add(added.symbol, is_hidden);
    each->kernels.push_back(&added);
  }
}

void Device::add_variable(Unit& unit, std::string_view symbol, LoadedVariable variable) {
  for (Unit* each : {&unit, &all_}) {
    each->variable_names.add(symbol);
    each->variables.push_back(variable);
  }
}

const Device::Unit& Device::unit(std::optional<u32> number) const {
  if (number && *number >= units_.size())
    throw bad_input("there is no module {}; {} loaded", *number, counted(units_.size(), "module"));
  return number ? units_[*number] : all_;
}

const Module& Device::load_object(CodeObject object) {
  const u64 base = memory.reserve(object.image_size);
  for (const amdgpu::Section& section : object.sections) {
    const Permission data = section.writable ? Permission::Write : Permission::Read;
    const auto& allocation = memory.allocate_at(base + section.offset, section.name, section.size,
                                                section.executable ? Permission::Execute : data);
    std::ranges::copy(section.bytes, allocation.host);
  }
  for (const amdgpu::Symbol& symbol : object.symbols) {
    if (symbol.kind != amdgpu::Symbol::Kind::Undefined) continue;
    memory.allocate_at(base + symbol.offset, fmt::format("the undefined symbol {}", symbol.name), 0, Permission::Read);
  }
  for (const amdgpu::Fixup& fixup : object.fixups) {
    const u64 value = (base + fixup.target) >> (fixup.part == amdgpu::Fixup::Part::HighWord ? 32 : 0);
    std::memcpy(memory.find(base + fixup.offset)->at(base + fixup.offset), &value,
                fixup.part == amdgpu::Fixup::Part::Whole ? 8 : 4);
  }
  for (const auto& [offset, word] : object.scratch_words)
    std::memcpy(memory.find(base + offset)->at(base + offset),
                &amd::scratch_descriptor(memory::kScratchAddress, {object.target, 64})[word], 4);
  return modules_.emplace_back(Module{std::move(object), base});
}

memory::Window Device::variable(std::string_view name, std::optional<u32> number) const {
  const auto [address, size] = unit(number).variables[unit(number).variable_names.find_variable(name)];
  const memory::Allocation* section = memory.find(address);
  if (section == nullptr || !section->holds(address, size))
    throw bad_input("variable '{}' lies outside its section", name);
  return {address, size, section->at(address)};
}

LoadedKernel& Device::kernel_for(const LaunchRequest& request) const {
  const Unit& code = unit(request.unit);
  return *code.kernels[located(request.place, [&] { return code.kernel_names.find_kernel(request.kernel); })];
}

void Device::launch(const LaunchRequest& request, const RunOptions& options, Outcome& outcome) {
  LoadedKernel& kernel = kernel_for(request);
  if (options.fuses && ptx_modules_.empty()) throw bad_input("--fuse would have no effect, since this is not PTX");
  kernel.run(request, memory, options, kernel.cache, outcome);
}

}  // namespace lanewise::sim
