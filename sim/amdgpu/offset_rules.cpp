// Offsets that the manuals forbid (RDNA3 8.1 and 12.5, Vega 7.2.1), and those that LLVM avoids for a bug in the
// hardware. Compilers do not emit such instructions, or seldom emit those that have to be checked as they run, so a
// Call will do.
#include "sim/amdgpu/lowering.hpp"
#include "sim/checks/observer.hpp"

namespace lanewise::sim::amd {
namespace {

void report(const Op& op, WaveContext& context, const std::string& message, bool is_warning = false,
            std::optional<unsigned> lane = {}) {
  context.findings.add({Check::Hazards, 0, op.address}, context.wave->workgroup, [&] {
    return Finding{.is_warning = is_warning,
                   .message = message,
                   .parties = {party_of(context, "breaks the rule", op.address, lane)}};
  });
}

/// The source is the SGPR offset, if there is one.
void check_scalar_sum(const Op& op, WaveContext& context) {
  const i64 sum = op.immediate + static_cast<i64>(context.read(op.sources[0]));
  if (sum < 0)
    report(op, context,
           fmt::format("the offsets of a scalar memory access add up to {}, and a negative sum is undefined", sum));
}

void report_scalar_buffer(const Op& op, WaveContext& context) {
  report(op, context, "a scalar buffer load has a negative offset, which is a memory violation");
}

void check_m0(const Op& op, WaveContext& context) {
  if (context.read(op.sources[0]) % 4 != 0)
    report(op, context, "M0 must be a multiple of 4 for an addtid access to LDS");
}

void report_negative_scratch(const Op& op, WaveContext& context) {
  report(op, context,
         "a scratch access adds a negative offset to an SGPR, which LLVM avoids since it faults on this GPU", true);
}

/// The sources are the VGPR and the SGPR.
void check_scratch_carry(const Op& op, WaveContext& context) {
  const u64 uniform = context.read(op.sources[1]) + static_cast<u64>(op.immediate);
  u64 carries = 0;
  for_each_lane(context.lanes_of(op), [&](unsigned lane) {
    carries |= u64{(context.read(op.sources[0], lane) % 4) + (uniform % 4) >= 4} << lane;
  });
  if (carries == 0) return;
  report(op, context,
         "the VGPR and SGPR offsets of a scratch access carry out of their low two bits, which LLVM avoids since this "
         "GPU then swizzles wrongly",
         true, std::countr_zero(carries));
}

}  // namespace

void check_offsets(Lowering& lowering, const Instruction& instruction) {
  const Opcode& row = *instruction.opcode;
  const isa::MemoryFields& fields = instruction.memory;
  const i64 offset = instruction.immediate;
  if (instruction.table == isa::Table::Smem && offset < 0 && row.shape != Shape::Hint) {
    Slot added = lowering.source(fields.scalar_offset);
    if (row.has(isa::kScratch) && added.present())
      added = lowering.value(Operation::ShiftLeft, {added, Slot::constant(6)});
    lowering.call(row.has(isa::kBuffer) && !lowering.gfx9() ? report_scalar_buffer : check_scalar_sum, {}, {added},
                  offset);
  }
  if (instruction.table == isa::Table::Ds && row.has(isa::kAddLane) && !lowering.gfx9())
    lowering.call(check_m0, {}, {m0()});
  if (fields.segment != isa::Segment::Scratch || !fields.base.present()) return;
  if (lowering.gfx9() && offset < 0) lowering.call(report_negative_scratch, {}, {});
  // Only GFX11 has both offsets at once. The parts of a wider access's address are multiples of 4 in practice.
  if (fields.address.present() && (row.variant < 4 || offset % 4 != 0))
    lowering.call(check_scratch_carry, {}, {lowering.source(fields.address), lowering.source(fields.base)}, offset,
                  exec());
}

}  // namespace lanewise::sim::amd
