#include "sim/jit/transfer.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include "sim/machine/observer.hpp"

namespace lanewise::sim::jit {

Transfer::Transfer(Ir& ir, const Op& op, const AccessPattern& pattern)
    : ir_(&ir),
      op_(&op),
      pattern_(&pattern),
      element_bytes_(std::min<unsigned>(op.access.bytes, 4)),
      words_(op.access.bytes / element_bytes_),
      element_(ir.getIntNTy(8 * element_bytes_)),
      is_uniform_(pattern.home != AccessPattern::Home::Private && std::ranges::max(pattern.offsets) == 0) {
  if (is_uniform_) return;
  for_each_lane(pattern.lanes, [&](unsigned lane) {
    for (unsigned word = 0; word < words_; ++word)
      collides_ = !owners_.insert_or_assign(element_of(lane, word), std::pair{lane, word}).second || collides_;
  });
  // A load may take in the gaps too.
  for (const auto& [element, owner] : owners_) {
    const bool extends = !pieces_.empty() && element - pieces_.back().first < ir.host_lanes &&
                         (op.kind != Op::Kind::Store || element == pieces_.back().first + pieces_.back().count);
    if (!extends) pieces_.push_back({element});
    pieces_.back().count = static_cast<unsigned>(element - pieces_.back().first + 1);
  }
}

u64 Transfer::element_of(unsigned lane, unsigned word) const {
  if (pattern_->home == AccessPattern::Home::Private) return (u64{word} * ir_->wave_size) + lane;
  return (pattern_->offsets[lane] / element_bytes_) + word;
}

bool Transfer::is_worthwhile() const {
  if (op_->kind != Op::Kind::Store) return pieces_.size() <= ir_->wave_size;
  return pieces_.size() <= (pattern_->is_always_full ? ir_->wave_size : ir_->wave_size / 2) &&
         (pattern_->is_always_full || !collides_);
}

/// The vectors have the host's length, and so has the result.
Value* Transfer::assemble(std::span<Value* const> vectors, std::span<const Pick> picks) const {
  const auto length = static_cast<int>(ir_->host_lanes);
  llvm::SmallVector<int, 16> used;
  for (const Pick& pick : picks) {
    if (pick.vector >= 0 && !llvm::is_contained(used, pick.vector)) used.push_back(pick.vector);
  }
  if (used.empty()) return vectors[0];
  Value* result = vectors[used[0]];
  llvm::SmallVector<int, 16> order(length, 0);
  for (size_t place = 0; place < picks.size(); ++place)
    order[place] = picks[place].vector == used[0] ? picks[place].element : static_cast<int>(place);
  if (used.size() == 1) return ir_->CreateShuffleVector(result, order);
  for (const int next : llvm::drop_begin(used)) {
    for (size_t place = 0; place < picks.size(); ++place) {
      if (picks[place].vector == next) order[place] = length + picks[place].element;
    }
    result = ir_->CreateShuffleVector(result, vectors[next], order);
    order = llvm::createSequentialMask(0, length, 0);
  }
  return result;
}

/// Each piece is `length` elements, and short ones share a vector. The last may reach into a window's slack.
std::vector<Value*> Transfer::load_pieces(Value* host, unsigned length) const {
  llvm::Type* const type = llvm::FixedVectorType::get(element_, length);
  std::vector<Value*> vectors;
  llvm::SmallVector<Value*, 16> parts;
  for (const Piece& piece : pieces_) {
    parts.push_back(ir_->load(type, ir_->at(host, piece.first * element_bytes_)));
    if (&piece == &pieces_.back()) parts.resize(ir_->host_lanes / length, parts.back());
    if (parts.size() * length < ir_->host_lanes) continue;
    vectors.push_back(parts.size() == 1 ? parts[0] : llvm::concatenateVectors(*ir_, parts));
    parts.clear();
  }
  return vectors;
}

Value* Transfer::widen(Value* elements) const {
  return emit_conversion(elements, {8 * element_bytes_, op_->access.sign_extends}, kScalar<u32>);
}

std::vector<Value*> Transfer::load(Value* host) const {
  std::vector<Value*> words;
  if (is_uniform_) {
    for (unsigned word = 0; word < words_; ++word)
      words.push_back(widen(ir_->load(element_, ir_->at(host, u64{4} * word))));
    return words;
  }
  const unsigned length = std::bit_ceil(std::ranges::max(pieces_, {}, &Piece::count).count);
  const std::vector<Value*> vectors = load_pieces(host, length);
  for (unsigned word = 0; word < words_; ++word) {
    std::vector<Pick> picks(ir_->wave_size);
    for_each_lane(pattern_->lanes, [&](unsigned lane) {
      const u64 element = element_of(lane, word);
      const auto piece = std::ranges::upper_bound(pieces_, element, {}, &Piece::first) - 1;
      const u64 place = (static_cast<u64>(piece - pieces_.begin()) * length) + element - piece->first;
      picks[lane] = {static_cast<int>(place / ir_->host_lanes), static_cast<int>(place % ir_->host_lanes)};
    });
    llvm::SmallVector<Value*, 8> parts;
    for (unsigned first = 0; first < ir_->wave_size; first += ir_->host_lanes)
      parts.push_back(assemble(vectors, std::span(picks).subspan(first, ir_->host_lanes)));
    words.push_back(widen(llvm::concatenateVectors(*ir_, parts)));
  }
  return words;
}

void Transfer::store(Value* host, std::span<Value* const> words, Value* lanes) const {
  const auto narrow = [&](Value* word) { return ir_->CreateTrunc(word, word->getType()->getWithNewType(element_)); };
  if (is_uniform_) {
    // Where lanes collide, the highest wins.
    Value* highest = ir_->getInt32(static_cast<u32>(std::bit_width(pattern_->lanes) - 1));
    if (lanes != nullptr && std::popcount(pattern_->lanes) > 1)
      highest = ir_->CreateXor(emit(Primitive::LeadingZeros, false, lanes), ir_->wave_size - 1);
    for (unsigned word = 0; word < words_; ++word)
      ir_->store(narrow(ir_->lane_of(words[word], highest)), ir_->at(host, u64{4} * word));
    return;
  }
  const unsigned length = ir_->host_lanes;
  std::vector<Value*> vectors;
  for (Value* const word : words) {
    for (unsigned first = 0; first < ir_->wave_size; first += length)
      vectors.push_back(
          narrow(ir_->CreateShuffleVector(ir_->spread(word), llvm::createSequentialMask(first, length, 0))));
  }
  for (const Piece& piece : pieces_) {
    std::vector<Pick> picks;
    llvm::SmallVector<int, 16> owners;
    for (unsigned element = 0; element < piece.count; ++element) {
      const auto [lane, word] = owners_.at(piece.first + element);
      picks.push_back({static_cast<int>(((word * ir_->wave_size) + lane) / length), static_cast<int>(lane % length)});
      owners.push_back(static_cast<int>(lane));
    }
    Value* const address = ir_->at(host, piece.first * element_bytes_);
    Value* const data =
        ir_->CreateShuffleVector(assemble(vectors, picks), llvm::createSequentialMask(0, piece.count, 0));
    if (lanes == nullptr) {
      ir_->store(data, address);
    } else {
      ir_->CreateMaskedStore(data, address, llvm::Align(1),
                             ir_->CreateShuffleVector(ir_->spread(ir_->flags_of(lanes)), owners));
    }
  }
}

}  // namespace lanewise::sim::jit
