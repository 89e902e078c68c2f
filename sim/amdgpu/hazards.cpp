// Sequences that the hardware does not interlock. The errors are those of the Vega manual's section 4.5 and the RDNA3
// manual's 7.2, 7.6 and 7.9. The warnings are known only from the workarounds in LLVM and Mesa.
#include <algorithm>

#include "sim/amdgpu/timing_rules.hpp"

namespace lanewise::sim::amd {
namespace {

using isa::Operand;
using isa::Shape;
using isa::Table;

enum Recent : u8 {
  // GFX9. The age is in wait states.
  kScalarFromValu = kFirstHazardKind,
  kVectorFromValu,
  kM0FromSalu,
  kRegisterSet,  ///< `detail` is the hardware register
  kSkipSet,
  kSkipSetByRegister,
  kWideStore,
  // GFX11. The age is in vector ALU instructions.
  kExecCompared,
  kMatrixResult,
  kTranscendental,  ///< `detail` counts later ones
  kFreshVector,     ///< `detail` says whether the scalar unit has written EXEC since
  kReadAsMask,
  kMaskOverwritten,
  kScratchStore,
  kDeallocated,
};

constexpr u32 kModeRegister = 1;

class Rules {
 public:
  Rules(const Issued& issued, std::vector<Pending>& pending, std::vector<TimingHit>& hits)
      : issued_(issued), instruction_(issued.instruction), row_(issued.row), pending_(pending), hits_(hits) {}

  void follow_gfx9() {
    for (const Pending& entry : pending_) {
      if (entry.kind >= kFirstHazardKind) check_gfx9(entry);
    }
    const unsigned states = row_.name == "s_nop" ? (instruction_.immediate & 15) + 1 : 1;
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

  void follow_gfx11() {
    if (issued_.issue.second) check_banks(instruction_, *issued_.issue.second);
    const bool early_silicon = issued_.isa.target->feature != isa::Feature::ScalarFloat;
    if (early_silicon && row_.operation == Operation::MadWide) check_wide_multiply();
    for (const Pending& entry : pending_) {
      if (entry.kind >= kFirstHazardKind) check_gfx11(entry);
    }
    std::erase_if(pending_, [&](Pending& entry) { return entry.kind >= kFirstHazardKind && expires(entry); });
    if (deallocates(issued_.isa, instruction_)) note(kDeallocated);
    if (!issued_.is_vector_alu()) return;
    if (row_.shape == Shape::CompareExec) note(kExecCompared);
    if (row_.shape == Shape::Wmma) note(kMatrixResult, Halves::of(instruction_.result));
    if (row_.shape == Shape::Wmma && takes_as_factor(Halves::of(instruction_.result)))
      report("the result of a WMMA overlaps its own A or B, which LLVM avoids", nullptr, true);
    if (early_silicon && is_transcendental()) note(kTranscendental, issued_.writes[0]);
    if (issued_.isa.wave_size != 64) return;
    if (instruction_.result.is_vector()) note(kFreshVector, issued_.writes[0]);
    const Halves mask = Halves::of(instruction_.sources[2]);
    if ((row_.shape == Shape::Select || row_.shape == Shape::CarryInOut) &&
        !mask.overlaps(Halves::of_scalars(isa::code::kExec, 2)))
      note(kReadAsMask, mask);
    if (row_.shape == Shape::ReadsVcc) note(kReadAsMask, Halves::of_scalars(isa::code::kVcc, 2));
  }

 private:
  [[nodiscard]] u8 hardware_register() const { return instruction_.immediate & 63; }
  [[nodiscard]] bool is_transcendental() const {
    return issued_.is_vector_alu() && row_.operation >= Operation::Rcp && row_.operation <= Operation::Cos;
  }
  [[nodiscard]] bool reads(const Pending& entry) const {
    return find_overlap(issued_.reads, Halves::of(entry)) != nullptr;
  }
  [[nodiscard]] bool writes(const Halves& halves) const { return find_overlap(issued_.writes, halves) != nullptr; }
  [[nodiscard]] bool takes_as_factor(const Halves& halves) const {
    return Halves::of(instruction_.sources[0]).overlaps(halves) || Halves::of(instruction_.sources[1]).overlaps(halves);
  }
  static bool is_in(const Pending& entry, unsigned pair) {
    return Halves::of(entry).overlaps(Halves::of_scalars(pair, 2));
  }

  void note(Recent kind, Halves halves = {}, u8 detail = 0) {
    std::erase_if(pending_, [&](const Pending& entry) {
      return kind == kReadAsMask && entry.kind == kind && entry.first == halves.first;
    });
    pending_.push_back(
        {.address = issued_.address, .first = halves.first, .count = halves.count, .kind = kind, .detail = detail});
  }

  void report(std::string message, const Pending* earlier, bool is_warning = false) {
    Finding finding{.is_warning = is_warning,
                    .message = std::move(message),
                    .parties = {{earlier != nullptr ? "comes too soon" : "breaks the rule", issued_.address}}};
    if (earlier != nullptr) finding.parties.push_back({"comes before it", earlier->address});
    hits_.push_back({{Check::Hazards, earlier != nullptr ? earlier->kind : u8{0}, issued_.address,
                      earlier != nullptr ? earlier->address : 0},
                     finding});
  }

  void check_gfx9(const Pending& entry) {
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
        return need(indexes || uses_lds || row_.shape == Shape::Message || row_.name == "s_ttracedata", 1,
                    "a scalar ALU write of M0", "this use of it");
      }
      case kRegisterSet:
        return need((is_set || is_get) && hardware_register() == entry.detail, 2, "s_setreg",
                    "the next access to that register");
      case kSkipSet: return need(is_get && hardware_register() == kModeRegister, 2, "s_setvskip", "s_getreg of MODE");
      case kSkipSetByRegister:
        return need(instruction_.table >= Table::Valu, 2, "s_setreg of MODE's VSKIP bit", "a vector instruction");
      default:
        return need(issued_.is_vector_alu() && writes(Halves::of(entry)), 1, "a store of over 64 bits",
                    "its data is overwritten");
    }
  }

  void check_gfx11(const Pending& entry) {
    const auto warn = [&](std::string_view what, std::string_view counter) {
      report(fmt::format("{}; compilers put s_waitcnt_depctr {}(0) before it", what, counter), &entry, true);
    };
    const bool vector_reads = issued_.is_vector_alu() && reads(entry);
    if (entry.kind == kExecCompared && (row_.shape == Shape::PermuteRow || row_.shape == Shape::SwapWaveHalves))
      report(
          "v_permlane may not come straight after v_cmpx; a vector ALU instruction between them, such as v_nop, would "
          "cure it",
          &entry);
    if (entry.kind == kMatrixResult && row_.shape == Shape::Wmma && takes_as_factor(Halves::of(entry))) {
      report("a WMMA may not take the result of the one before it as A or B; a v_nop between them would cure it",
             &entry);
    }
    if (entry.kind == kScratchStore && deallocates(issued_.isa, instruction_)) {
      report(
          "MSG_DEALLOC_VGPRS also frees scratch, to which a store may be outstanding; s_waitcnt_vscnt null, 0 before "
          "it would cure that",
          &entry, true);
    }
    if (entry.kind == kDeallocated && instruction_.table >= Table::Valu)
      report("a vector instruction follows MSG_DEALLOC_VGPRS, after which the wave may only end", &entry);
    if (entry.kind == kTranscendental && vector_reads)
      warn("a transcendental's result is read within 5 vector ALU instructions", "va_vdst");
    if (entry.kind == kMaskOverwritten && issued_.is_scalar_alu() && reads(entry))
      warn("an SGPR that was a lane mask is read straight after the scalar unit wrote it", "sa_sdst");
    const auto is_partner = [&](const Pending& other) {
      return other.kind == kFreshVector && other.detail == 0 && other.age <= 4 && entry.age - other.age <= 3 &&
             reads(other) &&
             find_overlap(issued_.reads, Halves::of(other)) != find_overlap(issued_.reads, Halves::of(entry));
    };
    if (entry.kind == kFreshVector && entry.detail != 0 && vector_reads && std::ranges::any_of(pending_, is_partner))
      warn("two fresh VGPRs are read that were written on either side of a scalar write of EXEC", "va_vdst");
  }

  /// Also ages the entry.
  bool expires(Pending& entry) const {
    const bool drains = row_.variant == isa::kDependencies && row_.shape == Shape::Wait;
    const bool vector = issued_.is_vector_alu();
    if (entry.kind == kExecCompared || entry.kind == kMatrixResult) return vector;
    if (entry.kind == kScratchStore) return waits_of(issued_.isa, instruction_).stores < kMostVectorCount;
    if (entry.kind == kDeallocated) return instruction_.table >= Table::Valu || deallocates(issued_.isa, instruction_);
    if (entry.kind == kReadAsMask || entry.kind == kMaskOverwritten) {
      if (entry.kind == kReadAsMask && issued_.is_scalar_alu() && writes(Halves::of(entry)))
        entry = {issued_.address, entry.first, entry.count, kMaskOverwritten};
      const auto is_scalar = [](const Operand& source) {
        return source.kind == Operand::Kind::Scalar || source.kind == Operand::Kind::Literal;
      };
      return (drains && !bit(instruction_.immediate, 0)) ||
             (vector && (row_.shape == Shape::ReadsVcc || std::ranges::any_of(instruction_.sources, is_scalar)));
    }
    if (entry.kind == kFreshVector && issued_.is_scalar_alu() && writes(Halves::of_scalars(isa::code::kExec, 2)))
      entry.detail = 1;
    if (entry.kind == kTranscendental && is_transcendental() && ++entry.detail == 2) return true;
    if (vector && (++entry.age > (entry.kind == kTranscendental ? 5 : 7) || writes(Halves::of(entry)))) return true;
    return instruction_.table >= Table::Ds || (drains && field(instruction_.immediate, 15, 12) == 0);
  }

  void check_banks(const isa::Instruction& x, const isa::Instruction& y) {
    // The register that goes through each of the three read ports.
    const auto ports = [](const isa::Instruction& half) {
      return std::array{half.sources[0], half.sources[1],
                        half.opcode->shape == Shape::Accumulate ? half.result : half.sources[2]};
    };
    for (unsigned port = 0; port < 3; ++port) {
      const Operand a = ports(x)[port];
      const Operand b = ports(y)[port];
      if (!a.is_vector() || !b.is_vector() || (a.index ^ b.index) % (port == 2 ? 2 : 4) != 0) continue;
      report(fmt::format("the halves of a VOPD pair read v{} and v{} as source {}, which must {}", a.index, b.index,
                         port, port == 2 ? "be one even and one odd register" : "be in different banks"),
             nullptr);
    }
  }

  void check_wide_multiply() {
    // LLVM leaves the addend's high word undefined where it needs only the low result, and reuses that register.
    const auto overlaps = [&](const Operand& source) {
      return Halves{Halves::of(source).first, 2}.overlaps(Halves::of(instruction_.result));
    };
    if (std::ranges::any_of(instruction_.sources, overlaps))
      report("the result of a 64-bit multiply-add overlaps a source, which LLVM avoids on this GPU", nullptr, true);
  }

  const Issued& issued_;
  const isa::Instruction& instruction_;
  const isa::Opcode& row_;
  std::vector<Pending>& pending_;
  std::vector<TimingHit>& hits_;
};

}  // namespace

void follow_hazards(const Issued& issued, std::vector<Pending>& pending, std::vector<TimingHit>& hits) {
  Rules rules(issued, pending, hits);
  issued.isa.is_gfx9() ? rules.follow_gfx9() : rules.follow_gfx11();
}

void note_scratch_store(const Issued& issued, std::vector<Pending>& pending) {
  if (stores_to_scratch(issued.instruction) && std::ranges::count(pending, u8{kScratchStore}, &Pending::kind) == 0)
    pending.push_back({.address = issued.address, .kind = kScratchStore});
}

}  // namespace lanewise::sim::amd
