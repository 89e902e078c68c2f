// Turns one block's Ops into IR.
#pragma once

#include <functional>
#include <set>

#include "sim/jit/registers.hpp"

namespace lanewise::sim::jit {

/// What all the blocks of a function share.
struct Function {
  Ir& ir;
  Code& code;
  const Liveness& liveness;
  Value* file;
  Value* machine;
  Value* frame;

  /// A block that returns to the interpreter.
  [[nodiscard]] llvm::BasicBlock* depart(const Departure& departure) const;
  [[nodiscard]] llvm::BasicBlock* returning(u32 result) const;
  /// Adds the active lanes of that many instructions to the machine's count.
  void count_lanes(Value* mask, u64 instructions) const;
};

#pragma clang diagnostic ignored "-Winvalid-offsetof"
#define LANEWISE_FIELD(function, field) (function).ir.at((function).machine, offsetof(Machine, field))

class BlockEmitter {
 public:
  BlockEmitter(const Function& function, u32 index, Registers& registers);

  /// Leaves every live register in memory too.
  void emit_ops();

 private:
  /// The part of a window that a stretch's accesses from one base address reach. It is checked once, at the first.
  struct Reach {
    Value* host = nullptr;  ///< for the base address
    llvm::Instruction* start = nullptr;
    llvm::Instruction* end = nullptr;
  };

  /// The Ops since the last commit.
  struct Stretch {
    u32 first_op = 0;
    llvm::BasicBlock* on_bad_access = nullptr;
    std::vector<std::function<void()>> effects;
    std::set<Shape::Home> stored_to;
    std::map<std::tuple<Value*, Value*, Value*, std::array<u32, kMaxLanes>>, Value*> origins;
    std::map<std::tuple<Value*, Value*, Shape::Home, Value*, bool, u64>, Reach> reaches;
    std::set<std::tuple<Value*, Value*, u64, u64>> alignments;
  };

  /// Each of these gives false, having written nothing, for an Op that the interpreter's handler must do.
  bool emit_op(const Op& op);
  bool emit_compute(const Op& op);
  bool emit_gather(const Op& op);
  bool emit_access(const Op& op);

  /// Checks the stretch's doubts, and makes its effects real.
  void commit();
  void call_out();

  Value* source(const Slot& slot, Type type, Value* lanes);
  /// Null for all lanes.
  Value* lanes_of(const Slot& mask);
  void write(const Slot& slot, Value* value, Value* lanes);
  void write_flags(const Slot& slot, Value* flags, Value* lanes);
  Value* permute_by(Value* data, Value* from);

  void require(Value* holds);
  Value* origin_of(const Op& op, const Shape& shape, Value* lanes);
  Value* host_address(const Op& op, const Shape& shape, Value* lanes);
  Reach check_reach(const Shape& shape, Value* base, Value* skips);

  const Function& function_;
  Ir& ir_;
  const Setting& setting_;
  u32 index_;
  const RegionBlock& block_;
  Registers& registers_;
  std::vector<Live> live_;
  u32 op_ = 0;
  Stretch stretch_;
  /// The last call-out, while no code has followed it.
  Fragment* open_fragment_ = nullptr;
};

/// Fills in the function, which takes the arguments of Code::run, and the code's tables.
void emit_region(llvm::Function& function, Code& code);

}  // namespace lanewise::sim::jit
