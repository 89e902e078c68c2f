// Appends Ops to a block, and hands out the temporary registers that one instruction needs.
#pragma once

#include <initializer_list>

#include "sim/ir/register_layout.hpp"

namespace lanewise::sim {

using Sources = std::initializer_list<Slot>;

std::array<Slot, 4> source_array(Sources sources);

class BlockBuilder {
 public:
  /// The last registers of each kind in a RegisterLayout.
  static constexpr unsigned kScalarTemporaries = 56;
  static constexpr unsigned kVectorTemporaries = 42;
  /// The last temporaries, which no instruction is given.
  static constexpr unsigned kProfileVectors = 2;

  static Slot profile_vector(const RegisterLayout& layout, Type type) {
    return Slot::vector(layout.vectors - kProfileVectors, type);
  }

  explicit BlockBuilder(const RegisterLayout& layout) : layout_(layout) {}

  /// Frees the temporaries. The later parts of an instruction that spans blocks are not `counted`.
  void begin_instruction(u64 address, bool counted = true);
  /// Takes back all that was added since begin_instruction.
  void abandon_instruction();

  Slot vector_temporary(Type type, unsigned dwords = 0);
  Slot scalar_temporary(Type type);
  [[nodiscard]] unsigned vector_temporaries_in_use() const { return vectors_used_; }
  void free_vector_temporaries_from(unsigned first) { vectors_used_ = first; }
  [[nodiscard]] unsigned scalar_temporaries_in_use() const { return scalars_used_; }
  void free_scalar_temporaries_from(unsigned first) { scalars_used_ = first; }
  Slot lane_table(const LaneTable& values);
  /// `scale` times each lane's number.
  Slot lane_numbers(u32 scale = 1);

  void add(Op op);

  /// A vector result is written in the lanes of `mask`; a scalar one is computed once.
  void assign(const Slot& result, Operation operation, Sources sources, alu::Control control = {},
              const Slot& mask = {});
  void move(const Slot& result, const Slot& source, const Slot& mask = {});
  void call(Routine routine, const Slot& result, Sources sources, i64 immediate = 0, const Slot& mask = {});
  /// The first source is the condition, a scalar of 32 or 64 bits. The others are for the routine's message.
  void trap_if(Sources sources, Routine routine, i64 immediate = 0) {
    add({.kind = Op::Kind::TrapIf, .sources = source_array(sources), .immediate = immediate, .routine = routine});
  }
  /// Says what the Op that was just added does.
  void mark(Effect effect) { block_.ops.back().effect = effect; }
  void event(Effect effect, const Slot& mask = {}, Access access = {}, i64 immediate = 0) {
    add({.kind = Op::Kind::Event, .access = access, .effect = effect, .mask = mask, .immediate = immediate});
  }
  /// Computes into a temporary, which is a scalar if all the sources are.
  Slot value(Type type, Operation operation, Sources sources, alu::Control control = {});
  /// The same for an operation whose result has its first source's type.
  Slot value(Operation operation, Sources sources) { return value(sources.begin()->type, operation, sources); }
  Slot in_vector(const Slot& source);
  Slot extract(const Slot& source, unsigned offset, unsigned width);

  /// A lane mask as an integer of the wave's size.
  [[nodiscard]] Slot mask_bits(const Slot& mask) const {
    return mask.as(layout_.wave_size == 64 ? Type::U64 : Type::U32);
  }
  [[nodiscard]] bool is_temporary(const Slot& slot) const;
  [[nodiscard]] bool overlaps(const Slot& a, const Slot& b) const;

  Block& block() { return block_; }

 private:
  RegisterLayout layout_;
  Block block_;
  u64 address_ = 0;
  size_t ops_before_ = 0;
  u32 instructions_before_ = 0;
  u32 uncounted_before_ = 0;
  unsigned scalars_used_ = 0;
  unsigned vectors_used_ = 0;
};

/// Whether two slots share a register, in a wave of `wave_size` lanes.
bool overlap(const Slot& a, const Slot& b, unsigned wave_size);

}  // namespace lanewise::sim
