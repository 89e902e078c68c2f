// A kernel and the functions that it can reach, laid out in code and in registers.
#pragma once

#include "sim/machine/program.hpp"
#include "sim/ptx/loaded_module.hpp"

namespace lanewise::sim::nv {

/// The registers at the start of every warp's scalars and vectors.
enum FixedScalar : u8 {
  kActiveLanes,
  kReleasedLanes,
  kSpare,
  kBlockId = kSpare + 4,
  kWarpId = kBlockId + 3,
  // These come from the launch, so that lowered code serves any.
  kGridSize,
  kBlockSize = kGridSize + 3,
  kParameters = kBlockSize + 3,  ///< their address
  kDynamicShared = kParameters + 2,
  kTotalShared,
  kCarry,
  kStagedVote,
  kFixedScalars
};
enum FixedVector : u8 { kThreadId, kStackPointer = kThreadId + 3, kStaged, kFixedVectors = kStaged + 2 };

/// An instruction has an address for each point at which a block may start.
enum Phase : u8 {
  kEntered,  ///< by a call, if it is its function's first
  kStart,
  kGuardPassed,
  kResumed,  ///< after its call or its wait
  kPhases,
};

/// What a function owes to the kernel that reaches it.
struct PlacedFunction {
  const FunctionPlan* plan = nullptr;
  u64 frame_bytes = 0;
  RegisterCounts base;
  unsigned component = 0;  ///< functions that can call each other share one, and share registers
  u64 first_position = 0;  ///< in the kernel's code

  [[nodiscard]] const ptx::Function& code() const { return *plan->function; }
  [[nodiscard]] u64 address_of(u32 instruction, Phase phase) const {
    return ((first_position + plan->instructions[instruction].position) * kPhases) + phase;
  }
};

struct KernelPlan : KernelOutline {
  KernelPlan(const LoadedModule& module, const ptx::Function& kernel, bool fuses);
  KernelPlan(const KernelPlan&) = delete;
  KernelPlan& operator=(const KernelPlan&) = delete;
  ~KernelPlan() = default;

  struct Place {
    const PlacedFunction* function;
    u32 index;

    [[nodiscard]] const ptx::Instruction& instruction() const { return function->code().instructions[index]; }
  };

  [[nodiscard]] const PlacedFunction& kernel() const { return functions[0]; }
  /// Null for one that has no body, or that the kernel cannot reach.
  [[nodiscard]] const PlacedFunction* callee(const ptx::Function& definition) const;
  [[nodiscard]] bool has_code_at(u64 address) const { return address / kPhases < positions; }
  [[nodiscard]] Place place_of(u64 address) const;

  bool fuses;
  std::vector<PlacedFunction> functions;
  std::unordered_map<u32, u32> function_index;  ///< by the index in the module
  std::vector<const PlacedFunction*> code;      ///< callees before their callers, so that a call is finished first
  u64 positions = 0;                            ///< one for each instruction
  RegisterLayout layout;
};

}  // namespace lanewise::sim::nv
