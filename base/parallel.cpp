#include "base/parallel.hpp"

#include <pthread.h>

#include <atomic>

#include "base/host_state.hpp"
#include "base/interrupt.hpp"

namespace lanewise {

bool Threads::start(std::function<void()> work) {
  try {
    running_.push_back(std::async(std::launch::async, [work = std::move(work), job = Interrupt::current] {
      const DefaultHostState host_state;
      Interrupt::current = job;
      work();
    }));
  } catch (const std::system_error&) {
    return false;
  }
  return true;
}

Threads::~Threads() {
  // Only this thread may ask the caller whether to stop, so it goes on asking when its own work is done.
  for (const std::future<void>& thread : running_) {
    while (thread.wait_for(kInterruptInterval) != std::future_status::ready) is_interrupted();
  }
}

void parallel_for(size_t count, unsigned threads, const std::function<void(size_t)>& action) {
  std::atomic<size_t> next = 0;
  std::vector<std::exception_ptr> failures(count);
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) {
      try {
        throw_if_interrupted();
        action(index);
      } catch (...) {
        failures[index] = std::current_exception();
        next = count;
      }
    }
  };
  {
    Threads helpers;
    for (size_t thread = 1; thread < std::min<size_t>(threads, count); ++thread) helpers.start(work);
    work();
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

std::mutex& process_mutex() {
  static std::mutex mutex;
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return mutex;
}

}  // namespace lanewise
