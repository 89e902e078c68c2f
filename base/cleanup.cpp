#include "base/cleanup.hpp"

#include "base/parallel.hpp"

namespace lanewise {
namespace {

std::list<std::function<void()>> pending;

}  // namespace

Cleanup::Cleanup(std::function<void()> action) {
  const std::scoped_lock lock(process_mutex());
  action_ = pending.insert(pending.begin(), std::move(action));
}

Cleanup::~Cleanup() {
  const std::scoped_lock lock(process_mutex());
  (*action_)();
  pending.erase(action_);
}

void Cleanup::cancel() {
  const std::scoped_lock lock(process_mutex());
  *action_ = [] {};
}

void clean_up_for_exit() {
  process_mutex().lock();
  for (const std::function<void()>& action : pending) action();
}

}  // namespace lanewise
