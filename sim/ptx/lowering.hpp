// Lowers PTX instructions to Ops. Each row of instructions.txt names a function in one of the lower_*.cpp files, and
// this header has what those share.
#pragma once

#include "row_lowerings.hpp"
#include "sim/ir/block_builder.hpp"
#include "sim/machine/launch.hpp"
#include "sim/ptx/kernel_plan.hpp"
#include "sim/ptx/loaded_module.hpp"

namespace lanewise::sim::nv {

using ptx::DataType;
using ptx::Operand;
using ptx::StateSpace;

/// All that lowered code depends on. What differs from one launch to the next is read from FixedScalars.
struct LoweringSetup {
  const LoadedModule& module;
  const KernelPlan& plan;
  u8 perturbation = 0;
  bool orders_stores = false;
};

/// For routines: that of the running launch.
const LoweringSetup& setup_of(const WaveContext& context);

InstructionFacts facts_of(const LoweringSetup& setup, u64 address);

/// For routines that load or store a whole object.
std::span<u8> bytes_of(auto& value) { return {reinterpret_cast<u8*>(&value), sizeof value}; }

inline Slot word(u64 value) { return Slot::constant(value); }
inline Slot parameters_address() { return Slot::scalar(kParameters, Type::U64); }
inline Slot all_lanes() { return Slot::constant(~0U, Type::Bool); }
inline Slot no_lanes() { return Slot::constant(0, Type::Bool); }

class Lowering : public BlockBuilder {
 public:
  Lowering(const LoweringSetup& its_setup, u64 address);

  /// The block that starts at the address.
  Block lower();

  const LoweringSetup& setup;
  const PlacedFunction* placed = nullptr;
  const FunctionPlan* function = nullptr;
  u32 index = 0;
  Phase phase = kStart;

  [[nodiscard]] const ptx::Instruction& instruction() const { return function->function->instructions[index]; }
  [[nodiscard]] const InstructionPlan& facts() const { return function->instructions[index]; }
  [[nodiscard]] const ptx::Form& form() const { return *instruction().form; }
  [[nodiscard]] bool has(const ptx::Qualifier& qualifier) const { return form().has(qualifier); }
  template <class T>
  [[nodiscard]] T meaning(std::initializer_list<ptx::Meaning<T>> meanings) const {
    return ptx::meaning(form(), meanings);
  }
  [[nodiscard]] const DataType& type(size_t position = 0) const { return *form().types[position]; }
  [[nodiscard]] std::span<const Operand> operands(unsigned position) const { return instruction().at(position); }
  [[nodiscard]] const ptx::Variable& variable(const Operand& operand) const {
    return setup.module.code.variables[operand.index];
  }
  [[nodiscard]] const DataType& register_type(const Operand& operand) const {
    return *function->function->registers[operand.index];
  }

  [[nodiscard]] Slot active() const { return setup.plan.layout.active_lanes; }
  /// The active lanes whose guard holds.
  [[nodiscard]] Slot running() const { return guard_.present() ? guard_ : active(); }
  [[nodiscard]] bool guarded() const { return guard_.present(); }
  [[nodiscard]] Slot home(const Operand& operand) const;
  /// One of the function's own vectors.
  [[nodiscard]] Slot own_vector(unsigned number, Type its_type = Type::U32) const {
    return Slot::vector(placed->base.vectors + number, its_type);
  }
  [[nodiscard]] Slot frame() const { return function->function->is_kernel ? word(0) : own_vector(kFrameRegister); }

  Slot source(const Operand& operand, Type as);
  /// An operand in the type that the instruction takes it in.
  Slot in(unsigned position) { return source(operands(position)[0], form().operands[position].type->type); }
  /// A variable's address in its own state space, without the operand's offset.
  Slot address_of(const Operand& operand);

  Slot temporary(Type its_type, unsigned dwords = 0);
  /// Into a temporary. A Bool result is a lane mask.
  Slot compute(Type result, Operation operation, Sources sources, alu::Control control = {});
  /// The same for an operation whose result has its first source's type.
  Slot apply(Operation operation, Sources sources, alu::Control control = {}) {
    return compute(sources.begin()->type, operation, sources, control);
  }
  /// And, Or, Xor, AndNot or Not on lane masks.
  Slot combine(Operation operation, const Slot& a, const Slot& b = {});
  Slot choose(const Slot& mask, const Slot& if_set, const Slot& if_clear);
  Slot test(const Slot& a, unsigned outcomes, const Slot& b) {
    return compute(Type::Bool, Operation::Compare, {a, b.as(a.type)}, {.variant = static_cast<u8>(outcomes)});
  }
  /// A value of type `from` as an integer of 32 or 64 bits.
  Slot extend(const Slot& value, const DataType& from, unsigned bits);

  /// Writes a register, `first_word` words up. A temporary that is passed here cannot be used again.
  void set(const Operand& result, const Slot& value, unsigned first_word = 0);
  void finish(const Slot& value) { set(operands(0)[0], value); }
  /// Lets the last Op's result be passed to `set` and still be used again.
  void keep_last_op() { kept_ops_ = block().ops.size(); }
  /// For ld and cvt, whose registers may be wider than their type.
  void set_extended(const Operand& result, const Slot& value, const DataType& its_type);
  /// Writes the running lanes' bits of a lane mask.
  void merge(const Slot& mask, const Slot& value);

  [[nodiscard]] Location at(Phase other) const { return {placed->address_of(index, other)}; }
  [[nodiscard]] Location start_of(u32 other) const { return {placed->address_of(other, kStart)}; }
  void end(Exit::Kind kind, Location next = {}, const Slot& operand = {}, Location taken = {});
  void jump(Location target) { end(Exit::Kind::Split, target, no_lanes(), target); }
  /// Waits for the lanes of `members`, where the warp may be divided. True if the instruction is to go on, and
  /// false if the block has ended. `stage` may first put away what other paths are to read.
  bool converge(const Slot& members, u64 key, const std::function<void()>& stage = {});

  /// Frees the temporaries that were taken while it lived.
  class Scope {
   public:
    explicit Scope(Lowering& lowering)
        : lowering_(&lowering),
          scalars_(lowering.scalar_temporaries_in_use()),
          vectors_(lowering.vector_temporaries_in_use()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      lowering_->free_scalar_temporaries_from(scalars_);
      lowering_->free_vector_temporaries_from(vectors_);
    }

   private:
    Lowering* lowering_;
    unsigned scalars_;
    unsigned vectors_;
  };

 private:
  void lower_step();
  void lower_instruction();
  Slot special(const Operand& operand);
  bool redirect_last_op(const Slot& value, const Slot& result, const Slot& mask);

  Slot guard_;
  size_t kept_ops_ = 0;
  bool ended_ = false;
};

/// What a .func does when a call enters it, and when it returns.
void enter_function(Lowering& lowering);
void leave_function(Lowering& lowering);

/// The rounding and flushing that the instruction's qualifiers ask for, and NVIDIA's NaNs for `type`.
alu::FloatPolicy float_policy(const ptx::Form& form, Type type);
/// For a neg or mov, which may lie between a mul and the sum that it is fused with.
void pass_factors_on(Lowering& lowering);
/// Exact. A 16-bit float becomes an f32, and the others stay as they are.
Slot widened(Lowering& lowering, const Slot& value, bool canonical_nan = true);
/// Applies .sat, .relu and .satfinite.
Slot limit_float(Lowering& lowering, const Slot& value);

/// The memory order and scope in the instruction's qualifiers.
Access ordering_of(const ptx::Form& form);

/// The address `start` of an array, moved on by the register that indexes it, if the instruction has one.
Slot indexed(Lowering& lowering, const Slot& start, const Operand& array);
/// An Op for the running lanes, with its space and address set.
Op access_to(Lowering& lowering, const Operand& address, StateSpace space);
/// For an address that is already in a slot, in the form that `base` has it.
Op moved_to(const Op& base, const Slot& address);
Slot load(Lowering& lowering, Op op, unsigned bytes, const Slot& into = {});
void store(Lowering& lowering, Op op, unsigned bytes, const Slot& data);
/// Operands of one type, side by side in vector registers as they would lie in memory.
Slot pack(Lowering& lowering, std::span<const Operand> elements, const DataType& type);
void unpack(Lowering& lowering, std::span<const Operand> elements, const DataType& type, const Slot& packed);
/// Faults if the address of `op` is not a multiple of `bytes` in one of its lanes.
void require_alignment(Lowering& lowering, Op op, unsigned bytes);

}  // namespace lanewise::sim::nv
