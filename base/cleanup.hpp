// Temporary files and running compilers, which must not outlive the program however it ends.
#pragma once

#include <functional>
#include <list>

namespace lanewise {

/// Runs its action once: when it is destroyed, or else in clean_up_for_exit().
class Cleanup {
 public:
  explicit Cleanup(std::function<void()> action);
  Cleanup(const Cleanup&) = delete;
  Cleanup& operator=(const Cleanup&) = delete;
  ~Cleanup();

  /// The action is no longer needed.
  void cancel();

 private:
  std::list<std::function<void()>>::iterator action_;
};

/// For a program that is about to exit while its threads are still at work. Runs every pending action, the newest
/// first. A thread that touches a Cleanup afterwards blocks for good.
void clean_up_for_exit();

}  // namespace lanewise
