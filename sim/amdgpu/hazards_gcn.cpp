// The wait states of the Vega manual's section 4.5.
#include <algorithm>

#include "sim/amdgpu/hazards.hpp"

namespace lanewise::sim::amd {
namespace {

using isa::Operand;
using isa::Shape;

/// The age is in wait states.
enum Recent : u8 {
  kScalarFromValu = kFirstHazardKind,
  kVectorFromValu,
  kM0FromSalu,
  kRegisterSet,  ///< `detail` is the hardware register
  kSkipSet,
  kSkipSetByRegister,
  kWideStore,
};

constexpr u32 kModeRegister = 1;

class GcnRules : HazardRules {
 public:
  GcnRules(const HazardRules& rules, EarlyM0Uses m0_uses) : HazardRules(rules), m0_uses_(m0_uses) {}

  void follow() {
    for (const Pending& entry : pending_) {
      if (entry.kind >= kFirstHazardKind) check(entry);
    }
    const unsigned states = wait_states();
    std::erase_if(pending_, [&](Pending& entry) {
      constexpr std::array<u8, 7> kLongest{5, 2, 1, 2, 2, 2, 1};
      return entry.kind >= kFirstHazardKind && (entry.age += states) >= kLongest[entry.kind - kFirstHazardKind];
    });
    for (const Halves& written : issued_.writes) {
      if (issued_.is_vector_alu()) note(written.is_vector() ? kVectorFromValu : kScalarFromValu, written);
      if (issued_.is_scalar_alu() && written.overlaps(Halves::of_scalars(isa::code::kM0, 1)))
        note(kM0FromSalu, written);
    }
    const auto bits = static_cast<u32>(instruction_.immediate);
    if (row_.shape == Shape::SetRegister) note(kRegisterSet, {}, hardware_register());
    if (row_.shape == Shape::SetRegister && hardware_register() == kModeRegister &&
        Mode::kSkip - field(bits, 10, 6) <= field(bits, 15, 11))
      note(kSkipSetByRegister);
    if (row_.shape == Shape::SetSkip) note(kSkipSet);
    const isa::MemoryFields& memory = instruction_.memory;
    if (issued_.is_vector_memory() && memory.data[0].dwords > 2 && memory.scalar_offset.kind != Operand::Kind::Scalar)
      note(kWideStore, Halves::of(memory.data[0]));
  }

 private:
  [[nodiscard]] u8 hardware_register() const { return instruction_.immediate & 63; }
  static bool is_in(const Pending& entry, unsigned pair) {
    return Halves::of(entry).overlaps(Halves::of_scalars(pair, 2));
  }

  void check(const Pending& entry) {
    const auto need = [&](bool applies, unsigned states, std::string_view first, std::string_view second) {
      if (!applies || entry.age >= states) return;
      report(fmt::format("{} needs {} wait state{} before {}, and has {}; s_nop {} would cure it", first, states,
                         states == 1 ? "" : "s", second, entry.age, states - entry.age - 1),
             &entry);
    };
    const bool dpp = instruction_.extension == isa::Extension::Dpp16;
    const bool is_set = row_.shape == Shape::SetRegister;
    const bool is_get = row_.shape == Shape::GetRegister;
    switch (entry.kind) {
      case kScalarFromValu: {
        const auto is_zero_flag = [](const Operand& source) {
          return source.kind == Operand::Kind::Special &&
                 (source.index == isa::code::kVccZero || source.index == isa::code::kExecZero);
        };
        const bool picks_lane = row_.shape == Shape::ReadLane || row_.shape == Shape::WriteLane;
        const bool is_mask = is_in(entry, isa::code::kVcc) || is_in(entry, isa::code::kExec);
        need(issued_.is_vector_memory() && reads(entry), 5, "a vector ALU write of an SGPR",
             "a vector memory instruction that reads it");
        need(dpp && is_in(entry, isa::code::kExec), 5, "a vector ALU write of EXEC", "a DPP instruction");
        need(issued_.is_vector_alu() && is_mask && std::ranges::any_of(instruction_.sources, is_zero_flag), 5,
             "a vector ALU write of VCC or EXEC", "a read of VCCZ or EXECZ");
        need(picks_lane && Halves::of(instruction_.sources[1]).overlaps(Halves::of(entry)), 4,
             "a vector ALU write of an SGPR", "its use as a lane number");
        return need(row_.shape == Shape::ReadsVcc && is_in(entry, isa::code::kVcc), 4, "a vector ALU write of VCC",
                    "v_div_fmas");
      }
      case kVectorFromValu:
        return need(dpp && reads(entry), 2, "a vector ALU write of a VGPR", "a DPP instruction that reads it");
      case kM0FromSalu: {
        const bool indexes = row_.shape == Shape::MoveRelative && issued_.is_scalar_alu();
        const bool uses_lds = row_.has(isa::kAddLane) || instruction_.memory.lds;
        const bool addresses = m0_uses_ == EarlyM0Uses::MessagesAndAddresses && (indexes || uses_lds);
        return need(addresses || row_.shape == Shape::Message || row_.has(isa::kReadsM0), 1, "a scalar ALU write of M0",
                    "this use of it");
      }
      case kRegisterSet:
        return need((is_set || is_get) && hardware_register() == entry.detail, 2, "s_setreg",
                    "the next access to that register");
      case kSkipSet: return need(is_get && hardware_register() == kModeRegister, 2, "s_setvskip", "s_getreg of MODE");
      case kSkipSetByRegister:
        return need(is_vector(row_.table), 2, "s_setreg of MODE's VSKIP bit", "a vector instruction");
      default:
        return need(issued_.is_vector_alu() && writes(Halves::of(entry)), 1, "a store of over 64 bits",
                    "its data is overwritten");
    }
  }

  EarlyM0Uses m0_uses_;
};

}  // namespace

void follow_gcn_hazards(const HazardRules& rules, EarlyM0Uses m0_uses) { GcnRules(rules, m0_uses).follow(); }

}  // namespace lanewise::sim::amd
