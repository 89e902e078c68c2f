#include "sim/device.hpp"

#include <boost/core/demangle.hpp>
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

bool answers_to(std::string_view symbol, std::string_view name) {
  if (!symbol.starts_with("_Z")) return symbol == name;
  const std::string full = boost::core::demangle(std::string(symbol).c_str());
  std::string_view plain = full;
  if (plain.starts_with("void ")) plain.remove_prefix(5);
  return symbol == name || plain == name || plain.substr(0, plain.find('(')) == name;
}

std::string choices(std::string_view noun, std::string_view wanted, std::vector<std::string_view> names) {
  if (names.empty()) return fmt::format("; the code has no {}", noun);
  std::string near_miss = suggestion(wanted, names);
  if (!near_miss.empty()) return near_miss;
  constexpr size_t kShown = 12;
  const size_t count = names.size();
  names.resize(std::min(count, kShown));
  return fmt::format("; the {} are {}{}", noun, join(names), count > kShown ? ", ..." : "");
}

}  // namespace

size_t find_kernel(std::span<const std::string_view> symbols, std::string_view name) {
  if (const auto exact = std::ranges::find(symbols, name); exact != symbols.end())
    return static_cast<size_t>(exact - symbols.begin());
  std::map<std::string_view, size_t> matches;
  for (size_t index = 0; index < symbols.size(); ++index) {
    if (name.empty() || answers_to(symbols[index], name)) matches.try_emplace(symbols[index], index);
  }
  if (matches.size() == 1) return matches.begin()->second;
  const std::vector all(symbols.begin(), symbols.end());
  if (all.empty())
    throw bad_input(
        "the code has no kernel; one needs a descriptor, as the amdgcn-amd-amdhsa triple gives it, or is a PTX .entry");
  if (name.empty()) throw bad_input("say which kernel to run, with `kernel:`{}", choices("kernels", "", all));
  throw bad_input("{} kernel is named '{}'{}", matches.empty() ? "no" : "more than one", name,
                  choices("kernels", name, all));
}

u32 Device::load(Code code, const RunOptions& options, Outcome& outcome) {
  Unit added;
  for (CodeObject& object : code.objects) {
    load_object(std::move(object), options, outcome);
    added.objects.push_back(&modules_.back());
  }
  for (ptx::Module& module : code.modules)
    added.modules.push_back(&ptx_modules_.emplace_back(std::move(module), code.sm, memory));
  std::ranges::copy(added.objects, std::back_inserter(all_.objects));
  std::ranges::copy(added.modules, std::back_inserter(all_.modules));
  units_.push_back(std::move(added));
  return static_cast<u32>(units_.size() - 1);
}

const Device::Unit& Device::unit(std::optional<u32> number) const {
  if (number && *number >= units_.size())
    throw bad_input("there is no module {}; {} loaded", *number, counted(units_.size(), "module"));
  return number ? units_[*number] : all_;
}

void Device::load_object(CodeObject object, const RunOptions& options, Outcome& outcome) {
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
                &amd::BufferDescriptor::for_gfx9_scratch(memory::kScratchAddress)[word], 4);
  const Module& module = modules_.emplace_back(Module{std::move(object), base});
  for (const Kernel& kernel : module.object.kernels) {
    if (kernel.is_initializer)
      amd::run_kernel(module, kernel, {.place = kernel.name}, memory, options, caches_[&kernel], outcome);
  }
}

memory::Window Device::variable(std::string_view name, std::optional<u32> number) const {
  std::vector<std::string_view> all;
  for (const Module* each : unit(number).objects) {
    const Module& module = *each;
    for (const amdgpu::Symbol& symbol : module.object.symbols) {
      if (symbol.kind != amdgpu::Symbol::Kind::Variable || symbol.name.ends_with(".kd")) continue;
      all.emplace_back(symbol.name);
      if (!answers_to(symbol.name, name)) continue;
      const u64 address = module.base + symbol.offset;
      const memory::Allocation* section = memory.find(address);
      if (section == nullptr || !section->holds(address, symbol.size))
        throw bad_input("variable '{}' lies outside its section", name);
      return {address, symbol.size, section->at(address)};
    }
  }
  for (const nv::LoadedModule* each : unit(number).modules) {
    const nv::LoadedModule& module = *each;
    for (u32 index = 0; index < module.addresses.size(); ++index) {
      const ptx::Variable& variable = module.code.variables[index];
      const memory::Allocation* const home =
          module.addresses[index] != 0 ? memory.find(module.generic_address(index)) : nullptr;
      if (home == nullptr) continue;
      if (answers_to(variable.name, name)) return *home;
      all.push_back(variable.name);
    }
  }
  throw bad_input("no variable is named '{}'{}", name, choices("variables", name, all));
}

void Device::launch(const LaunchRequest& request, const RunOptions& options, Outcome& outcome) {
  std::vector<std::string_view> symbols;
  std::vector<std::function<void()>> launchers;
  for (const Module* module : unit(request.unit).objects) {
    for (const Kernel& kernel : module->object.kernels) {
      if ((kernel.is_initializer || kernel.is_finalizer) && kernel.name != request.kernel) continue;
      symbols.emplace_back(kernel.name);
      launchers.emplace_back(
          [&, module] { amd::run_kernel(*module, kernel, request, memory, options, caches_[&kernel], outcome); });
    }
  }
  for (const nv::LoadedModule* module : unit(request.unit).modules) {
    for (const ptx::Function& kernel : module->code.functions) {
      if (!kernel.is_kernel || !kernel.is_defined) continue;
      symbols.push_back(kernel.name);
      launchers.emplace_back(
          [&, module] { nv::run_kernel(*module, kernel, request, memory, options, caches_[&kernel], outcome); });
    }
  }
  launchers[located(request.place, [&] { return find_kernel(symbols, request.kernel); })]();
}

}  // namespace lanewise::sim
