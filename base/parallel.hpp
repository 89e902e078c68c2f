// Work on several threads.
#pragma once

#include <functional>
#include <future>
#include <mutex>
#include <vector>

#include "base/integers.hpp"

namespace lanewise {

/// Threads that help with the caller's job. They have the default host state, and are interrupted when it is.
class Threads {
 public:
  Threads() = default;
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  /// Waits for them all.
  ~Threads();

  /// False if the system has no more threads to give. `work` must not throw.
  bool start(std::function<void()> work);

 private:
  std::vector<std::future<void>> running_;
};

/// Calls `action` for each index below `count`. After an exception or an interruption no more start, and the exception
/// of the lowest index is thrown.
void parallel_for(size_t count, unsigned threads, const std::function<void(size_t)>& action);

/// Guards the little state that all the jobs of a process share. A fork waits for it, so a child never finds it locked.
std::mutex& process_mutex();

}  // namespace lanewise
