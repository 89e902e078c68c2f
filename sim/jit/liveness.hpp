// Which registers may still be read, and for vectors, in which lanes.
#pragma once

#include <boost/dynamic_bitset.hpp>

#include "sim/jit/region.hpp"

namespace lanewise::sim::jit {

struct Live {
  boost::dynamic_bitset<> scalars;
  /// Vectors, in the lanes that are active here and in the others.
  boost::dynamic_bitset<> active;
  boost::dynamic_bitset<> idle;

  [[nodiscard]] bool has(const Slot& slot, unsigned words = 1) const;
  [[nodiscard]] bool has_idle(const Slot& slot, unsigned words = 1) const;

  friend bool operator==(const Live&, const Live&) = default;
};

class Liveness {
 public:
  explicit Liveness(const Region& region);

  [[nodiscard]] const Live& on_entry(u32 block) const { return on_entry_[block]; }
  /// What is live before each Op, and last before the exit.
  [[nodiscard]] std::vector<Live> through(u32 block) const;

  /// The offsets of the cache lines of registers that a new wave may read. Empty if that is not known.
  [[nodiscard]] std::vector<u32> lines_at_start() const;

  /// Whether an Op does nothing that matters, given what is live after it.
  [[nodiscard]] bool is_dead(const Op& op, const Live& after) const;

 private:
  Live walk(u32 index, std::vector<Live>* before) const;
  [[nodiscard]] Live at_exit(const RegionBlock& block) const;
  void step_back(const Op& op, Live& live) const;
  void change_lanes(const Op& op, Live& live) const;
  [[nodiscard]] bool is_active_mask(const Slot& slot) const;

  const Region& region_;
  const RegisterLayout& layout_;
  Live nothing_;
  Live everything_;  ///< but the temporaries
  std::vector<Live> on_entry_;
};

}  // namespace lanewise::sim::jit
