// What lowering needs to know about a whole function: which values are the same in all of a warp's threads, where
// those threads may be on different paths, and which slot holds each register.
#pragma once

#include <functional>
#include <unordered_map>

#include "sim/ir/op.hpp"
#include "sim/ptx/flow.hpp"

namespace lanewise::sim::nv {

struct Home {
  /// Its index counts from the first passing register, or else from the function's first.
  Slot slot;
  /// It is set once, to this constant, address or special register, and has no slot.
  const ptx::Operand* alias = nullptr;
  /// It lives only while one path runs on, so all functions share its slot and a write needs no mask.
  bool passing = false;
  bool uniform = true;
  bool is_read = false;
};

struct InstructionPlan {
  u32 position = 0;  ///< in FunctionPlan::order
  bool starts_block = false;
  bool divergent = false;  ///< other threads of the warp may be elsewhere
  bool uniform = false;    ///< it is computed once, on scalars
};

struct RegisterCounts {
  unsigned scalars = 0;
  unsigned vectors = 0;

  void raise_to(const RegisterCounts& other) {
    *this = {std::max(scalars, other.scalars), std::max(vectors, other.vectors)};
  }
};

/// An instruction that reads a product which ptxas may fuse with an add or sub: that sum itself, or a neg or mov on
/// the way to it.
struct ProductUse {
  u32 producer = 0;  ///< the mul, neg or mov whose result it reads
  unsigned operand = 0;
  bool negated = false;  ///< by an odd number of negs, its own included
};

struct FunctionPlan {
  const ptx::Function* function = nullptr;
  std::vector<Home> homes;
  std::vector<InstructionPlan> instructions;
  std::vector<u32> order;  ///< of the instructions
  std::unordered_map<u32, ProductUse> product_uses;
  /// For each producer of a product that is fused: the first of the registers that keep the two factors.
  /// Invariant: they are the factors of the value that this instruction last wrote, so a neg or mov has its own copy.
  std::unordered_map<u32, unsigned> kept_factors;
  RegisterCounts passing;
  /// A .func's first two vectors are its return address and its frame's address.
  RegisterCounts own;
};

constexpr unsigned kLinkRegister = 0;
constexpr unsigned kFrameRegister = 1;

FunctionPlan plan_function(const ptx::Module& module, const ptx::Function& function, bool fuses);

/// Sets `uniform` and `divergent`, for homes whose aliases are known.
void find_uniform_values(const ptx::Module& module, const Flow& flow, FunctionPlan& plan);

/// Which registers are set before they are read in one stretch of code, and named in no other. A stretch is a basic
/// block, cut at each wait for which `cuts` holds.
std::vector<bool> find_passing_registers(const ptx::Function& function, const Flow& flow,
                                         const std::function<bool(u32)>& cuts);

void allocate_registers(const Flow& flow, FunctionPlan& plan);

/// Calls `action` for each register that an instruction names, its guard included.
template <class Action>
void for_each_register(const ptx::Instruction& instruction, Action action) {
  if (instruction.guard.is(ptx::Operand::Kind::Register)) action(instruction.guard);
  for (const ptx::Operand& operand : instruction.operands) {
    if (operand.is(ptx::Operand::Kind::Register)) action(operand);
  }
}

/// Whether a variable's address depends on the stack pointer.
bool is_in_callee_frame(const ptx::Module& module, const ptx::Function& function, const ptx::Operand& variable);

}  // namespace lanewise::sim::nv
