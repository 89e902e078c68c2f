// Moves values between registers and memory whose layout is known, with whole-vector loads, stores and shuffles.
#pragma once

#include <map>

#include "sim/jit/access_pattern.hpp"
#include "sim/jit/ir.hpp"

namespace lanewise::sim::jit {

class Transfer {
 public:
  Transfer(Ir& ir, const Op& op, const AccessPattern& pattern);

  /// Whether the code would be short enough to beat the interpreter's.
  [[nodiscard]] bool is_worthwhile() const;

  /// Gives each word of the result. `host` is the pattern's lowest address.
  [[nodiscard]] std::vector<Value*> load(Value* host) const;
  /// `lanes` is null for all, and is not empty.
  void store(Value* host, std::span<Value* const> words, Value* lanes) const;

 private:
  /// Elements that lie close together, and move as one vector. An element is a word, or all of a narrower access.
  struct Piece {
    u64 first;
    unsigned count;
  };

  /// Which element of which vector; -1 for any.
  struct Pick {
    int vector = -1;
    int element = -1;
  };

  [[nodiscard]] u64 element_of(unsigned lane, unsigned word) const;
  [[nodiscard]] Value* assemble(std::span<Value* const> vectors, std::span<const Pick> picks) const;
  [[nodiscard]] std::vector<Value*> load_pieces(Value* host, unsigned length) const;
  [[nodiscard]] Value* widen(Value* elements) const;

  Ir* ir_;
  const Op* op_;
  const AccessPattern* pattern_;
  unsigned element_bytes_;
  unsigned words_;
  llvm::Type* element_;
  bool is_uniform_;
  bool collides_ = false;
  /// For each element, the highest lane that touches it and that lane's word.
  std::map<u64, std::pair<unsigned, unsigned>> owners_;
  std::vector<Piece> pieces_;
};

}  // namespace lanewise::sim::jit
