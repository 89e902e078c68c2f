#include "sim/jit/costs.hpp"
#include "base/operation_traits.hpp"

namespace lanewise::sim::jit {
namespace {

Costs costs_of(const Op& op, double width) {
  constexpr Costs kCallOut{.compiling = 500e3, .saving = -3};
  switch (op.kind) {
    case Op::Kind::Event: return {};
    case Op::Kind::ComputeOnce:
    case Op::Kind::CountLanes: return {25e3, 1.2};
    case Op::Kind::TrapIf:
    case Op::Kind::LoadOnce: return {60e3, 1.5};
    case Op::Kind::Load:
    case Op::Kind::Store: return may_have_pattern(op) ? Costs{500e3 * width, 5 * width} : kCallOut;
    case Op::Kind::Atomic:
    case Op::Kind::Call:
    case Op::Kind::Matrix: return kCallOut;
    default: break;
  }
  if (stays_in_handler(op)) return kCallOut;
  const bool is_half = is_float(op.result.type) && bits_of(element_of(op.result.type)) == 16;
  if (is_half) return {(is_packed(op.result.type) ? 1500e3 : 600e3) * width, 2 * width};
  const bool flushes = op.control.floats.flush_inputs || op.control.floats.flush_outputs;
  return flushes ? Costs{300e3 * width, 3 * width} : Costs{80e3 * width, 2 * width};
}

}  // namespace

bool stays_in_handler(const Op& op) {
  return op.control.floats.rounding != Rounding::NearestEven || traits_of(op.operation).is_long;
}

Costs costs_of(const Block& block, const RegionContext& context) {
  const double width = context.layout.rows() * (context.simd == HostSimd::Avx512 ? 1 : 1.6);
  const Exit& exit = block.exit;
  Costs total = exit.kind == Exit::Kind::Split && exit.next != exit.taken ? Costs{900e3, 5} : Costs{400e3, 1.5};
  // The interpreter takes these exits itself, and must then come back in.
  if (exit.kind == Exit::Kind::Barrier || exit.kind == Exit::Kind::Computed) total.saving = -3;
  for (const Op& op : block.ops) {
    const Costs costs = costs_of(op, width);
    total.compiling += costs.compiling;
    total.saving += costs.saving;
  }
  return total;
}

}  // namespace lanewise::sim::jit
