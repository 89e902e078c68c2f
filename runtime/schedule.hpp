// The order in which a device does its work.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <thread>

#include "memory/global_memory.hpp"

namespace lanewise::runtime {

/// One command runs at a time, to its end, with the memory frozen. The next is always the earliest submitted of those
/// at the front of a queue that wait for no flag. So the order depends on the order of the calls, and not on the speed
/// of any thread, unless the host itself sets a flag that a queue waits for.
///
/// Queued commands run on a thread of the schedule's own, which starts with the first of them. Any thread may call.
class Schedule {
 public:
  /// Is set once.
  struct Flag {
    std::atomic<bool> is_set = false;
  };

  struct Command {
    std::shared_ptr<Flag> waits_for;  ///< may be null
    std::function<void()> work;       ///< must not throw; may be empty
  };

  class Queue {
    friend Schedule;
    /// Each with its place in the order of all submissions. The one that is running is still here.
    std::deque<std::pair<u64, Command>> commands_;
  };

  explicit Schedule(memory::GlobalMemory& memory) : memory_(memory) {}
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  /// Interrupts the command that is running, and drops the rest.
  ~Schedule();

  void submit(const std::shared_ptr<Queue>& queue, Command command);
  void set(Flag& flag);
  [[nodiscard]] bool is_empty(const Queue& queue);

  // These wait, and throw Interrupted if the caller's job is.
  void wait_for(const Flag& flag);
  /// `then` is called while the queue is still empty.
  void wait_for(const Queue& queue, const std::function<void()>& then);
  void wait_for_all();

  /// While this lasts, the calling thread has the device. It waits for all queued work that can run. A thread that has
  /// the device already keeps it.
  class Exclusive {
   public:
    explicit Exclusive(Schedule& schedule);
    Exclusive(const Exclusive&) = delete;
    Exclusive& operator=(const Exclusive&) = delete;
    ~Exclusive();

   private:
    Schedule& schedule_;
    std::optional<memory::GlobalMemory::Freeze> freeze_;  ///< empty if the thread had the device
  };

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Queues = std::map<u64, std::shared_ptr<Queue>>;

  // These need the lock.
  Queues::iterator next_to_run();
  void wait_until(Lock& lock, const std::function<bool()>& condition);
  void wait_for_commands(Lock& lock, const std::function<bool()>& condition);

  void serve();

  memory::GlobalMemory& memory_;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// Those that are not empty, by the place of their first command.
  Queues queues_;
  u64 submitted_ = 0;
  std::optional<std::thread::id> holder_;
  std::atomic<bool> is_ending_ = false;
  std::thread server_;
};

}  // namespace lanewise::runtime
