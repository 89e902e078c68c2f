// The one exception type. Its status is the program's exit status.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "base/integers.hpp"

namespace lanewise {

enum class Status : u8 { Ok = 0, Mismatch = 1, BadInput = 2, Fault = 3, Unsupported = 4 };

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}

  [[nodiscard]] Status status() const { return status_; }

  /// The same error, with the place where it happened in front.
  [[nodiscard]] Error at(std::string_view place) const { return {status_, fmt::format("{}: {}", place, what())}; }

 private:
  Status status_;
};

template <class... Args>
Error bad_input(fmt::format_string<Args...> format, Args&&... args) {
  return {Status::BadInput, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error fault(fmt::format_string<Args...> format, Args&&... args) {
  return {Status::Fault, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error unsupported(fmt::format_string<Args...> format, Args&&... args) {
  return {Status::Unsupported, fmt::format(format, std::forward<Args>(args)...)};
}

/// In a catch block: what was thrown, as an Error.
Error current_error();

/// Runs `action`, and names `place` in any error that it throws.
template <class Action>
decltype(auto) located(std::string_view place, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const Error& error) {
    throw error.at(place);
  }
}

}  // namespace lanewise
