#include "base/interrupt.hpp"

#include <utility>

namespace lanewise {

thread_local Interrupt* Interrupt::current = nullptr;

Interrupt::Interrupt(std::function<bool()> poll) : poll_(std::move(poll)), outer_(std::exchange(current, this)) {}

Interrupt::~Interrupt() { current = outer_; }

bool is_interrupted() {
  Interrupt* const job = Interrupt::current;
  if (job == nullptr) return false;
  if (!job->is_requested_ && job->poll_ && job->owner_ == std::this_thread::get_id() && job->poll_()) job->request();
  return job->is_requested_;
}

void throw_if_interrupted() {
  if (is_interrupted()) throw Interrupted{};
}

}  // namespace lanewise
