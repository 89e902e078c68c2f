#include "sim/amdgpu/survey.hpp"

#include <algorithm>
#include <unordered_set>

#include "decoder/amdgpu/listing.hpp"
#include "sim/amdgpu/lowering.hpp"
#include "sim/amdgpu/timing_rules.hpp"

namespace lanewise::sim::amd {
namespace {

/// `starts` are the offsets of the stores. A jump through a register may go to any function.
bool reaches_barrier(const isa::CodeObject& object, const isa::Isa& isa, std::vector<u64> starts) {
  std::unordered_set<u64> seen;
  bool called = false;
  while (!starts.empty()) {
    const u64 offset = starts.back();
    starts.pop_back();
    const std::optional<isa::Issue> issue =
        seen.insert(offset).second ? isa::decode(isa, object.bytes_at(offset)) : std::nullopt;
    if (!issue) continue;
    const Instruction& instruction = issue->first;
    const Shape shape = instruction.opcode->shape;
    if (shape == Shape::Barrier || shape == Shape::Jump || (shape >= Shape::Fork && shape < Shape::End)) return true;
    if (shape == Shape::End || waits_of(isa, instruction).lds_and_scalar == 0) continue;
    const u64 next = offset + issue->size;
    if (shape == Shape::Branch || (shape == Shape::Call && !instruction.sources[0].present())) {
      starts.push_back(next + static_cast<u64>(4 * sign_extend(static_cast<u64>(instruction.immediate), 16)));
    } else if (shape == Shape::Call && !std::exchange(called, true)) {
      for (const isa::Symbol& symbol : object.symbols) {
        const bool is_kernel =
            std::ranges::find(object.kernels, symbol.offset, &isa::Kernel::entry) != object.kernels.end();
        if (symbol.kind == isa::Symbol::Kind::Function && !is_kernel) starts.push_back(symbol.offset);
      }
    }
    if (shape != Shape::Call && (shape != Shape::Branch || instruction.opcode->variant != isa::kAlways))
      starts.push_back(next);
  }
  return false;
}

}  // namespace

Survey survey(const isa::CodeObject& object, const isa::Kernel& kernel) {
  const isa::Isa isa{object.target, kernel.wave_size};
  Survey found;
  std::vector<u64> stores;
  bool leaves = false;
  bool has_barrier = false;
  const auto scan = [&](u64 start, std::span<const u8> code) {
    isa::for_each_instruction(isa, code, [&](u64 offset, const std::optional<isa::Issue>& issue) {
      if (!issue) return;
      const Opcode& row = *issue->first.opcode;
      if (communicates(issue->first)) {
        found.communicates = true;
        found.swaps_in_global_memory = found.swaps_in_global_memory || row.operation == Operation::CompareSwap;
      }
      if (may_store_to_lds(issue->first)) stores.push_back(start + offset);
      leaves = leaves || row.shape == Shape::Call || row.shape == Shape::Jump;
      has_barrier = has_barrier || row.shape == Shape::Barrier;
    });
  };
  const auto symbol = std::ranges::lower_bound(object.symbols, kernel.entry, {}, &isa::Symbol::offset);
  const std::span<const u8> code = object.bytes_at(kernel.entry);
  const bool sized = symbol != object.symbols.end() && symbol->offset == kernel.entry && symbol->size != 0;
  scan(kernel.entry, sized ? code.first(std::min<u64>(symbol->size, code.size())) : code);
  for (const isa::Section& section : object.sections) {
    if (leaves && section.executable) scan(section.offset, section.bytes);
  }
  found.may_leave_stores_at_barrier = has_barrier && reaches_barrier(object, isa, std::move(stores));
  return found;
}

}  // namespace lanewise::sim::amd
