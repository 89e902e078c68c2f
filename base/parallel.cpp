#include "base/parallel.hpp"

#include <atomic>
#include <thread>
#include <vector>

namespace lanewise {

void parallel_for(size_t count, unsigned threads, const std::function<void(size_t)>& action) {
  std::atomic<size_t> next = 0;
  std::vector<std::exception_ptr> failures(count);
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) {
      try {
        action(index);
      } catch (...) {
        failures[index] = std::current_exception();
        next = count;
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < std::min<size_t>(threads, count)) helpers.emplace_back(work);
    work();
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace lanewise
