// A compiler's output, and that output on a device of its own.
#pragma once

#include <bitset>
#include <set>
#include <unordered_map>

#include "runtime/amd_module.hpp"
#include "runtime/ptx_module.hpp"
#include "verify/build.hpp"

namespace lanewise::verify {

struct Compiled {
  /// One of these two is there.
  std::optional<amdgpu::CodeObject> object;
  std::string ptx;
  std::string log;      ///< what llc printed
  std::string warning;  ///< about how it was made; may be empty
};

/// Which pointers and values a kernel is passed, by the enable bits of its descriptor.
using UserSgprs = std::bitset<7>;

class LoadedCode {
 public:
  /// Adds a kernel that calls it for each of `functions` that is a PTX .func.
  LoadedCode(const Compiled& its_compiled, const Build& its_build, std::span<const std::string> functions);

  /// Puts the variables back as they were loaded.
  void restore();

  /// These throw status 4 if the code has no such function.
  [[nodiscard]] const amdgpu::Symbol& symbol(const std::string& name) const;
  [[nodiscard]] const ptx::Function& ptx_function(const std::string& name) const;
  /// Null if there is no descriptor of that name.
  [[nodiscard]] const amdgpu::Kernel* kernel(const std::string& name) const;

  /// The module as the vendor's kind, which it must be.
  [[nodiscard]] const runtime::AmdModule& amd() const { return dynamic_cast<const runtime::AmdModule&>(module); }
  [[nodiscard]] const ptx::Module& ptx() const { return dynamic_cast<const runtime::PtxModule&>(module).code(); }

  const Compiled& compiled;
  const Build& build;
  runtime::Device device;
  runtime::Module& module;
  /// For the kernel that runs next, if it has no descriptor and this is known.
  std::optional<UserSgprs> user_sgprs;
  /// The first that each check has given, by the check's name.
  std::map<std::string, std::string> warnings;

 private:
  std::unordered_map<std::string_view, const amdgpu::Symbol*> symbols_;
  std::unordered_map<std::string_view, const amdgpu::Kernel*> kernels_;
  std::unordered_map<std::string_view, const ptx::Function*> ptx_functions_;
  std::vector<std::pair<memory::Window, std::vector<u8>>> variables_;
};

constexpr std::string_view kCallerPrefix = "lanewise_calls_";

/// A caller's thread has a record in its one argument: a word that says whether to call, and then each parameter and
/// the result. These are their offsets, and last the record's size.
std::vector<u64> record_offsets(const ptx::Module& module, const ptx::Function& function);

}  // namespace lanewise::verify
