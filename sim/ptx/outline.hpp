// What a kernel needs in order to launch, found without planning any code: the functions that it can reach, and
// where its variables lie. A module's text is read once for all its kernels.
#pragma once

#include <unordered_map>

#include "decoder/ptx/module.hpp"

namespace lanewise::sim::nv {

/// A call's results and then its arguments start the callee's frame, each in a multiple of this.
constexpr u64 kArgumentAlignment = 16;

/// The bytes that a call's result or argument takes in a frame.
u64 argument_bytes(const ptx::Module& module, const ptx::Operand& operand);

/// What code does that its launch must prepare for.
struct Uses {
  bool stack = false;
  bool asynchronous_copies = false;
  /// It has an atomic, or an access that other threads may watch, outside shared memory.
  bool communication = false;
  bool global_compare_and_swap = false;

  void add(const Uses& other);
};

struct FunctionOutline {
  /// Those with a body, or ModuleOutline::any_pointee(), each once and in the order of the calls.
  std::vector<u32> callees;
  std::vector<u32> shared_variables;
  u64 parameter_bytes = 0;  ///< of a kernel
  u64 frame_bytes = 0;
  u64 frame_alignment = kArgumentAlignment;
  Uses uses;
};

struct ModuleOutline {
  explicit ModuleOutline(const ptx::Module& module);

  /// Stands for the callee of every call through a pointer. It calls each function whose address is taken.
  [[nodiscard]] u32 any_pointee() const { return static_cast<u32>(functions.size() - 1); }

  /// One for each of the module's, and then any_pointee().
  std::vector<FunctionOutline> functions;
  /// Of each variable that lies in a frame or among a kernel's parameters.
  std::vector<u64> offsets;
};

struct KernelOutline {
  KernelOutline(const ptx::Module& module, const ModuleOutline& outline, const ptx::Function& kernel);

  /// Indices into ModuleOutline::functions, the kernel's first.
  std::vector<u32> reached;
  std::unordered_map<u32, u64> shared_offsets;
  u64 declared_shared_bytes = 0;
  u64 static_shared_bytes = 0;  ///< dynamic shared memory starts here
  u64 parameter_bytes = 0;
  u64 frame_alignment = kArgumentAlignment;
  u64 frame_bytes = 0;   ///< the kernel's own
  u64 frames_bytes = 0;  ///< of all the functions together
  Uses uses;
};

}  // namespace lanewise::sim::nv
