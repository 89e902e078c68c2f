#include "sim/ptx/flow.hpp"

namespace lanewise::sim::nv {
namespace {

using ptx::Instruction;

bool is_guarded(const Instruction& instruction) { return !instruction.guard.is(ptx::Operand::Kind::Absent); }

std::span<const u32> targets_of(const ptx::Function& function, const Instruction& branch) {
  const ptx::Operand& last = branch.operands.back();
  return last.is(ptx::Operand::Kind::Label) ? std::span(&last.index, 1) : std::span(function.label_lists[last.index]);
}

}  // namespace

Flow::Flow(const ptx::Function& function) {
  const std::vector<Instruction>& code = function.instructions;
  std::vector<bool> starts(code.size() + 1);
  const auto parts_threads = [&](size_t index) {
    return kinds[index] == FlowKind::Call || (kinds[index] == FlowKind::Wait && is_guarded(code[index]));
  };
  for (size_t index = 0; index < code.size(); ++index) {
    const FlowKind kind = kinds.emplace_back(flow_of(code[index]));
    if (parts_threads(index)) starts[index] = true;
    if (parts_threads(index) || kind == FlowKind::Branch || kind == FlowKind::Leave) starts[index + 1] = true;
    if (kind != FlowKind::Branch) continue;
    for (const u32 target : targets_of(function, code[index])) starts[target] = true;
  }
  for (u32 index = 0; index < code.size(); ++index) {
    if (index == 0 || starts[index]) blocks.push_back({.first = index, .parts_threads = parts_threads(index)});
    blocks.back().end = index + 1;
    block_of.push_back(static_cast<u32>(blocks.size() - 1));
  }
  for (BasicBlock& block : blocks) {
    const Instruction& last = code[block.end - 1];
    const FlowKind kind = kinds[block.end - 1];
    if (is_guarded(last) || (kind != FlowKind::Branch && kind != FlowKind::Leave))
      block.successors.push_back(block_of[block.end]);
    if (kind != FlowKind::Branch) continue;
    for (const u32 target : targets_of(function, last)) block.successors.push_back(block_of[target]);
  }
}

bool Flow::leads_to(u32 from, u32 to) const {
  std::vector<bool> seen(blocks.size());
  for (std::vector<u32> work = blocks[block_of[from]].successors; !work.empty();) {
    const u32 block = work.back();
    work.pop_back();
    if (!seen[block]) work.insert(work.end(), blocks[block].successors.begin(), blocks[block].successors.end());
    seen[block] = true;
  }
  return seen[block_of[to]] || (block_of[from] == block_of[to] && from < to);
}

// This is the post-order of a depth-first search against the edges.
std::vector<u32> Flow::layout() const {
  std::vector<std::vector<u32>> predecessors(blocks.size());
  for (u32 block = 0; block < blocks.size(); ++block) {
    for (const u32 successor : blocks[block].successors) predecessors[successor].push_back(block);
  }
  std::vector<u32> order;
  std::vector<bool> seen(blocks.size());
  std::vector<std::pair<u32, size_t>> stack;
  const auto visit = [&](u32 block) {
    if (!seen[block]) stack.emplace_back(block, 0);
    seen[block] = true;
  };
  // Endless loops are reached from no end, so a second pass starts anywhere.
  for (const bool from_ends : {true, false}) {
    for (u32 root = 0; root < blocks.size(); ++root) {
      if (!from_ends || blocks[root].successors.empty()) visit(root);
      while (!stack.empty()) {
        auto& [block, next] = stack.back();
        if (next < predecessors[block].size()) {
          visit(predecessors[block][next++]);
        } else {
          order.push_back(block);
          stack.pop_back();
        }
      }
    }
  }
  return order;
}

}  // namespace lanewise::sim::nv
