#include "runtime/stream.hpp"

namespace lanewise::runtime {

void Stream::launch(Kernel& kernel, sim::LaunchRequest request, sim::RunOptions options) {
  enqueue([&device = device_, &kernel, request = std::move(request),
           options = std::move(options)](sim::Outcome& outcome) { device.launch(kernel, request, options, outcome); });
}

void Stream::enqueue(std::function<void(sim::Outcome&)> work) {
  auto guarded = [results = results_, work = std::move(work)] {
    if (results->error) return;
    try {
      work(results->outcome);
    } catch (...) {
      results->error = current_error();
    }
  };
  device_.schedule_.submit(queue_, {.work = std::move(guarded)});
}

void Stream::signal(const Event& event) {
  device_.schedule_.submit(queue_, {.work = [event] { event.signal(); }});
}

void Stream::wait_for(const Event& event) { device_.schedule_.submit(queue_, {.waits_for = event.flag_}); }

void Stream::synchronize(sim::Outcome& outcome) {
  Results taken;
  device_.schedule_.wait_for(*queue_, [&] { taken = std::exchange(*results_, {}); });
  outcome = std::move(taken.outcome);
  if (taken.error) throw Error(*taken.error);
}

}  // namespace lanewise::runtime
