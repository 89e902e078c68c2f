// The values that a wave's registers have in the code being built. One is loaded when it is first read.
#pragma once

#include "sim/jit/ir.hpp"
#include "sim/jit/liveness.hpp"

namespace lanewise::sim::jit {

/// Wherever `lanes` is a parameter, it is a mask, or null for all lanes.
class RegisterCache {
 public:
  RegisterCache(Ir& ir, const RegisterLayout& layout, Value* file) : ir_(&ir), layout_(&layout), file_(file) {}

  /// These are right in `lanes`, and may be anything in the others.
  Value* word(const Slot& slot, Value* lanes = nullptr);
  Value* pair(const Slot& slot, Value* lanes = nullptr);
  /// A slot of type Bool as an integer of the wave's size.
  Value* mask(const Slot& slot);

  /// `value` has 32 or 64 bits.
  void set(const Slot& slot, Value* value, Value* lanes = nullptr);
  /// The register already holds this.
  void know(const Slot& slot, Value* value) { cells_[key_of(slot)] = {.word = value}; }
  void know_full(const Slot& mask_slot);

  void write_back(const Live& live);
  void forget() { cells_.clear(); }

 private:
  /// A masked write is blended only when something needs the other lanes, and 64 bits are split only when something
  /// needs a word.
  struct Cell {
    Value* word = nullptr;
    Value* pair = nullptr;
    unsigned which = 0;  ///< word of the pair
    Value* lanes = nullptr;
    Value* others = nullptr;
    bool is_dirty = false;
  };

  using Key = std::pair<Slot::Kind, u16>;

  static Key key_of(const Slot& slot) { return {slot.kind, slot.index}; }
  Value* load(const Slot& slot);

  Ir* ir_;
  const RegisterLayout* layout_;
  Value* file_;
  std::map<Key, Cell> cells_;
};

}  // namespace lanewise::sim::jit
