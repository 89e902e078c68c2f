// The function that is being built, and what its arithmetic has assumed so far.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <span>

#include "sim/jit/lanes.hpp"

namespace lanewise::sim::jit {

/// While one lives, it is its thread's current one.
class Ir : public llvm::IRBuilder<> {
 public:
  Ir(llvm::LLVMContext& context, unsigned its_wave_size, unsigned its_host_lanes);
  Ir(const Ir&) = delete;
  Ir& operator=(const Ir&) = delete;
  ~Ir();

  /// A condition that must be false in the lanes of the mask `lanes`, which is null for all.
  struct Guard {
    llvm::Instruction* condition;
    Value* lanes = nullptr;
  };

  unsigned wave_size;
  unsigned host_lanes;  ///< of 32 bits, in a host register
  bool speculates = true;
  bool gave_up = false;
  std::vector<Guard> guards;

  /// Whether any guard has come true, or null if there was none. Forgets them.
  Value* any_guard_fails();

  Value* cast_bits(Value* value, llvm::Type* type);
  /// A vector of `count` lanes, by default the wave's, whether `value` is one already or a scalar.
  Value* spread(Value* value, unsigned count = 0);
  /// Between a lane mask and a flag for each lane.
  Value* flags_of(Value* mask);
  Value* mask_of(Value* flags);
  Value* blend(Value* mask, Value* chosen, Value* others);
  Value* lane_of(Value* value, Value* lane);
  Value* join_words(Value* low, Value* high);
  Value* word_of(Value* pair, unsigned which);
  Value* table(std::span<const u32> words);

  Value* at(Value* base, u64 offset) { return CreatePtrAdd(base, getInt64(offset)); }
  Value* load(llvm::Type* type, Value* address) { return CreateAlignedLoad(type, address, llvm::Align(1)); }
  void store(Value* value, Value* address) { CreateAlignedStore(value, address, llvm::Align(1)); }
  void add_to(Value* counter, Value* amount) { store(CreateAdd(load(getInt64Ty(), counter), amount), counter); }

  llvm::BasicBlock* add_block();
  /// Goes on in a new block if `holds`, as it nearly always will.
  void require(Value* holds, llvm::BasicBlock* otherwise);
};

inline bool is_uniform(const Value* value) { return !value->getType()->isVectorTy(); }

inline unsigned lanes_in(const Value* value) {
  return is_uniform(value) ? 1 : llvm::cast<llvm::FixedVectorType>(value->getType())->getNumElements();
}

}  // namespace lanewise::sim::jit
