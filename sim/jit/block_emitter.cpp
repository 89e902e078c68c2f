#include "sim/jit/block_emitter.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include "sim/ir/operands.hpp"
#include "sim/jit/costs.hpp"
#include "sim/jit/operations.hpp"

namespace lanewise::sim::jit {
namespace {

/// In IR instructions. Anything longer runs as fast in the interpreter's handler, which is already compiled.
constexpr ptrdiff_t kLongestOp = 140;

}  // namespace

llvm::BasicBlock* FunctionState::returning(u32 result) const {
  const llvm::IRBuilderBase::InsertPointGuard guard(ir);
  ir.SetInsertPoint(ir.add_block());
  return ir.CreateRet(ir.getInt32(result))->getParent();
}

llvm::BasicBlock* FunctionState::add_side_exit(const SideExit& side_exit) const {
  code.side_exits.push_back(side_exit);
  return returning(static_cast<u32>(code.side_exits.size() - 1));
}

void FunctionState::count_lanes(Value* mask, u64 instructions) const {
  const Lanes<u64> lanes(ir.CreateZExt(mask, ir.getInt64Ty()));
  if (instructions != 0) ir.add_to(LANEWISE_FIELD(*this, lane_instructions), (count_ones(lanes) * instructions).value);
}

BlockEmitter::BlockEmitter(const FunctionState& function, u32 index, RegisterCache& registers)
    : function_(function),
      ir_(function.ir),
      context_(function.code.region.context),
      index_(index),
      block_(function.code.region.blocks[index]),
      registers_(registers),
      live_(function.liveness.through(index)) {}

void BlockEmitter::emit_ops() {
  ir_.speculates = !block_.avoids_speculation;
  for (; op_ < block_.block.ops.size(); ++op_) {
    const Op& op = block_.block.ops[op_];
    if (function_.liveness.is_dead(op, live_[op_ + 1])) continue;
    if (emit_op(op)) {
      open_call_out_ = nullptr;
    } else {
      call_out();
    }
  }
  commit();
}

void BlockEmitter::commit() {
  if (Value* const failed = ir_.any_guard_fails())
    ir_.require(ir_.CreateNot(failed),
                function_.add_side_exit({{index_, transaction_.first_op}, SideExit::Cause::Arithmetic}));
  for (const std::function<void()>& effect : transaction_.effects) effect();
  registers_.write_back(live_[op_]);
  transaction_ = {.first_op = op_};
}

void BlockEmitter::call_out() {
  if (open_call_out_ == nullptr) {
    commit();
    std::vector<CallOut>& call_outs = function_.code.call_outs;
    llvm::Type* const pointer = ir_.getPtrTy();
    Value* const succeeded = ir_.CreateCall(
        llvm::FunctionType::get(ir_.getInt8Ty(), {pointer, ir_.getInt32Ty(), pointer, pointer}, false),
        ir_.load(pointer, ir_.at(function_.frame, offsetof(Frame, run_call_out))),
        {function_.frame, ir_.getInt32(static_cast<u32>(call_outs.size())), function_.file, function_.machine});
    ir_.require(ir_.CreateIsNotNull(succeeded), function_.returning(CompiledRegion::kFailed));
    open_call_out_ = &call_outs.emplace_back(CallOut{{index_, op_}});
  }
  registers_.forget();
  transaction_.first_op = open_call_out_->end = op_ + 1;
}

Value* BlockEmitter::lanes_of(const Slot& mask) {
  Value* const lanes = mask.present() ? registers_.mask(mask) : nullptr;
  const auto* const known = llvm::dyn_cast_if_present<llvm::ConstantInt>(lanes);
  return known != nullptr && known->isMinusOne() ? nullptr : lanes;
}

Value* BlockEmitter::source(const Slot& slot, Type type, Value* lanes) {
  if (type == Type::Bool) return ir_.flags_of(registers_.mask(slot));
  const bool is_high = slot.part == Slot::Part::High;
  if (slot.is_constant()) return emit_constant({bits_of(type)}, slot.value >> (is_high ? 16 : 0));
  const bool is_table = slot.kind == Slot::Kind::LaneTable;
  if ((is_high && bits_of(type) != 16) || (is_table && bits_of(type) == 64)) give_up();
  if (bits_of(type) == 64 && !is_table) return registers_.pair(slot, lanes);
  const Lanes<u32> word(is_table ? ir_.table(block_.block.lane_tables[slot.index]) : registers_.word(slot, lanes));
  return emit_conversion((is_high ? word >> 16 : word).value, kScalar<u32>, {bits_of(type)});
}

void BlockEmitter::write(const Slot& slot, Value* value, Value* lanes) {
  const unsigned bits = value->getType()->getScalarSizeInBits();
  if (bits == 16) {
    Lanes<u32> word = convert<u32>(Lanes<u16>(value));
    if (slot.varies_by_lane() && slot.part != Slot::Part::Whole) {
      const Lanes<u32> old(registers_.word(slot, lanes));
      word = slot.part == Slot::Part::Low ? (old & 0xffff'0000) | word : (old & 0xffff) | (word << 16);
    }
    value = word.value;
  }
  // Without lockstep, the idle lanes are other paths', and what they need is not known.
  const bool spares_none = lanes != nullptr && context_.has_lockstep_lanes &&
                           lanes == registers_.mask(context_.layout.active_lanes) &&
                           !live_[op_ + 1].has_idle(slot, (bits + 31) / 32) && !block_.block.ops[op_].flag.present();
  registers_.set(slot, value, spares_none ? nullptr : lanes);
}

void BlockEmitter::write_flags(const Slot& slot, Value* flags, Value* lanes) {
  if (slot.present())
    registers_.set(slot, lanes != nullptr ? ir_.CreateAnd(ir_.mask_of(flags), lanes) : ir_.mask_of(flags));
}

bool BlockEmitter::emit_compute(const Op& op) {
  if (stays_in_handler(op)) return false;
  const Definition& definition = definition_of(op);
  const bool is_once = op.kind == Op::Kind::ComputeOnce;
  Value* const lanes = is_once ? nullptr : lanes_of(op.mask);
  llvm::Type* const halves = llvm::FixedVectorType::get(ir_.getInt16Ty(), 2 * ir_.wave_size);
  ir_.gave_up = false;
  std::array<Value*, 4> sources{};
  for (size_t index = 0; index < sources.size() && definition.sources[index] != Type::None; ++index) {
    const Slot& slot = op.sources[index];
    sources[index] = is_once && definition.sources[index] == Type::Bool
                         ? (convert<u8>(Lanes<u32>(registers_.word(slot))) != 0).value
                         : source(slot, definition.sources[index], lanes);
    if (definition.on_pairs) sources[index] = ir_.cast_bits(ir_.spread(sources[index]), halves);
  }
  const size_t earlier_guards = ir_.guards.size();
  llvm::BasicBlock* const code = ir_.GetInsertBlock();
  const auto last = code->empty() ? code->rend() : code->rbegin();
  auto [value, flag] = definition.emit(op.control, sources);
  if (ir_.gave_up || std::distance(code->rbegin(), last) > kLongestOp) {
    ir_.guards.resize(earlier_guards);
    return false;
  }
  const bool is_for_active = !is_once && !op.mask.present() && op.result.varies_by_lane() &&
                             !live_[op_ + 1].has_idle(op.result, dwords_of(definition.result));
  for (Ir::Guard& guard : std::span(ir_.guards).subspan(earlier_guards))
    guard.lanes = is_for_active ? lanes_of(context_.layout.active_lanes) : lanes;

  if (definition.on_pairs)
    value = ir_.cast_bits(ir_.spread(value, 2 * ir_.wave_size),
                          llvm::FixedVectorType::get(ir_.getInt32Ty(), ir_.wave_size));
  if (definition.result == Type::Bool) {
    if (is_once) {
      registers_.set(op.result, ir_.CreateZExt(value, ir_.getInt32Ty()));
    } else {
      write_flags(op.result, value, lanes);
    }
    return true;
  }
  write(op.result, value, lanes);
  if (is_once)
    registers_.set(op.flag, ir_.CreateZExt(flag != nullptr ? flag : ir_.CreateIsNotNull(value), ir_.getInt32Ty()));
  if (!is_once && flag != nullptr) write_flags(op.flag, flag, lanes);
  return true;
}

/// `data[from]`, where `from` is below the wave's size. Null if the host has no instruction for it.
Value* BlockEmitter::permute_by(Value* data, Value* from) {
  if (is_uniform(data) || is_uniform(from)) return ir_.lane_of(data, from);
  if (const auto* const known = llvm::dyn_cast<llvm::Constant>(from);
      known != nullptr && !known->containsConstantExpression()) {
    llvm::SmallVector<int, kMaxLanes> lanes;
    llvm::ShuffleVectorInst::getShuffleMask(known, lanes);
    return ir_.CreateShuffleVector(data, lanes);
  }
  if (context_.simd != HostSimd::Avx512) return nullptr;
  const auto part = [&](Value* whole, unsigned first) {
    return ir_.CreateShuffleVector(whole, llvm::createSequentialMask(first, 16, 0));
  };
  const auto from_row = [&](unsigned row) {
    llvm::SmallVector<Value*, 4> parts;
    for (unsigned first = 0; first < ir_.wave_size; first += 16) {
      parts.push_back(ir_.CreateIntrinsic(llvm::Intrinsic::x86_avx512_vpermi2var_d_512,
                                          {part(data, row), part(from, first), part(data, row + 16)}));
    }
    return Lanes<u32>(llvm::concatenateVectors(ir_, parts));
  };
  return (ir_.wave_size == kRowLanes ? from_row(0)
                                     : select(Lanes<u32>(from) < kRowLanes, from_row(0), from_row(kRowLanes)))
      .value;
}

bool BlockEmitter::emit_gather(const Op& op) {
  Value* const lanes = lanes_of(op.mask);
  const auto group = static_cast<u32>(std::max<i64>(op.immediate, kRowLanes));
  const Lanes<u32> chosen(source(op.sources[1], Type::U32, lanes));
  Lanes<u32> from = chosen & (group - 1);
  if (group < ir_.wave_size) {
    LaneTable starts{};
    std::ranges::fill(std::span(starts).subspan(group), group);
    from = from + Lanes<u32>(ir_.table(starts));
  }
  Value* const readable = lanes_of(op.sources[2]);
  Value* const picked = permute_by(source(op.sources[0], Type::U32, readable), from.value);
  if (picked == nullptr) return false;
  Lanes<bool> is_valid = chosen < group;
  if (readable != nullptr) {
    Lanes<u32> bits(ir_.CreateTrunc(readable, ir_.getInt32Ty()));
    if (ir_.wave_size > kRowLanes) bits = select(from < kRowLanes, bits, Lanes<u32>(ir_.word_of(readable, 1)));
    is_valid = is_valid & (((bits >> (from & 31)) & 1) != 0);
  }
  write(op.result, select(is_valid, Lanes<u32>(picked), static_cast<u32>(op.sources[3].value)).value, lanes);
  write_flags(op.flag, is_valid.value, lanes);
  return true;
}

bool BlockEmitter::emit_op(const Op& op) {
  const auto word = [&](size_t index) { return Lanes<u32>(source(op.sources[index], Type::U32, nullptr)); };
  const auto lane = [&] { return (word(1) & (ir_.wave_size - 1)).value; };
  switch (op.kind) {
    case Op::Kind::Compute:
    case Op::Kind::ComputeOnce: return emit_compute(op);
    case Op::Kind::Gather: return emit_gather(op);
    case Op::Kind::ReadLane: registers_.set(op.result, ir_.lane_of(word(0).value, lane())); return true;
    case Op::Kind::WriteLane:
      registers_.set(op.result, ir_.CreateInsertElement(ir_.spread(registers_.word(op.result)), word(0).value, lane()));
      return true;
    case Op::Kind::CountLanes:
      transaction_.effects.emplace_back([this, &op, mask = registers_.mask(op.mask)] {
        function_.count_lanes(mask, static_cast<u64>(op.immediate));
      });
      return true;
    case Op::Kind::TrapIf: {
      const Slot& condition = op.sources[0];
      const bool is_wide = OperandSizes(op, ir_.wave_size).sources[0] == 2;
      require(ir_.CreateIsNull(is_wide ? registers_.pair(condition) : registers_.word(condition)));
      return true;
    }
    case Op::Kind::Load:
    case Op::Kind::Store:
    case Op::Kind::LoadOnce: return emit_access(op);
    case Op::Kind::Atomic:
    case Op::Kind::Matrix:
    case Op::Kind::Call:
    case Op::Kind::Event:
    case Op::Kind::Watch: break;
  }
  return false;
}

}  // namespace lanewise::sim::jit
