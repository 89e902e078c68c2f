// A kernel and the functions that it can reach, laid out in code, registers, shared memory and stack frames.
#pragma once

#include "sim/program.hpp"
#include "sim/ptx/function_plan.hpp"

namespace lanewise::sim::nv {

/// The registers at the start of every warp's scalars and vectors.
enum FixedScalar : u8 {
  kActiveLanes,
  kReleasedLanes,
  kSpare,
  kBlockId = kSpare + 4,
  kWarpId = kBlockId + 3,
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

/// A call's results and then its arguments start the callee's frame, each in a multiple of this.
constexpr u64 kArgumentAlignment = 16;

struct KernelPlan {
  KernelPlan(const ptx::Module& module, const ptx::Function& kernel, bool fuses);

  struct Place {
    const FunctionPlan* function;
    u32 instruction;
  };

  /// Null for one that has no body, or that the kernel cannot reach.
  [[nodiscard]] const FunctionPlan* callee(u32 function) const;
  [[nodiscard]] static u64 address_of(const FunctionPlan& function, u32 instruction, Phase phase) {
    return (u64{function.instructions[instruction].position} * kPhases) + phase;
  }

  const ptx::Module* module;
  bool fuses;
  std::deque<FunctionPlan> functions;  ///< the kernel first
  std::unordered_map<const ptx::Function*, u32> function_index;
  std::vector<Place> code;  ///< callees before their callers, so that a call is finished first
  /// Of variables, in shared memory, their frame or the kernel's parameters.
  std::unordered_map<u32, u64> offsets;
  RegisterLayout layout;
  u64 declared_shared_bytes = 0;
  u64 static_shared_bytes = 0;  ///< dynamic shared memory starts here
  u64 parameter_bytes = 0;
  u64 frame_alignment = kArgumentAlignment;
  u64 frames_bytes = 0;  ///< of all the functions together
  bool uses_stack = false;
  bool copies_asynchronously = false;
  bool communicates = false;
  bool swaps_in_global_memory = false;
};

/// The bytes that a call's result or argument takes in a frame.
u64 argument_bytes(const ptx::Module& module, const ptx::Operand& operand);

}  // namespace lanewise::sim::nv
