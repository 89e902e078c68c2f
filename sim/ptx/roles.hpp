// What each role means to flow, uniformity and the counters.
#pragma once

#include "decoder/ptx/module.hpp"
#include "decoder/ptx/words.hpp"
#include "sim/ir/facts.hpp"

namespace lanewise::sim::nv {

using ptx::Role;

/// What an instruction means for a warp's paths.
enum class FlowKind : u8 {
  Plain,
  Branch,
  Leave,  ///< returns, exits or stops the run
  Call,
  Wait,  ///< other paths may run in the middle of it
};

struct RoleTraits {
  FlowKind flow = FlowKind::Plain;
  /// Threads with the same sources get the same result, so it may be computed once for a warp.
  bool is_pure = false;
  /// Nothing if that depends on the state space.
  std::optional<Unit> unit;
  /// Its f64 forms run on Unit::Double.
  bool has_double_unit = false;
  /// Any access that it makes is part of how it is modelled, and is not counted.
  bool hides_accesses = false;
};

RoleTraits traits_of(Role role);

inline FlowKind flow_of(const ptx::Instruction& instruction) { return traits_of(instruction.role()).flow; }

/// The state space among an instruction's qualifiers.
ptx::StateSpace space_of(const ptx::Form& form);

/// Whether a load or store is one that other threads may watch or wait for.
bool is_volatile(const ptx::Form& form);

}  // namespace lanewise::sim::nv
