#include "runtime/schedule.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/host_state.hpp"
#include "base/interrupt.hpp"

namespace lanewise::runtime {

Schedule::~Schedule() {
  if (!server_.joinable()) return;
  {
    const Lock lock(mutex_);
    is_ending_ = true;
  }
  changed_.notify_all();
  server_.join();
}

void Schedule::submit(const std::shared_ptr<Queue>& queue, Command command) {
  const Lock lock(mutex_);
  if (!server_.joinable()) {
    memory_.set_aside_for_launches();
    server_ = std::thread(&Schedule::serve, this);
  }
  if (queue->commands_.empty()) queues_.emplace(submitted_, queue);
  queue->commands_.emplace_back(submitted_++, std::move(command));
  changed_.notify_all();
}

void Schedule::set(Flag& flag) {
  const Lock lock(mutex_);
  flag.is_set = true;
  changed_.notify_all();
}

bool Schedule::is_empty(const Queue& queue) {
  const Lock lock(mutex_);
  return queue.commands_.empty();
}

void Schedule::wait_for(const Flag& flag) {
  Lock lock(mutex_);
  wait_for_commands(lock, [&] { return flag.is_set.load(); });
}

void Schedule::wait_for(const Queue& queue, const std::function<void()>& then) {
  Lock lock(mutex_);
  wait_for_commands(lock, [&] { return queue.commands_.empty(); });
  then();
}

void Schedule::wait_for_all() {
  Lock lock(mutex_);
  wait_for_commands(lock, [&] { return queues_.empty(); });
}

Schedule::Queues::iterator Schedule::next_to_run() {
  return std::ranges::find_if(queues_, [](const Queues::value_type& entry) {
    const Command& first = entry.second->commands_.front().second;
    return !first.waits_for || first.waits_for->is_set;
  });
}

void Schedule::wait_until(Lock& lock, const std::function<bool()>& condition) {
  while (!changed_.wait_for(lock, kInterruptInterval, condition)) {
    // The caller's poll may do anything.
    lock.unlock();
    throw_if_interrupted();
    lock.lock();
  }
}

void Schedule::wait_for_commands(Lock& lock, const std::function<bool()>& condition) {
  if (holder_ == std::this_thread::get_id() && !condition())
    throw fault("deadlock: work on the device waits for other work on it");
  wait_until(lock, condition);
}

void Schedule::serve() {
  const DefaultHostState host_state;
  const Interrupt job([this] { return is_ending_.load(); });
  Lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return is_ending_ || (!holder_ && next_to_run() != queues_.end()); });
    if (is_ending_) return;
    const auto entry = next_to_run();
    Queue& queue = *entry->second;
    holder_ = std::this_thread::get_id();
    if (std::function<void()> work = std::move(queue.commands_.front().second.work)) {
      lock.unlock();
      {
        const memory::GlobalMemory::Freeze freeze(memory_);
        std::exchange(work, nullptr)();
      }
      lock.lock();
    }
    holder_.reset();
    queue.commands_.pop_front();
    if (!queue.commands_.empty()) queues_.emplace(queue.commands_.front().first, entry->second);
    queues_.erase(entry);
    changed_.notify_all();
  }
}

Schedule::Exclusive::Exclusive(Schedule& schedule) : schedule_(schedule) {
  Lock lock(schedule.mutex_);
  if (schedule.holder_ == std::this_thread::get_id()) return;
  const auto is_free = [&] { return !schedule.holder_ && schedule.next_to_run() == schedule.queues_.end(); };
  if (!is_free()) schedule.wait_until(lock, is_free);
  schedule.holder_ = std::this_thread::get_id();
  freeze_.emplace(schedule.memory_);
}

Schedule::Exclusive::~Exclusive() {
  if (!freeze_) return;
  freeze_.reset();
  const Lock lock(schedule_.mutex_);
  schedule_.holder_.reset();
  schedule_.changed_.notify_all();
}

}  // namespace lanewise::runtime
