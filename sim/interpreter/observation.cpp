#include "sim/interpreter/observation.hpp"

#include <cstring>

#include "sim/ir/block_builder.hpp"
#include "sim/ir/operands.hpp"

namespace lanewise::sim {
namespace {

/// Places by `register_index`, padded with 0s. They fill a step's `sources`.
using RegisterIndices = std::array<u16, 8>;

// For pass_taint they are in groups: the result, the sources with a value for each lane, and the other sources.
constexpr size_t kFirstLaneSource = 2;
constexpr size_t kFirstScalarSource = 6;

/// What pass_taint leaves of a result's old taint.
enum class Survives : u8 { Nothing, InactiveLanes, Everything };

void show(const Step* step, u8* registers, Machine& machine) {
  machine.risky_op = step->site->op;
  machine.observed_block = step->site->block;
  observe(*step->site->op, machine);
  LANEWISE_NEXT_STEP();
}

bool any_undefined(const RegisterIndices& indices, const Wave& wave) {
  if (wave.maybe_undefined == nullptr) return false;
  u8 maybe_undefined = 0;
  for (const u16 index : indices) maybe_undefined |= wave.maybe_undefined[index];
  return maybe_undefined != 0;
}

bool any_tainted(const RegisterIndices& indices, const Wave& wave) {
  if (wave.taints == nullptr) return false;
  u64 lanes = 0;
  for (const u16 index : indices) lanes |= wave.taints[index].lanes;
  return lanes != 0;
}

void show_if_marked(const Step* step, u8* registers, Machine& machine) {
  const auto indices = std::bit_cast<RegisterIndices>(step->sources);
  if (any_undefined(indices, *machine.wave)) [[clang::musttail]]
    return show(step, registers, machine);
  if (any_tainted(indices, *machine.wave)) machine.wave->taint_observer->compute(*step->site->op, machine);
  LANEWISE_NEXT_STEP();
}

/// Most of a kernel's arithmetic is on loaded values, so the simple case of LoadUses::compute is done here.
/// `mask` is the offset of the lane mask if `immediate` is not 0, and `flag` is the wave size.
template <Survives Old>
void pass_taint(const Step* step, u8* registers, Machine& machine) {
  const auto indices = std::bit_cast<RegisterIndices>(step->sources);
  if (any_undefined(indices, *machine.wave)) [[clang::musttail]]
    return show(step, registers, machine);
  if (Taint* const taints = machine.wave->taints) {
    Taint scalars;
    for (size_t place = kFirstScalarSource; place < indices.size(); ++place) scalars.add(taints[indices[place]]);
    Taint value = scalars.spread();
    for (size_t place = kFirstLaneSource; place < kFirstScalarSource; ++place) value.add(taints[indices[place]]);
    const u64 wave = low_bits(step->flag);
    u64 lanes = wave;
    if (step->immediate != 0) std::memcpy(&lanes, registers + step->mask, sizeof lanes);
    lanes &= wave;
    const u64 surviving = Old == Survives::Everything ? ~u64{0} : Old == Survives::InactiveLanes ? wave & ~lanes : 0;
    taints[indices[0]].overwrite(value, lanes, surviving);
    if (indices[1] != 0) taints[indices[1]].overwrite(value, lanes, surviving);
  }
  LANEWISE_NEXT_STEP();
}

/// Fills a range of RegisterIndices.
struct Group {
  size_t next;
  size_t end;

  void add(const Slot& slot, unsigned words, const RegisterLayout& layout, RegisterIndices& indices) {
    for (unsigned word = 0; word < words; ++word, ++next) {
      if (next < end) indices[next] = register_index(slot.index + word, slot.varies_by_lane(), layout.scalars);
    }
  }
  [[nodiscard]] bool fits() const { return next <= end; }
};

/// Such a mask is never undefined or tainted, since setting it counts as a branch.
bool is_active_lanes(const Slot& mask, const RegisterLayout& layout) {
  return mask.kind == layout.active_lanes.kind && mask.index == layout.active_lanes.index;
}

std::optional<Step> passing_taint(const Op& op, const RegisterLayout& layout) {
  if (op.kind != Op::Kind::Compute || op.operation == Operation::Select || op.flag.present() ||
      !op.result.is_register() || overlap(op.result, layout.active_lanes, layout.wave_size) ||
      (op.mask.present() && !is_active_lanes(op.mask, layout)))
    return std::nullopt;
  RegisterIndices indices{};
  Group result{0, kFirstLaneSource};
  Group by_lane{kFirstLaneSource, kFirstScalarSource};
  Group scalar{kFirstScalarSource, indices.size()};
  for_each_write(op, layout.wave_size,
                 [&](const Slot& slot, unsigned words) { result.add(slot, words, layout, indices); });
  for_each_read(op, layout.wave_size, [&](const Slot& slot, unsigned words) {
    if (&slot == &op.mask) return;
    (slot.varies_by_lane() || slot.type == Type::Bool ? by_lane : scalar).add(slot, words, layout, indices);
  });
  if (!result.fits() || !by_lane.fits() || !scalar.fits()) return std::nullopt;
  Handler handler = op.result.varies_by_lane() ? pass_taint<Survives::InactiveLanes> : pass_taint<Survives::Nothing>;
  if (op.result.part != Slot::Part::Whole) handler = pass_taint<Survives::Everything>;
  return Step{.handler = handler,
              .sources = std::bit_cast<std::array<u32, 4>>(indices),
              .flag = layout.wave_size,
              .mask = 4U * op.mask.index,
              .immediate = op.mask.present() ? 1 : 0};
}

std::optional<Step> showing_if_marked(const Op& op, const RegisterLayout& layout) {
  RegisterIndices indices{};
  Group all{0, indices.size()};
  const auto add = [&](const Slot& slot, unsigned words) {
    if (&slot != &op.mask || !is_active_lanes(slot, layout)) all.add(slot, words, layout, indices);
  };
  for_each_write(op, layout.wave_size, add);
  for_each_read(op, layout.wave_size, add);
  if (!all.fits()) return std::nullopt;
  return Step{.handler = show_if_marked, .sources = std::bit_cast<std::array<u32, 4>>(indices)};
}

}  // namespace

Step observation_of(const Op& op, ObservedOps level, const RegisterLayout& layout) {
  const Step always{.handler = show};
  if (level != ObservedOps::Marked || !is_computation(op) || is_event(op.effect)) return always;
  if (const std::optional<Step> step = passing_taint(op, layout)) return *step;
  return showing_if_marked(op, layout).value_or(always);
}

}  // namespace lanewise::sim
