// What kind of thing an instruction does. Analyses go by this, and not by mnemonics.
#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "base/integers.hpp"

namespace lanewise::ptx {

enum class Role : u8 {
  // These compute a value from their sources alone.
  Bits,
  Arithmetic,
  Transcendental,
  Product,  ///< a float mul, which may be fused with a Sum, through any Negation and Move
  Sum,
  Negation,
  Conversion,
  Move,

  PerThread,  ///< it uses a thread's own state, such as the carry flag, or is a hint
  Stack,      ///< it makes the stack grow
  Load,
  Store,
  Atomic,
  Copy,      ///< an asynchronous one
  CopyWait,  ///< groups such copies, or waits for them
  Mbarrier,
  Fence,
  Signal,  ///< to something outside the kernel

  Branch,
  Call,
  End,   ///< of the function or the thread
  Stop,  ///< of the run, as for every instruction that is not modelled

  // The warp's other paths may run in the middle of these.
  Wait,
  Barrier,
  Collective,  ///< combines values from several threads
  Exchange,    ///< the same, by way of the shared memory's crossbar
  Fragment,    ///< loads or stores a matrix
  Tensor,      ///< multiplies matrices
};

/// As instructions.txt has them.
constexpr auto kRoleNames = std::to_array<std::pair<std::string_view, Role>>({
    {"bits", Role::Bits},
    {"arithmetic", Role::Arithmetic},
    {"transcendental", Role::Transcendental},
    {"product", Role::Product},
    {"sum", Role::Sum},
    {"negation", Role::Negation},
    {"conversion", Role::Conversion},
    {"move", Role::Move},
    {"per_thread", Role::PerThread},
    {"stack", Role::Stack},
    {"load", Role::Load},
    {"store", Role::Store},
    {"atomic", Role::Atomic},
    {"copy", Role::Copy},
    {"copy_wait", Role::CopyWait},
    {"mbarrier", Role::Mbarrier},
    {"fence", Role::Fence},
    {"signal", Role::Signal},
    {"branch", Role::Branch},
    {"call", Role::Call},
    {"end", Role::End},
    {"stop", Role::Stop},
    {"wait", Role::Wait},
    {"barrier", Role::Barrier},
    {"collective", Role::Collective},
    {"exchange", Role::Exchange},
    {"fragment", Role::Fragment},
    {"tensor", Role::Tensor},
});

/// Whether ptxas counts it as an ALU instruction, which takes `name + 4` as a constant and has no vector.
constexpr bool is_alu(Role role) {
  using enum Role;
  return role == Bits || role == Arithmetic || role == Transcendental || role == Product || role == Sum ||
         role == Negation;
}

}  // namespace lanewise::ptx
