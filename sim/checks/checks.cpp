#include "sim/checks/checks.hpp"

namespace lanewise::sim {

LaunchChecks::LaunchChecks(const Program& program, HostSimd simd)
    : program_(&program), simd_(simd), races_(program.checks.races ? make_global_races() : nullptr) {}

Observers LaunchChecks::make_observers() const {
  Observers observers;
  if (program_->may_leave_stores_at_barrier) observers.push_back(watch_unfinished_stores(*program_));
  if (program_->copies_asynchronously) observers.push_back(watch_async_copies(*program_));
  if (program_->checks.races) {
    observers.push_back(watch_races(*program_, *races_));
    observers.push_back(watch_barriers_and_bounds(*program_));
  }
  if (program_->checks.uninit) observers.push_back(watch_definedness(*program_, simd_));
  return observers;
}

}  // namespace lanewise::sim
