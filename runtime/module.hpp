// Code that has been put into a device's memory, and its kernels. Each vendor derives its own from these.
#pragma once

#include "runtime/code_info.hpp"
#include "runtime/symbol_index.hpp"

namespace lanewise::runtime {

/// The handle that a launch takes. It keeps the kernel's lowered and compiled code, and lasts as long as its module.
class Kernel {
 public:
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  [[nodiscard]] const std::string& symbol() const { return symbol_; }
  [[nodiscard]] KernelRole role() const { return role_; }
  [[nodiscard]] virtual KernelInfo info() const = 0;

  /// Throws status 2 if the kernel would misread one of the arguments.
  void check_types(std::span<const sim::Argument> arguments, std::span<const config::ArgumentType> types) const;

 protected:
  Kernel(std::string symbol, KernelRole role, const config::Signatures& signatures);

  const config::Signatures& signatures_;

 private:
  friend class Device;

  virtual void run(const sim::LaunchRequest& request, memory::GlobalMemory& memory, const sim::RunOptions& options,
                   sim::Outcome& outcome) = 0;
  /// Drops what it has lowered of other modules' functions.
  virtual void forget_lowered_code() = 0;

  std::string symbol_;
  KernelRole role_;
  const config::Signature* signature_ = nullptr;
  /// The device's count of unloaded functions when this last ran.
  u64 code_epoch_ = 0;
};

/// The code of one file.
class Module {
 public:
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  virtual ~Module() = default;

  [[nodiscard]] virtual Vendor vendor() const = 0;
  [[nodiscard]] virtual std::vector<ImageInfo> images() const = 0;
  /// Whether another module's kernel could have called into it through a pointer.
  [[nodiscard]] virtual bool has_callable_code() const = 0;

  /// Both take a symbol or a C++ name, and throw status 2. An empty name finds the only kernel.
  [[nodiscard]] Kernel& kernel(std::string_view name) const;
  [[nodiscard]] memory::Window variable(std::string_view name) const;

  [[nodiscard]] std::span<const std::unique_ptr<Kernel>> kernels() const { return kernels_; }
  /// Its sections or variables, by address.
  [[nodiscard]] std::vector<const memory::Allocation*> allocations() const { return arena_.allocations(); }

 protected:
  Module(config::Signatures signatures, memory::GlobalMemory& memory);

  [[nodiscard]] const config::Signatures& signatures() const { return signatures_; }
  memory::Arena& arena() { return arena_; }
  void add_kernel(std::unique_ptr<Kernel> kernel);
  /// `symbol` must last as long as the module.
  void add_variable(std::string_view symbol, u64 address, u64 size);

 private:
  struct Variable {
    u64 address;
    u64 size;
  };

  config::Signatures signatures_;
  memory::Arena arena_;
  SymbolIndex kernel_names_;
  std::vector<std::unique_ptr<Kernel>> kernels_;
  SymbolIndex variable_names_;
  std::vector<Variable> variables_;
};

/// For Device::load.
std::unique_ptr<Module> make_module(TypedCode code, memory::GlobalMemory& memory);

}  // namespace lanewise::runtime
