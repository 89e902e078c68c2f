// Loads and stores of a known pattern: one vector comparison shows that the pattern holds, and the rest is scalar.
//
// This is the JIT's memory safety. A transaction's accesses from one base address share one bounds guard, which is
// emitted at the first of them, before the others are known. So the guard starts as `base + INT64_MAX` to
// `base + INT64_MIN`, a range that holds nothing, and each access then widens those two constants to take in its own
// bytes. Invariant: once an access has been emitted, its guard's range covers every byte that any lane of its pattern
// could touch. The guard tests both ends against one window, and no offset is large enough for a sum to wrap.
#include "sim/jit/block_emitter.hpp"
#include "sim/jit/transfer.hpp"

namespace lanewise::sim::jit {
namespace {

using Home = AccessPattern::Home;

/// Keeps sums of offsets far from wrapping.
constexpr i64 kFarthestImmediate = i64{1} << 24;

bool has_short_addresses(Home home) { return home == Home::Shared || home == Home::Private; }

/// Moves the constant that an instruction adds outwards, to `offset`.
void widen_to(llvm::Instruction* sum, i64 offset, bool downwards) {
  const i64 old = llvm::cast<llvm::ConstantInt>(sum->getOperand(1))->getSExtValue();
  sum->setOperand(
      1, llvm::ConstantInt::getSigned(sum->getType(), downwards ? std::min(old, offset) : std::max(old, offset)));
}

/// So much code runs between two executions of an access that the host would not look far enough ahead.
void prefetch(Ir& ir, Value* host, const AccessPattern& pattern, unsigned bytes) {
  constexpr u64 kCachedBytes = 1 << 20;
  constexpr i64 kExecutionsAhead = 8;
  constexpr u64 kLongestSpan = 512;
  const u64 span = u64{std::ranges::max(pattern.offsets)} + bytes;
  if (pattern.allocation.size <= kCachedBytes || pattern.votes < 2 || std::abs(pattern.stride) < 64 ||
      span > kLongestSpan)
    return;
  for (u64 line = 0; line < span; line += 64) {
    ir.CreateIntrinsic(llvm::Intrinsic::prefetch, {ir.getPtrTy()},
                       {ir.at(host, line + static_cast<u64>(kExecutionsAhead * pattern.stride)), ir.getInt32(0),
                        ir.getInt32(3), ir.getInt32(1)});
  }
}

}  // namespace

void BlockEmitter::require(Value* holds) {
  if (holds == ir_.getTrue()) return;
  if (transaction_.on_bad_access == nullptr)
    transaction_.on_bad_access = function_.add_side_exit({{index_, transaction_.first_op}, SideExit::Cause::Access});
  ir_.require(holds, transaction_.on_bad_access);
}

/// What sources[0] is at the pattern's lowest address.
Value* BlockEmitter::origin_of(const Op& op, const AccessPattern& pattern, Value* lanes) {
  const Slot& slot = op.sources[0];
  Value* const low = registers_.word(slot, lanes);
  Value* const high = bits_of(slot.type) > 32 ? registers_.word(slot.word(1), lanes) : ir_.getInt32(0);
  Value*& origin = transaction_.origins[{low, high, lanes, pattern.offsets}];
  if (origin != nullptr) return origin;
  const u32 span = std::ranges::max(pattern.offsets);
  Value* first = ir_.getInt32(0);
  if (lanes != nullptr)
    first = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, ir_.CreateOr(lanes, u64{1} << (ir_.wave_size - 1)),
                                      ir_.getTrue());
  const Lanes<u32> origins = span == 0 ? Lanes<u32>(low) : Lanes<u32>(low) - Lanes<u32>(ir_.table(pattern.offsets));
  const Lanes<u32> start = lanes == nullptr ? Lanes<u32>(ir_.lane_of(low, first)) - pattern.offsets[0]
                                            : Lanes<u32>(ir_.lane_of(origins.value, first));
  const Lanes<u32> upper(ir_.lane_of(high, first));
  Value* strays = ir_.mask_of((((origins ^ start) | (Lanes<u32>(high) ^ upper)) != 0).value);
  if (lanes != nullptr) strays = ir_.CreateAnd(strays, lanes);
  if (!is_uniform(origins.value) || !is_uniform(high)) require(ir_.CreateIsNull(strays));
  if (span != 0 && !has_short_addresses(pattern.home)) {
    Value* const stays_below = (start <= ~span).value;
    require(lanes != nullptr ? ir_.CreateOr(stays_below, ir_.CreateIsNull(lanes)) : stays_below);
  }
  return origin = ir_.join_words(start.value, upper.value);
}

/// Nothing need hold if `skips`.
BlockEmitter::Reach BlockEmitter::check_reach(const AccessPattern& pattern, Value* base, Value* skips) {
  Value* window = LANEWISE_FIELD(function_, memory.shared);
  if (pattern.home == Home::Global) {
    window = ir_.at(function_.frame, function_.code.window_offset(function_.code.windows.size()));
    function_.code.windows.push_back({index_, op_});
  } else if (pattern.home != Home::Shared) {
    window = ir_.load(ir_.getPtrTy(), ir_.at(function_.frame, offsetof(Frame, scratch)));
  }
  const auto field = [&](size_t offset) { return Lanes<u64>(ir_.load(ir_.getInt64Ty(), ir_.at(window, offset))); };
  const Lanes<u64> size = field(offsetof(memory::Window, size));
  Lanes<u64> distance = has_short_addresses(pattern.home) ? convert<u64>(convert<i32>(Lanes<u64>(base)))
                                                          : Lanes<u64>(base) - field(offsetof(memory::Window, address));
  if (pattern.home == Home::Private) distance = distance * ir_.wave_size;
  const auto plus = [&](i64 offset) {
    return ir_.Insert(llvm::BinaryOperator::CreateAdd(distance.value, ir_.getInt64(static_cast<u64>(offset))));
  };
  Reach reach{.start = plus(std::numeric_limits<i64>::max()), .end = plus(std::numeric_limits<i64>::min())};
  require(ir_.CreateOr(((Lanes<u64>(reach.start) < size) & (Lanes<u64>(reach.end) <= size)).value, skips));
  reach.host =
      ir_.CreatePtrAdd(ir_.load(ir_.getPtrTy(), ir_.at(window, offsetof(memory::Window, host))), distance.value);
  return reach;
}

Value* BlockEmitter::host_address(const Op& op, const AccessPattern& pattern, Value* lanes) {
  Value* const skips = lanes != nullptr ? ir_.CreateIsNull(lanes) : ir_.getFalse();
  if (lanes != nullptr && op.kind == Op::Kind::Load) require(ir_.CreateNot(skips));
  if (lanes != nullptr && pattern.lanes != low_bits(ir_.wave_size))
    require(ir_.CreateIsNull(ir_.CreateAnd(lanes, ~pattern.lanes & low_bits(ir_.wave_size))));
  const Slot& added = op.sources[1];
  Value* const origin = origin_of(op, pattern, lanes);
  Value* const addend = bits_of(added.type) > 32 ? registers_.pair(added) : registers_.word(added);
  const Lanes<u64> base(ir_.CreateAdd(origin, ir_.CreateZExt(addend, ir_.getInt64Ty())));
  const Lanes<u64> start = base + op.immediate;
  if (op.access.space == memory::Space::Generic && has_short_addresses(pattern.home)) {
    const u32 aperture = pattern.home == Home::Shared ? memory::kSharedAperture : memory::kPrivateAperture;
    require(ir_.CreateOr((((base >> 32) == aperture) & ((start >> 32) == aperture)).value, skips));
  }
  if (pattern.home == Home::Private && op.sources[3].present())
    require(ir_.CreateOr((Lanes<u64>(registers_.pair(op.sources[3])) == memory::kScratchAddress).value, skips));
  // The parts of a scratch offset are unsigned on AMD's GPUs, so the interpreter must see a sum that wraps.
  if (op.access.space == memory::Space::Private && !op.access.strict)
    require(ir_.CreateOr((base < memory::kNegativeOffset).value, skips));
  const bool is_in_words = op.kind == Op::Kind::LoadOnce || pattern.home == Home::Private;
  const u64 alignment = op.access.strict ? op.access.bytes : is_in_words ? 4 : 1;
  if (alignment > 1 &&
      transaction_.alignments.emplace(origin, addend, alignment, static_cast<u64>(op.immediate) % alignment).second)
    require(ir_.CreateOr(((start & (alignment - 1)) == 0).value, skips));

  Reach& reach =
      transaction_
          .reaches[{origin, addend, pattern.home, lanes, op.kind == Op::Kind::Store, pattern.allocation.address}];
  if (reach.host == nullptr) reach = check_reach(pattern, base.value, skips);
  const i64 scale = pattern.home == Home::Private ? ir_.wave_size : 1;
  widen_to(reach.start, op.immediate * scale, true);
  widen_to(reach.end, (op.immediate + std::ranges::max(pattern.offsets) + op.access.bytes) * scale, false);
  return ir_.at(reach.host, static_cast<u64>(op.immediate * scale));
}

bool BlockEmitter::emit_access(const Op& op) {
  const auto found = block_.patterns.find(op_);
  if (found == block_.patterns.end() || found->second.state != AccessPattern::State::Regular ||
      std::abs(op.immediate) > kFarthestImmediate)
    return false;
  const AccessPattern& pattern = found->second;
  const Transfer transfer(ir_, op, pattern);
  if (!transfer.is_worthwhile() || ((op.access.ordered || op.access.logged) && pattern.home == Home::Global))
    return false;
  const Home storage = pattern.home == Home::Private ? Home::Scratch : pattern.home;
  if (op.kind != Op::Kind::Store && transaction_.stored_to.contains(storage)) commit();
  Value* lanes = op.kind == Op::Kind::LoadOnce ? nullptr : lanes_of(op.mask);
  if (lanes != nullptr && pattern.is_always_full) {
    require(ir_.CreateIsNull(ir_.CreateNot(std::exchange(lanes, nullptr))));
    if (!op.mask.is_constant()) registers_.know_full(op.mask);
  }
  Value* const host = host_address(op, pattern, lanes);
  if (pattern.home == Home::Global && op.kind != Op::Kind::LoadOnce) prefetch(ir_, host, pattern, op.access.bytes);
  if (op.kind != Op::Kind::Store) {
    for (unsigned word = 0; Value* const value : transfer.load(host)) write(op.result.word(word++), value, lanes);
    return true;
  }
  std::vector<Value*> words;
  for (unsigned word = 0; 4 * word < op.access.bytes; ++word)
    words.push_back(registers_.word(op.sources[2].word(word), lanes));
  transaction_.stored_to.insert(storage);
  transaction_.effects.emplace_back([this, transfer, host, words, lanes, storage] {
    llvm::BasicBlock* const after = lanes != nullptr ? ir_.add_block() : nullptr;
    if (after != nullptr) ir_.require(ir_.CreateIsNotNull(lanes), after);
    transfer.store(host, words, lanes);
    if (storage == Home::Global) ir_.store(ir_.getInt8(1), LANEWISE_FIELD(function_, activity.wrote));
    if (after == nullptr) return;
    ir_.CreateBr(after);
    ir_.SetInsertPoint(after);
  });
  return true;
}

}  // namespace lanewise::sim::jit
