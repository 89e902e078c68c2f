#include "sim/checks/checks.hpp"

namespace lanewise::sim {
namespace {

struct Row {
  bool (*is_wanted)(const CodeKey& key);
  InstrumentNeeds needs;
  std::unique_ptr<Observer> (*make)(const LaunchChecks& checks);
};

constexpr auto kRows = std::to_array<Row>({
    {[](const CodeKey& key) { return key.watches_unfinished_stores; },
     {.observed = ObservedOps::SharedMemory},
     [](const LaunchChecks& checks) { return watch_unfinished_stores(checks.launch); }},
    {[](const CodeKey& key) { return key.watches_async_copies; },
     {.observed = ObservedOps::SharedMemory},
     [](const LaunchChecks& checks) { return watch_async_copies(checks.launch); }},
    {[](const CodeKey& key) { return key.checks.races; },
     {.observed = ObservedOps::Marked, .one_thread = true},
     [](const LaunchChecks& checks) { return watch_races(checks.launch, *checks.races); }},
    {[](const CodeKey& key) { return key.checks.races; },
     {.observed = ObservedOps::Marked, .one_thread = true},
     [](const LaunchChecks& checks) { return watch_barriers_and_bounds(checks.launch); }},
    {[](const CodeKey& key) { return key.checks.uninit; },
     {.observed = ObservedOps::Marked},
     [](const LaunchChecks& checks) { return watch_definedness(checks.launch, checks.simd); }},
});

}  // namespace

LaunchChecks::LaunchChecks(const Launch& its_launch, HostSimd its_simd)
    : launch(its_launch), simd(its_simd), races(launch.program.key.checks.races ? make_global_races() : nullptr) {}

InstrumentNeeds LaunchChecks::needs() const {
  InstrumentNeeds needs;
  for (const Row& row : kRows) {
    if (row.is_wanted(launch.program.key)) needs.add(row.needs);
  }
  return needs;
}

Observers LaunchChecks::make_observers() const {
  Observers observers;
  for (const Row& row : kRows) {
    if (row.is_wanted(launch.program.key)) observers.push_back(row.make(*this));
  }
  return observers;
}

}  // namespace lanewise::sim
