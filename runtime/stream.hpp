// Work that a device does after the call that asks for it has returned.
#pragma once

#include "runtime/device.hpp"

namespace lanewise::runtime {

/// Happens once, when a stream reaches it or the host says so. Copies stand for the same event.
class Event {
 public:
  explicit Event(Device& device) : schedule_(&device.schedule_) {}

  void signal() const { schedule_->set(*flag_); }
  [[nodiscard]] bool has_happened() const { return flag_->is_set; }
  void wait() const { schedule_->wait_for(*flag_); }

 private:
  friend class Stream;

  Schedule* schedule_;
  std::shared_ptr<Schedule::Flag> flag_ = std::make_shared<Schedule::Flag>();
};

/// A queue on the device's schedule. Its work goes on after it is destroyed.
///
/// After an error, its launches and other work are dropped until synchronize() has thrown that error. Its events still
/// happen, so that nothing waits for ever.
class Stream {
 public:
  explicit Stream(Device& device) : device_(device) {}

  void launch(Kernel& kernel, sim::LaunchRequest request, sim::RunOptions options);
  /// Such as a copy. `work` has the device to itself.
  void enqueue(std::function<void(sim::Outcome&)> work);

  /// The event happens when the work so far is done.
  void signal(const Event& event);
  /// Later work waits for the event. Other streams go on.
  void wait_for(const Event& event);

  [[nodiscard]] bool is_idle() const { return device_.schedule_.is_empty(*queue_); }
  /// Waits until it is idle, and sets `outcome` to what its work has counted, found and printed since the last call.
  void synchronize(sim::Outcome& outcome);

 private:
  /// Touched only by its commands, or while it has none.
  struct Results {
    sim::Outcome outcome;
    std::optional<Error> error;
  };

  Device& device_;
  std::shared_ptr<Schedule::Queue> queue_ = std::make_shared<Schedule::Queue>();
  std::shared_ptr<Results> results_ = std::make_shared<Results>();
};

}  // namespace lanewise::runtime
