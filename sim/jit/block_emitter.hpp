// Turns one block's Ops into IR.
#pragma once

#include <functional>
#include <set>

#include "sim/jit/register_cache.hpp"

namespace lanewise::sim::jit {

/// What all the blocks of a function share.
struct FunctionState {
  Ir& ir;
  CompiledRegion& code;
  const Liveness& liveness;
  Value* file;
  Value* machine;
  Value* frame;

  /// A block that returns to the interpreter.
  [[nodiscard]] llvm::BasicBlock* add_side_exit(const SideExit& side_exit) const;
  [[nodiscard]] llvm::BasicBlock* returning(u32 result) const;
  /// Adds the active lanes of that many instructions to the machine's count.
  void count_lanes(Value* mask, u64 instructions) const;
};

#pragma clang diagnostic ignored "-Winvalid-offsetof"
#define LANEWISE_FIELD(function, field) (function).ir.at((function).machine, offsetof(Machine, field))

class BlockEmitter {
 public:
  BlockEmitter(const FunctionState& function, u32 index, RegisterCache& registers);

  /// Leaves every live register in memory too.
  void emit_ops();

 private:
  /// The part of a window that a transaction's accesses from one base address reach. It is checked once, at the first.
  struct Reach {
    Value* host = nullptr;  ///< for the base address
    llvm::Instruction* start = nullptr;
    llvm::Instruction* end = nullptr;
  };

  /// The Ops since the last commit.
  struct Transaction {
    u32 first_op = 0;
    llvm::BasicBlock* on_bad_access = nullptr;
    std::vector<std::function<void()>> effects;
    std::set<AccessPattern::Home> stored_to;
    std::map<std::tuple<Value*, Value*, Value*, std::array<u32, kMaxLanes>>, Value*> origins;
    std::map<std::tuple<Value*, Value*, AccessPattern::Home, Value*, bool, u64>, Reach> reaches;
    std::set<std::tuple<Value*, Value*, u64, u64>> alignments;
  };

  /// Each of these gives false, having written nothing, for an Op that the interpreter's handler must do.
  bool emit_op(const Op& op);
  bool emit_compute(const Op& op);
  bool emit_gather(const Op& op);
  bool emit_access(const Op& op);

  /// Checks the transaction's guards, and makes its effects real.
  void commit();
  void call_out();

  Value* source(const Slot& slot, Type type, Value* lanes);
  /// Null for all lanes.
  Value* lanes_of(const Slot& mask);
  void write(const Slot& slot, Value* value, Value* lanes);
  void write_flags(const Slot& slot, Value* flags, Value* lanes);
  Value* permute_by(Value* data, Value* from);

  void require(Value* holds);
  Value* origin_of(const Op& op, const AccessPattern& pattern, Value* lanes);
  Value* host_address(const Op& op, const AccessPattern& pattern, Value* lanes);
  Reach check_reach(const AccessPattern& pattern, Value* base, Value* skips);

  const FunctionState& function_;
  Ir& ir_;
  const RegionContext& context_;
  u32 index_;
  const RegionBlock& block_;
  RegisterCache& registers_;
  std::vector<Live> live_;
  u32 op_ = 0;
  Transaction transaction_;
  /// The last call-out, while no code has followed it.
  CallOut* open_call_out_ = nullptr;
};

/// Fills in the function, which takes the arguments of CompiledRegion::run, and the code's tables.
void emit_region(llvm::Function& function, CompiledRegion& code);

}  // namespace lanewise::sim::jit
