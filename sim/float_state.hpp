// The host's floating-point environment while simulated code runs.
#pragma once

#include <cfenv>

namespace lanewise::sim {

/// Results must not depend on the caller's rounding and flushing, nor change them.
class DefaultFloatState {
 public:
  DefaultFloatState() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatState(const DefaultFloatState&) = delete;
  DefaultFloatState& operator=(const DefaultFloatState&) = delete;
  ~DefaultFloatState() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace lanewise::sim
