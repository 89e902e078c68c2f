// Picks the observers that a launch needs.
#pragma once

#include "sim/interpreter/handlers.hpp"
#include "sim/machine/observer.hpp"

namespace lanewise::sim {

class GlobalRaces;

/// What the workgroups of a launch share.
class LaunchChecks {
 public:
  LaunchChecks(const Program& program, HostSimd simd);

  [[nodiscard]] Observers make_observers() const;

 private:
  const Program* program_;
  HostSimd simd_;
  std::shared_ptr<GlobalRaces> races_;
};

std::shared_ptr<GlobalRaces> make_global_races();
std::unique_ptr<Observer> watch_races(const Program& program, GlobalRaces& global);
std::unique_ptr<Observer> watch_barriers_and_bounds(const Program& program);
std::unique_ptr<Observer> watch_definedness(const Program& program, HostSimd simd);
std::unique_ptr<Observer> watch_unfinished_stores(const Program& program);
std::unique_ptr<Observer> watch_async_copies(const Program& program);

}  // namespace lanewise::sim
