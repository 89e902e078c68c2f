#include "sim/device.hpp"

#include <boost/core/demangle.hpp>
#include <cstring>

#include "base/text.hpp"
#include "sim/amdgpu/kernel_program.hpp"

namespace lanewise::sim {
namespace {

using amdgpu::CodeObject;
using amdgpu::Kernel;
using memory::Permission;

bool answers_to(const std::string& symbol, std::string_view name) {
  if (!symbol.starts_with("_Z")) return symbol == name;
  const std::string full = boost::core::demangle(symbol.c_str());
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

std::pair<size_t, const Kernel*> find_kernel(std::span<const CodeObject* const> objects, std::string_view name) {
  std::vector<std::string_view> all;
  std::map<std::string_view, std::pair<size_t, const Kernel*>> matches;
  for (size_t index = 0; index < objects.size(); ++index) {
    for (const Kernel& kernel : objects[index]->kernels) {
      if (kernel.name == name) return {index, &kernel};
      if (kernel.is_initializer || kernel.is_finalizer) continue;
      all.emplace_back(kernel.name);
      if (name.empty() || answers_to(kernel.name, name)) matches.try_emplace(kernel.name, index, &kernel);
    }
  }
  if (matches.size() == 1) return matches.begin()->second;
  if (all.empty())
    throw bad_input("the code has no kernel; one needs a descriptor, as the amdgcn-amd-amdhsa triple gives it");
  if (name.empty()) throw bad_input("say which kernel to run, with `kernel:`{}", choices("kernels", "", all));
  throw bad_input("{} kernel is named '{}'{}", matches.empty() ? "no" : "more than one", name,
                  choices("kernels", name, all));
}

void Device::load(CodeObject object, const RunOptions& options, Outcome& outcome) {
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
  const Module& module = modules_.emplace_back(Module{std::move(object), base});
  for (const Kernel& kernel : module.object.kernels) {
    if (kernel.is_initializer) amd::run_kernel(module, kernel, {.place = kernel.name}, memory, options, outcome);
  }
}

memory::Window Device::variable(std::string_view name) const {
  std::vector<std::string_view> all;
  for (const Module& module : modules_) {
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
  throw bad_input("no variable is named '{}'{}", name, choices("variables", name, all));
}

void Device::launch(const LaunchRequest& request, const RunOptions& options, Outcome& outcome) {
  std::vector<const CodeObject*> objects;
  objects.reserve(modules_.size());
  for (const Module& module : modules_) objects.push_back(&module.object);
  const auto [index, kernel] = located(request.place, [&] { return find_kernel(objects, request.kernel); });
  amd::run_kernel(modules_[index], *kernel, request, memory, options, outcome);
}

}  // namespace lanewise::sim
