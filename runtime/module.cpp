#include "runtime/module.hpp"

#include "base/error.hpp"

namespace lanewise::runtime {

void add_types(KernelInfo& kernel, const config::Signatures& signatures) {
  const auto signature = signatures.find(kernel.symbol);
  if (signature == signatures.end()) return;
  auto type = signature->second.begin();
  for (ParameterInfo& parameter : kernel.parameters) {
    if (!parameter.is_hidden() && type != signature->second.end()) parameter.type = *type++;
  }
}

Kernel::Kernel(std::string symbol, KernelRole role, const config::Signatures& signatures)
    : signatures_(signatures), symbol_(std::move(symbol)), role_(role) {
  if (const auto found = signatures.find(symbol_); found != signatures.end()) signature_ = &found->second;
}

void Kernel::check_types(std::span<const sim::Argument> arguments, std::span<const config::ArgumentType> types) const {
  if (signature_ != nullptr) config::check_types(*signature_, arguments, types);
}

Module::Module(config::Signatures signatures, memory::GlobalMemory& memory)
    : signatures_(std::move(signatures)), arena_(memory, memory::Arena::Owner::Module) {}

void Module::add_kernel(std::unique_ptr<Kernel> kernel) {
  kernel_names_.add(kernel->symbol(), kernel->role() != KernelRole::Entry);
  kernels_.push_back(std::move(kernel));
}

void Module::add_variable(std::string_view symbol, u64 address, u64 size) {
  variable_names_.add(symbol);
  variables_.push_back({address, size});
}

Kernel& Module::kernel(std::string_view name) const { return *kernels_[kernel_names_.find_kernel(name)]; }

memory::Window Module::variable(std::string_view name) const {
  const auto [address, size] = variables_[variable_names_.find_variable(name)];
  const std::optional<memory::Window> section = arena_.memory().window_at(address);
  if (!section || !section->holds(address, size)) throw bad_input("variable '{}' lies outside its section", name);
  return {address, size, section->at(address)};
}

}  // namespace lanewise::runtime
