#include "sim/jit/register_cache.hpp"

#include <llvm/Analysis/VectorUtils.h>

namespace lanewise::sim::jit {

Value* RegisterCache::load(const Slot& slot) {
  if (slot.kind == Slot::Kind::Scalar) return ir_->load(ir_->getInt32Ty(), ir_->at(file_, u64{4} * slot.index));
  llvm::SmallVector<Value*, 2> rows;
  for (unsigned row = 0; row < layout_->rows(); ++row) {
    rows.push_back(ir_->load(llvm::FixedVectorType::get(ir_->getInt32Ty(), kRowLanes),
                             ir_->at(file_, layout_->vector_offset(slot.index, row))));
  }
  return rows.size() == 1 ? rows[0] : llvm::concatenateVectors(*ir_, rows);
}

Value* RegisterCache::word(const Slot& slot, Value* lanes) {
  if (!slot.present() || slot.is_constant()) return ir_->getInt32(static_cast<u32>(slot.value));
  Cell& cell = cells_[key_of(slot)];
  if (cell.word == nullptr) cell.word = cell.pair != nullptr ? ir_->word_of(cell.pair, cell.which) : load(slot);
  if (cell.lanes != nullptr && cell.lanes != lanes)
    cell = {.word = ir_->blend(cell.lanes, cell.word, cell.others), .is_dirty = cell.is_dirty};
  return cell.word;
}

Value* RegisterCache::pair(const Slot& slot, Value* lanes) {
  if (!slot.present() || slot.is_constant()) return ir_->getInt64(slot.value);
  Cell& low = cells_[key_of(slot)];
  Cell& high = cells_[key_of(slot.word(1))];
  const auto holds = [&](const Cell& cell, unsigned which) {
    return cell.pair != nullptr && cell.pair == low.pair && cell.which == which &&
           (cell.lanes == nullptr || cell.lanes == lanes);
  };
  if (holds(low, 0) && holds(high, 1)) return low.pair;
  Value* const first = word(slot, lanes);
  low.pair = high.pair = ir_->join_words(first, word(slot.word(1), lanes));
  low.which = 0;
  high.which = 1;
  return low.pair;
}

Value* RegisterCache::mask(const Slot& slot) { return layout_->wave_size == 64 ? pair(slot) : word(slot); }

void RegisterCache::set(const Slot& slot, Value* value, Value* lanes) {
  if (!slot.present()) return;
  const bool is_pair = value->getType()->getScalarSizeInBits() == 64;
  for (unsigned which = 0; which < (is_pair ? 2 : 1); ++which) {
    Cell& cell = cells_[key_of(slot.word(which))];
    Value* const others = lanes == nullptr ? nullptr : cell.lanes == lanes ? cell.others : word(slot.word(which));
    cell = {is_pair ? nullptr : value, is_pair ? value : nullptr, which, lanes, others, true};
  }
}

void RegisterCache::know_full(const Slot& mask_slot) {
  const Value* const lanes = mask(mask_slot);
  for (auto& [key, cell] : cells_) cell.lanes = cell.lanes == lanes ? nullptr : cell.lanes;
  for (unsigned row = 0; row < layout_->rows(); ++row) {
    Cell& cell = cells_[key_of(mask_slot.word(row))];
    cell = {.word = ir_->getInt32(~0U), .is_dirty = cell.is_dirty};
  }
}

void RegisterCache::write_back(const Live& live) {
  for (auto& [key, cell] : cells_) {
    const Slot slot{.kind = key.first, .index = key.second};
    if (!std::exchange(cell.is_dirty, false) || !live.has(slot)) continue;
    Value* const value = word(slot);
    if (slot.kind == Slot::Kind::Scalar) {
      ir_->store(value, ir_->at(file_, u64{4} * slot.index));
      continue;
    }
    for (unsigned row = 0; row < layout_->rows(); ++row) {
      // Volatile keeps LLVM from making a blend into a masked store, which the next load would have to wait for.
      ir_->CreateAlignedStore(
          ir_->CreateShuffleVector(ir_->spread(value), llvm::createSequentialMask(row * kRowLanes, kRowLanes, 0)),
          ir_->at(file_, layout_->vector_offset(slot.index, row)), llvm::Align(64), llvm::isa<llvm::SelectInst>(value));
    }
  }
}

}  // namespace lanewise::sim::jit
