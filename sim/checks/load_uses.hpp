// Which threads use what they load. A load whose value is dropped cannot be hurt by a race, and compilers emit many:
// spare threads load what their neighbours do, and only the store is masked.
//
// Each register is tainted by the load instructions that its value comes from. A value is used when it reaches memory,
// an address or a branch. A thread counts as using an instruction's values if it uses any one of them. Instructions
// share 64 taint bits and a register has one set of tainted lanes, so a use may be seen where there is none, but none
// is missed.
#pragma once

#include <functional>
#include <unordered_map>

#include "sim/ir/operands.hpp"
#include "sim/machine/observer.hpp"

namespace lanewise::sim {

constexpr u8 kWholeWord = 15;

/// Some lanes' loads by one instruction.
struct Reading {
  u32 wave;  ///< numbered through the whole launch
  u32 site;
  u64 lanes;
  /// The bytes of the word that it races for. A load that starts a widened compare-and-swap loop needs only some.
  u8 contested = kWholeWord;

  friend auto operator<=>(const Reading&, const Reading&) = default;
};

/// What became of one wave's loads by one instruction.
struct Fate {
  u64 loaded = 0;  ///< lanes
  u64 used = 0;
  std::optional<u8> swapped;  ///< the bytes changed by a compare-and-swap that took the value to compare with

  [[nodiscard]] bool counts(const Reading& reading) const {
    return (used & reading.lanes) != 0 &&
           (!swapped || reading.contested == kWholeWord || (reading.contested & *swapped) != 0);
  }
};

/// For the waves that have ended, by wave and taint bit. It leaves out loads that were plainly used.
using EndedLoads = std::unordered_map<u64, Fate>;

/// Follows one workgroup.
class LoadUses {
 public:
  enum class Use : u8 { Used, Dropped, NotYet };

  LoadUses(const RegisterLayout& layout, EndedLoads& ended) : layout_(layout), ended_(ended) {}

  void start(u32 first_wave, std::span<Wave> waves);
  /// These three are as for an Observer. `site` numbers the instruction.
  void compute(const Op& op, WaveContext& context);
  void access(const Op& op, u32 site, const LaneAccesses& lanes, WaveContext& context);
  void branch(const Op& op, WaveContext& context);
  void end(unsigned wave);

  [[nodiscard]] Use use_of(const Reading& reading) const;
  /// The lanes whose last load by `site` was of the word at `address`. All lanes if `lane` is not among them.
  [[nodiscard]] u64 lanes_with(u32 wave, u32 site, unsigned lane, u64 address) const;
  /// Reports `finding` if a reading that is not yet used comes to be.
  void report_if_used(const Reading& reading, const Findings::Key& key, const std::function<Finding()>& make);

 private:
  static constexpr unsigned kBits = 64;

  struct LastLoad {
    u64 lanes = 0;
    unsigned bytes = 0;
    std::array<u32, kMaxLanes> addresses;  ///< their low words
  };
  struct OfWave {
    std::vector<Taint> registers;
    std::array<Fate, kBits> fates;
    std::vector<LastLoad> last_loads = std::vector<LastLoad>(kBits);
    /// Bits with a lane that has loaded and not used. With none, taint need not be followed, and what goes stale
    /// meanwhile can only add uses.
    u64 open = 0;
    bool has_ended = false;
    std::map<std::pair<Findings::Key, Reading>, Finding> held;
  };

  [[nodiscard]] const OfWave* own_wave(u32 wave) const;
  [[nodiscard]] Taint taint_of(const OfWave& wave, const Slot& slot, unsigned words) const;
  /// As a lane of a vector Op sees it.
  [[nodiscard]] Taint lane_taint(const OfWave& wave, const Slot& slot, unsigned words) const;
  [[nodiscard]] Taint computed(const OfWave& wave, const Op& op, const OperandSizes& sizes,
                               const WaveContext& context) const;
  void write(OfWave& wave, const Slot& slot, unsigned words, const Taint& taint, u64 lanes) const;
  void use_active_lanes(OfWave& wave, WaveContext& context) const;
  static void use(OfWave& wave, const Taint& taint, WaveContext& context);

  const RegisterLayout& layout_;
  EndedLoads& ended_;
  u32 first_wave_ = 0;
  std::vector<OfWave> waves_;
};

}  // namespace lanewise::sim
