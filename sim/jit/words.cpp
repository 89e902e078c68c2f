// Between 64-bit lanes and the two words that registers hold them in.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/PatternMatch.h>

#include "alu/integer.hpp"
#include "sim/jit/ir.hpp"

namespace lanewise::sim::jit {
namespace {

using Word = Lanes<u32>;

struct Words {
  Word low;
  Word high;
};

constexpr unsigned kDeepest = 5;

Words shifted(const Words& words, bool is_left, unsigned count) {
  const auto [low, high] = words;
  if (count == 0) return words;
  if (count >= 32) return is_left ? Words{0, low << (count - 32)} : Words{high >> (count - 32), 0};
  return is_left ? Words{low << count, (high << count) | (low >> (32 - count))}
                 : Words{(low >> count) | (high << (32 - count)), high >> count};
}

/// The word that a 64-bit factor extends, or null.
Value* narrow_factor(Ir& ir, Value* factor, bool is_signed) {
  using namespace llvm::PatternMatch;
  if (Value* const same = llvm::getSplatValue(factor)) factor = same;
  const llvm::APInt* known = nullptr;
  if (match(factor, m_APInt(known)))
    return (is_signed ? known->isSignedIntN(32) : known->isIntN(32)) ? ir.getInt(known->trunc(32)) : nullptr;
  Value* word = nullptr;
  const bool extends = is_signed ? match(factor, m_SExt(m_Value(word))) : match(factor, m_ZExt(m_Value(word)));
  return extends && word->getType()->getScalarSizeInBits() == 32 ? word : nullptr;
}

/// Works address arithmetic out again word by word, which spares the shuffles on the way in and out.
std::optional<Words> in_words(Ir& ir, Value* pair, unsigned depth) {
  using namespace llvm::PatternMatch;
  if (Value* const same = is_uniform(pair) ? nullptr : llvm::getSplatValue(pair)) pair = same;
  if (is_uniform(pair) || llvm::isa<llvm::Constant>(pair))
    return Words{convert<u32>(Lanes<u64>(pair)), convert<u32>(Lanes<u64>(pair) >> 32)};
  Value* a = nullptr;
  Value* b = nullptr;
  if (match(pair,
            m_BitCast(m_Shuffle(m_Value(a), m_Value(b), m_SpecificMask(llvm::createInterleaveMask(ir.wave_size, 2))))))
    return Words{Word(a), Word(b)};
  if (Value* const word = narrow_factor(ir, pair, false)) return Words{Word(word), 0};
  if (Value* const word = narrow_factor(ir, pair, true))
    return Words{Word(word), alu::as_unsigned(Lanes<i32>(word) >> 31)};
  const auto* const made = llvm::dyn_cast<llvm::BinaryOperator>(pair);
  if (made == nullptr || depth == kDeepest) return std::nullopt;
  for (const bool is_signed : {false, true}) {
    a = made->getOpcode() == llvm::Instruction::Mul ? narrow_factor(ir, made->getOperand(0), is_signed) : nullptr;
    b = a != nullptr ? narrow_factor(ir, made->getOperand(1), is_signed) : nullptr;
    if (b != nullptr)
      return Words{Word(a) * Word(b), is_signed ? alu::as_unsigned(alu::mul_high(Lanes<i32>(a), Lanes<i32>(b)))
                                                : alu::mul_high(Word(a), Word(b))};
  }
  const std::optional<Words> x = in_words(ir, made->getOperand(0), depth + 1);
  if (!x) return x;
  if (match(made, m_Add(m_Value(), m_Zero()))) return x;
  if (const llvm::APInt* count = nullptr; match(made, m_LogicalShift(m_Value(), m_APInt(count))) && count->ult(64))
    return shifted(*x, made->getOpcode() == llvm::Instruction::Shl, static_cast<unsigned>(count->getZExtValue()));
  const std::optional<Words> y = in_words(ir, made->getOperand(1), depth + 1);
  switch (y ? made->getOpcode() : llvm::Instruction::BinaryOpsEnd) {
    case llvm::Instruction::Add:
      return Words{x->low + y->low, x->high + y->high + convert<u32>(x->low + y->low < x->low)};
    case llvm::Instruction::And: return Words{x->low & y->low, x->high & y->high};
    case llvm::Instruction::Or: return Words{x->low | y->low, x->high | y->high};
    case llvm::Instruction::Xor: return Words{x->low ^ y->low, x->high ^ y->high};
    default: return std::nullopt;
  }
}

}  // namespace

Value* Ir::join_words(Value* low, Value* high) {
  if (is_uniform(low) && is_uniform(high))
    return (convert<u64>(Lanes<u32>(low)) | (convert<u64>(Lanes<u32>(high)) << 32)).value;
  if (high == getInt32(0)) return convert<u64>(Lanes<u32>(low)).value;
  return cast_bits(CreateShuffleVector(spread(low), spread(high), llvm::createInterleaveMask(wave_size, 2)),
                   llvm::FixedVectorType::get(getInt64Ty(), wave_size));
}

Value* Ir::word_of(Value* pair, unsigned which) {
  if (const std::optional<Words> words = in_words(*this, pair, 0)) return (which == 0 ? words->low : words->high).value;
  return CreateShuffleVector(cast_bits(pair, llvm::FixedVectorType::get(getInt32Ty(), 2 * wave_size)),
                             llvm::createStrideMask(which, 2, wave_size));
}

}  // namespace lanewise::sim::jit
