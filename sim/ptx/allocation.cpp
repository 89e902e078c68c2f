// Gives registers their slots. Most live for a few instructions, and sharing their slots keeps a warp's state in the
// host's first-level cache.
#include "base/error.hpp"
#include "sim/ptx/function_plan.hpp"

namespace lanewise::sim::nv {
namespace {

using ptx::Instruction;
using ptx::Operand;

constexpr unsigned kMostSlots = 60'000;

/// Slots of one kind that are handed out and taken back.
class Pool {
 public:
  unsigned take(unsigned count) {
    std::vector<unsigned>& free = free_[count];
    if (free.empty()) return std::exchange(size, size + count);
    const unsigned first = free.back();
    free.pop_back();
    return first;
  }
  void give_back(unsigned first, unsigned count) { free_[count].push_back(first); }

  unsigned size = 0;

 private:
  std::unordered_map<unsigned, std::vector<unsigned>> free_;
};

class Allocator {
 public:
  explicit Allocator(FunctionPlan& plan) : plan_(plan), function_(*plan.function), group_of_(plan.homes.size()) {}

  void run() {
    const std::vector<Instruction>& code = function_.instructions;
    std::vector<u32> last_use(plan_.homes.size());
    for (u32 index = 0; index < code.size(); ++index) {
      for_each_register(code[index], [&](const Operand& operand) {
        last_use[operand.index] = index;
        if (!operand.is_result) plan_.homes[operand.index].is_read = true;
      });
    }
    for (u32 index = 0; index < code.size(); ++index) {
      if (code[index].form->vector_size() > 1 && code[index].form->is("ld"))
        place_together(code[index].at(0), *code[index].form->types[0]);
      for_each_register(code[index], [&](const Operand& operand) { place({&operand, 1}); });
      for_each_register(code[index], [&](const Operand& operand) {
        if (last_use[operand.index] != index) return;
        last_use[operand.index] = ~0U;
        release(operand.index);
      });
    }
    for (const std::vector<Operand>* list : {&function_.parameters, &function_.results}) {
      for (const Operand& operand : *list) {
        if (!operand.is(Operand::Kind::Register)) continue;
        plan_.homes[operand.index].is_read = true;
        place({&operand, 1});
      }
    }
    plan_.passing = {scalars_.size, vectors_.size};
  }

 private:
  struct Group {
    Pool* pool;
    unsigned first;
    unsigned slots;
    size_t living;
  };

  /// Lets a vector load write straight into its registers.
  void place_together(std::span<const Operand> elements, const ptx::DataType& type) {
    const auto fits = [&](const Operand& element) {
      if (!element.is(Operand::Kind::Register)) return false;
      const Home& home = plan_.homes[element.index];
      return !home.slot.present() && function_.registers[element.index]->bits == type.bits &&
             home.passing == plan_.homes[elements[0].index].passing &&
             std::ranges::count(elements, element.index, &Operand::index) == 1;
    };
    if (type.bits >= 32 && std::ranges::all_of(elements, fits)) place(elements);
  }

  void place(std::span<const Operand> registers) {
    const Home& leader = plan_.homes[registers[0].index];
    if (leader.slot.present() || leader.alias != nullptr) return;
    const ptx::DataType& type = *function_.registers[registers[0].index];
    const bool scalar = leader.uniform || type.is_predicate();
    const unsigned each = dwords_of(type.type);
    const auto slots = static_cast<unsigned>(each * registers.size());
    Pool& pool = scalar ? scalars_ : vectors_;
    unsigned& own = scalar ? plan_.own.scalars : plan_.own.vectors;
    unsigned next = leader.passing ? pool.take(slots) : std::exchange(own, own + slots);
    if (next > kMostSlots)
      throw unsupported("'{}' keeps over {} registers alive, which is the limit", function_.name, kMostSlots);
    if (leader.passing) groups_.push_back({&pool, next, slots, registers.size()});
    for (const Operand& element : registers) {
      plan_.homes[element.index].slot = scalar ? Slot::scalar(next, type.type) : Slot::vector(next, type.type);
      group_of_[element.index] = groups_.size() - 1;
      next += each;
    }
  }

  void release(u32 index) {
    if (!plan_.homes[index].passing || plan_.homes[index].alias != nullptr) return;
    Group& group = groups_[group_of_[index]];
    if (--group.living == 0) group.pool->give_back(group.first, group.slots);
  }

  FunctionPlan& plan_;
  const ptx::Function& function_;
  Pool scalars_;
  Pool vectors_;
  std::vector<Group> groups_;
  std::vector<size_t> group_of_;
};

}  // namespace

std::vector<bool> find_passing_registers(const ptx::Function& function, const Flow& flow,
                                         const std::function<bool(u32)>& cuts) {
  constexpr u32 kUnseen = 0;
  constexpr u32 kLasting = ~0U;
  std::vector<u32> stretch_of(function.registers.size(), kUnseen);
  for (const std::vector<Operand>* list : {&function.parameters, &function.results}) {
    for (const Operand& operand : *list) {
      if (operand.is(Operand::Kind::Register)) stretch_of[operand.index] = kLasting;
    }
  }
  u32 stretch = 0;
  for (u32 index = 0; index < function.instructions.size(); ++index) {
    const Instruction& instruction = function.instructions[index];
    const FlowKind kind = flow.kinds[index];
    // These read or write their registers after other paths may have run.
    const bool interrupted = kind == FlowKind::Call || (kind == FlowKind::Wait && cuts(index)) ||
                             (instruction.form->is("brx") && !instruction.guard.is(Operand::Kind::Absent));
    if (interrupted || flow.blocks[flow.block_of[index]].first == index) ++stretch;
    for (const bool results : {false, true}) {
      for_each_register(instruction, [&](const Operand& operand) {
        if (operand.is_result != results) return;
        u32& own = stretch_of[operand.index];
        const bool starts = own == kUnseen && results && instruction.guard.is(Operand::Kind::Absent);
        own = !interrupted && (starts || own == stretch) ? stretch : kLasting;
      });
    }
  }
  std::vector<bool> passing(stretch_of.size());
  for (size_t index = 0; index < passing.size(); ++index) passing[index] = stretch_of[index] != kLasting;
  return passing;
}

void allocate_registers(const Flow& flow, FunctionPlan& plan) {
  const std::vector<bool> passing =
      find_passing_registers(*plan.function, flow, [&](u32 index) { return plan.instructions[index].divergent; });
  for (size_t index = 0; index < passing.size(); ++index) plan.homes[index].passing = passing[index];
  Allocator(plan).run();
}

}  // namespace lanewise::sim::nv
