// Picks the observers that a launch needs.
#pragma once

#include "sim/interpreter/handlers.hpp"
#include "sim/machine/observer.hpp"

namespace lanewise::sim {

class GlobalRaces;

/// What a check, a trace or a profile asks of the engines.
struct InstrumentNeeds {
  ObservedOps observed = ObservedOps::Nothing;
  bool one_thread = false;
  /// It changes blocks in ways of its own, so they belong to their launch.
  bool owns_blocks = false;

  void add(const InstrumentNeeds& more) {
    observed = std::max(observed, more.observed);
    one_thread = one_thread || more.one_thread;
    owns_blocks = owns_blocks || more.owns_blocks;
  }

  /// Compiled code shows no Op to anything.
  [[nodiscard]] bool allows_compiling() const { return observed == ObservedOps::Nothing && !owns_blocks; }
};

/// What the checks of a launch's workgroups share.
class LaunchChecks {
 public:
  LaunchChecks(const Launch& its_launch, HostSimd its_simd);

  [[nodiscard]] InstrumentNeeds needs() const;
  [[nodiscard]] Observers make_observers() const;

  const Launch& launch;
  HostSimd simd;
  std::shared_ptr<GlobalRaces> races;
};

std::shared_ptr<GlobalRaces> make_global_races();
std::unique_ptr<Observer> watch_races(const Launch& launch, GlobalRaces& global);
std::unique_ptr<Observer> watch_barriers_and_bounds(const Launch& launch);
std::unique_ptr<Observer> watch_definedness(const Launch& launch, HostSimd simd);
std::unique_ptr<Observer> watch_unfinished_stores(const Launch& launch);
std::unique_ptr<Observer> watch_async_copies(const Launch& launch);

}  // namespace lanewise::sim
