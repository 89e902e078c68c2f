// Stopping a job from outside, as Ctrl-C does.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <string>
#include <thread>

namespace lanewise {

/// The longest that a thread waits for anything without looking for an interruption.
constexpr std::chrono::milliseconds kInterruptInterval{20};

/// What an interrupted job throws. It is no Error, so that it is never taken for a fault of the code under test.
struct Interrupted {
  std::string whereabouts;  ///< follows the word "interrupted"
};

/// While one of these exists, the work of its thread can be stopped, and so can that of the Threads which it starts.
class Interrupt {
 public:
  /// `poll` is asked now and then, on this thread alone, whether to stop.
  explicit Interrupt(std::function<bool()> poll = {});
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt();

  /// From any thread.
  void request() { is_requested_ = true; }

 private:
  friend bool is_interrupted();
  friend class Threads;

  static thread_local Interrupt* current;

  std::function<bool()> poll_;
  std::thread::id owner_ = std::this_thread::get_id();
  Interrupt* outer_;
  std::atomic<bool> is_requested_ = false;
};

/// Once true, it stays true for the rest of the job.
bool is_interrupted();

void throw_if_interrupted();

}  // namespace lanewise
