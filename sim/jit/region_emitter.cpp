// Joins a region's blocks. An exit that leaves the region, or that needs the scheduler, is the interpreter's to take.
#include "sim/jit/block_emitter.hpp"

namespace lanewise::sim::jit {
namespace {

using Kind = Exit::Kind;

/// How many values may stay in host registers round a loop.
constexpr size_t kMostCarriedScalars = 6;
constexpr size_t kLongestSearch = 64;

class RegionEmitter {
 public:
  explicit RegionEmitter(const FunctionState& function)
      : function_(function),
        ir_(function.ir),
        region_(function.code.region),
        layout_(region_.context.layout),
        nodes_(region_.hot_blocks) {}

  void emit() {
    put_in_order();
    llvm::SwitchInst* const entrances =
        ir_.CreateSwitch(ir_.GetInsertBlock()->getParent()->getArg(3), function_.returning(CompiledRegion::kFailed));
    for (const u32 index : order_) {
      nodes_[index].code = ir_.add_block();
      if (nodes_[index].is_join) add_entrance(index, *entrances);
    }
    choose_join_points();
    if (!function_.code.join_points.empty()) add_dispatcher();
    for (const u32 index : order_) {
      Node& node = nodes_[index];
      ir_.SetInsertPoint(node.code);
      RegisterCache registers = node.inherited.value_or(empty_registers());
      node.inherited.reset();
      for (const auto& [slot, phi] : node.carried) registers.know(slot, phi);
      BlockEmitter(function_, index, registers).emit_ops();
      emit_exit(index, registers);
    }
  }

 private:
  struct Node {
    size_t place = 0;  ///< in the order
    std::vector<u32> predecessors;
    /// It starts from memory and its phis, so the interpreter can enter here.
    bool is_join = true;
    bool is_alone = false;  ///< no other path of the warp is waiting
    llvm::BasicBlock* code = nullptr;
    llvm::BasicBlock* entrance = nullptr;
    size_t join_point = 0;
    std::optional<RegisterCache> inherited;
    std::vector<std::pair<Slot, llvm::PHINode*>> carried;
  };

  [[nodiscard]] RegisterCache empty_registers() const { return {ir_, layout_, function_.file}; }

  /// The hot block that an edge goes straight on to, or kNoBlock.
  [[nodiscard]] u32 target_of(u32 index, unsigned edge) const {
    const RegionBlock& block = region_.blocks[index];
    const bool chains = block.block.exit.kind != Kind::Yield && block.block.exit.kind != Kind::Barrier;
    return chains && block.successors[edge] < region_.hot_blocks ? block.successors[edge] : kNoBlock;
  }

  /// Reverse post-order.
  void put_in_order() {
    std::vector<bool> is_seen(nodes_.size());
    for (u32 root = 0; root < nodes_.size(); ++root) {
      std::vector<std::pair<u32, unsigned>> stack;
      const auto visit = [&](u32 index) {
        if (index == kNoBlock || is_seen[index]) return;
        is_seen[index] = true;
        stack.emplace_back(index, 0);
      };
      for (visit(root); !stack.empty();) {
        const auto [index, edge] = stack.back();
        if (stack.back().second++ < 2) {
          visit(target_of(index, edge));
        } else {
          order_.push_back(index);
          stack.pop_back();
        }
      }
    }
    std::ranges::reverse(order_);
    for (size_t place = 0; place < order_.size(); ++place) nodes_[order_[place]].place = place;
    for (const u32 index : order_) note_edges(index);
    for (const u32 index : order_) classify(nodes_[index]);
  }

  void note_edges(u32 index) {
    for (const u32 successor : region_.blocks[index].successors) {
      if (successor >= nodes_.size()) continue;
      Node& node = nodes_[successor];
      node.predecessors.push_back(index);
      if (node.place <= nodes_[index].place && region_.blocks[index].block.exit.kind != Kind::Barrier)
        loops_.emplace_back(node.place, nodes_[index].place);
    }
  }

  void classify(Node& node) {
    if (node.predecessors.size() != 1) return;
    const Node& before = nodes_[node.predecessors[0]];
    const Exit& exit = region_.blocks[node.predecessors[0]].block.exit;
    if (before.place >= node.place) return;
    node.is_alone =
        exit.kind == Kind::Converge || (before.is_alone && exit.kind == Kind::Split && exit.next == exit.taken);
    node.is_join = !node.is_alone && exit.kind != Kind::Jump && exit.kind != Kind::Branch;
  }

  /// The live registers that the smallest loop round a block writes, if there are few enough to keep in registers.
  [[nodiscard]] std::vector<Slot> carried_into(u32 index) const {
    std::pair<size_t, size_t> loop{1, 0};
    size_t length = kLongestSearch;
    for (const auto& [first, last] : loops_) {
      if (first > nodes_[index].place || last < nodes_[index].place || last - first >= length) continue;
      loop = {first, last};
      length = last - first;
    }
    std::set<u16> scalars;
    std::set<u16> vectors;
    for (size_t place = loop.first; place <= loop.second; ++place) {
      for (const Op& op : region_.blocks[order_[place]].block.ops) {
        for (unsigned word = 0; word < dwords_of(op.result.type); ++word) {
          if (function_.liveness.on_entry(index).has(op.result.word(word)))
            (op.result.varies_by_lane() ? vectors : scalars).insert(static_cast<u16>(op.result.index + word));
        }
      }
    }
    if (scalars.size() > kMostCarriedScalars) scalars.clear();
    // The host has twice as many vector registers as each has lanes, and half of them may be taken.
    if (vectors.size() * ir_.wave_size > size_t{ir_.host_lanes} * ir_.host_lanes) vectors.clear();
    std::vector<Slot> slots;
    for (const u16 number : scalars) slots.push_back(Slot::scalar(number, Type::U32));
    for (const u16 number : vectors) slots.push_back(Slot::vector(number, Type::U32));
    return slots;
  }

  void add_entrance(u32 index, llvm::SwitchInst& entrances) {
    Node& node = nodes_[index];
    ir_.SetInsertPoint(node.code);
    llvm::Type* const word = ir_.getInt32Ty();
    for (const Slot& slot : carried_into(index))
      node.carried.emplace_back(
          slot, ir_.CreatePHI(slot.varies_by_lane() ? llvm::FixedVectorType::get(word, ir_.wave_size) : word, 2));
    node.entrance = ir_.add_block();
    ir_.SetInsertPoint(node.entrance);
    entrances.addCase(ir_.getInt32(index), node.entrance);
    function_.code.entrances.push_back(index);
    go_to(node, empty_registers());
  }

  void go_to(Node& node, RegisterCache registers) {
    for (const auto& [slot, phi] : node.carried) {
      Value* const value = registers.word(slot);
      phi->addIncoming(slot.varies_by_lane() ? ir_.spread(value) : value, ir_.GetInsertBlock());
    }
    if (!node.is_join) node.inherited = std::move(registers);
    ir_.CreateBr(node.code);
  }

  [[nodiscard]] Lanes<u64> long_at(Value* address) const { return Lanes<u64>(ir_.load(ir_.getInt64Ty(), address)); }
  [[nodiscard]] Value* parked() const { return ir_.at(function_.frame, offsetof(Frame, parked)); }
  [[nodiscard]] Value* active_register() const { return ir_.at(function_.file, u64{4} * layout_.active_lanes.index); }
  [[nodiscard]] Value* parked_lanes(Lanes<u64> join_point) const {
    return ir_.CreatePtrAdd(function_.frame, ((join_point * sizeof(u32)) + offsetof(Frame, parked_lanes)).value);
  }

  /// Does what the interpreter's last step of a block does.
  void count_block(u32 index, RegisterCache& registers, llvm::BasicBlock* leave) {
    const Block& block = region_.blocks[index].block;
    const Lanes<u64> instructions = long_at(LANEWISE_FIELD(function_, instructions)) + block.instructions;
    ir_.require((instructions < long_at(LANEWISE_FIELD(function_, yield_at))).value, leave);
    if (region_.context.tracks_scoreboard) {
      Value* const row = ir_.at(function_.frame, offsetof(Frame, scoreboard_row));
      Value* const next =
          ir_.load(ir_.getPtrTy(), ir_.at(ir_.load(ir_.getPtrTy(), row), sizeof(TransitionCell) * (index + 1)));
      ir_.require(ir_.CreateIsNotNull(next),
                  function_.add_side_exit({{index, static_cast<u32>(block.ops.size())}, SideExit::Cause::Scoreboard}));
      ir_.store(next, row);
    }
    ir_.store(instructions.value, LANEWISE_FIELD(function_, instructions));
    ir_.add_to(ir_.at(function_.frame, CompiledRegion::count_offset(index)), ir_.getInt64(1));
    function_.count_lanes(registers.mask(layout_.active_lanes), block.uncounted_instructions);
  }

  /// Finds the blocks at which a divided warp's lanes may wait, as in Paths, without leaving the code.
  void choose_join_points() {
    std::map<u64, u32> targets;
    bool divides = false;
    for (u32 index = 0; index < nodes_.size(); ++index) {
      if (region_.blocks[index].block.exit.kind != Kind::Split) continue;
      divides = divides || (target_of(index, 0) != kNoBlock && target_of(index, 1) != kNoBlock);
      for (const u32 target : {target_of(index, 0), target_of(index, 1)}) {
        if (target != kNoBlock && nodes_[target].is_join) targets[region_.blocks[target].location.address] = target;
      }
    }
    if (!divides || targets.size() > Frame{}.parked_lanes.size()) return;
    for (const auto& [address, target] : targets) {
      nodes_[target].join_point = function_.code.join_points.size();
      function_.code.join_points.push_back(target);
    }
  }

  void park(const Node& node, Value* lanes) {
    Value* const waiting = parked_lanes(node.join_point);
    ir_.store(ir_.CreateOr(ir_.load(ir_.getInt32Ty(), waiting), lanes), waiting);
    ir_.store((long_at(parked()) | (u64{1} << node.join_point)).value, parked());
  }

  /// Makes the lanes that wait at the lowest join point the active ones. Gives the join point.
  Value* unpark() {
    const Lanes<u64> all = long_at(parked());
    Value* const join_point = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, all.value, ir_.getTrue());
    ir_.store((all & (all - 1)).value, parked());
    Value* const waiting = parked_lanes(Lanes<u64>(join_point));
    ir_.store(ir_.load(ir_.getInt32Ty(), waiting), active_register());
    ir_.store(ir_.getInt32(0), waiting);
    return join_point;
  }

  /// The active lanes go to a join point, unless others wait at a lower one.
  void go_in_turn(Node& node, Value* lanes, const RegisterCache& registers) {
    if (function_.code.join_points.empty()) return go_to(node, registers);
    llvm::BasicBlock* const meeting = ir_.add_block();
    ir_.require(((long_at(parked()) & low_bits(node.join_point + 1)) == 0).value, meeting);
    go_to(node, registers);
    ir_.SetInsertPoint(meeting);
    park(node, lanes);
    Value* const join_point = unpark();
    any_join_point_->addIncoming(join_point, meeting);
    ir_.require(ir_.CreateICmpEQ(join_point, ir_.getInt64(node.join_point)), any_join_point_->getParent());
    go_to(node, registers);
  }

  void add_dispatcher() {
    ir_.SetInsertPoint(ir_.add_block());
    any_join_point_ = ir_.CreatePHI(ir_.getInt64Ty(), 2);
    llvm::SwitchInst* const choice = ir_.CreateSwitch(any_join_point_, function_.returning(CompiledRegion::kFailed));
    for (const u32 index : function_.code.join_points)
      choice->addCase(ir_.getInt64(nodes_[index].join_point), nodes_[index].entrance);
  }

  void divide(u32 index, Value* taken, RegisterCache registers, llvm::BasicBlock* leave) {
    ir_.require((long_at(LANEWISE_FIELD(function_, rejoin_at)) == Paths::kAlone).value, leave);
    count_block(index, registers, leave);
    Value* const since = ir_.at(function_.frame, offsetof(Frame, divided_at));
    ir_.store(select(long_at(parked()) == 0, long_at(LANEWISE_FIELD(function_, instructions)), long_at(since)).value,
              since);
    std::pair first{&nodes_[target_of(index, 0)], ir_.CreateXor(registers.mask(layout_.active_lanes), taken)};
    std::pair second{&nodes_[target_of(index, 1)], taken};
    if (second.first->join_point < first.first->join_point) std::swap(first, second);
    park(*second.first, second.second);
    ir_.store(first.second, active_register());
    go_in_turn(*first.first, first.second, registers);
  }

  void follow_edge(u32 index, u32 target, RegisterCache registers, llvm::BasicBlock* leave) {
    const Kind kind = nodes_[index].is_alone ? Kind::Jump : region_.blocks[index].block.exit.kind;
    const Lanes<u64> rejoin_at = long_at(LANEWISE_FIELD(function_, rejoin_at));
    if (kind == Kind::Split) ir_.require((rejoin_at > region_.blocks[target].location.address).value, leave);
    if (kind == Kind::Converge) ir_.require(((rejoin_at == Paths::kAlone) & (long_at(parked()) == 0)).value, leave);
    count_block(index, registers, leave);
    if (kind != Kind::Split) return go_to(nodes_[target], std::move(registers));
    Value* const active = registers.mask(layout_.active_lanes);
    go_in_turn(nodes_[target], active, registers);
  }

  void emit_exit(u32 index, RegisterCache& registers) {
    const RegionBlock& block = region_.blocks[index];
    const Exit& exit = block.block.exit;
    llvm::BasicBlock* const leave = function_.add_side_exit({{index, static_cast<u32>(block.block.ops.size())}});
    std::array<llvm::BasicBlock*, 2> edges{leave, leave};
    for (unsigned edge = 0; edge < 2; ++edge)
      edges[edge] = target_of(index, edge) != kNoBlock ? ir_.add_block() : leave;
    if (goes_two_ways(exit)) {
      Value* taken = bits_of(exit.operand.type) == 64 ? registers.pair(exit.operand) : registers.word(exit.operand);
      if (exit.kind == Kind::Split) {
        Value* const active = registers.mask(layout_.active_lanes);
        taken = ir_.CreateAnd(taken, active);
        const bool stays = !function_.code.join_points.empty() && edges[0] != leave && edges[1] != leave;
        llvm::BasicBlock* const divided = stays ? ir_.add_block() : leave;
        ir_.require(ir_.CreateOr(ir_.CreateIsNull(taken), ir_.CreateICmpEQ(taken, active)), divided);
        const llvm::IRBuilderBase::InsertPointGuard guard(ir_);
        ir_.SetInsertPoint(divided);
        if (stays) divide(index, taken, registers, leave);
      }
      ir_.CreateCondBr(ir_.CreateIsNull(taken), edges[0], edges[1]);
    } else {
      ir_.CreateBr(edges[0]);
    }
    for (unsigned edge = 0; edge < 2; ++edge) {
      if (edges[edge] == leave) continue;
      ir_.SetInsertPoint(edges[edge]);
      follow_edge(index, target_of(index, edge), registers, leave);
    }
  }

  const FunctionState& function_;
  Ir& ir_;
  const Region& region_;
  const RegisterLayout& layout_;
  std::vector<Node> nodes_;
  std::vector<u32> order_;
  llvm::PHINode* any_join_point_ = nullptr;
  std::vector<std::pair<size_t, size_t>> loops_;  ///< their first and last places in the order
};

}  // namespace

void emit_region(llvm::Function& function, CompiledRegion& code) {
  const RegionContext& context = code.region.context;
  Ir ir(function.getContext(), context.layout.wave_size, context.simd == HostSimd::Avx512 ? 16 : 8);
  ir.SetInsertPoint(llvm::BasicBlock::Create(function.getContext(), "", &function));
  const Liveness liveness(code.region);
  code.needed_lines = liveness.lines_at_start();
  const FunctionState shared{ir, code, liveness, function.getArg(0), function.getArg(1), function.getArg(2)};
  RegionEmitter(shared).emit();
}

}  // namespace lanewise::sim::jit
