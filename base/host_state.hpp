// What lanewise must neither take from the program that calls it, nor change there.
#pragma once

#include <cfenv>
#include <clocale>

namespace lanewise {

/// Gives this thread the default rounding and flushing, and the C locale, in which 1.5 has a point.
class DefaultHostState {
 public:
  DefaultHostState() {
    std::fegetenv(&floats_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultHostState(const DefaultHostState&) = delete;
  DefaultHostState& operator=(const DefaultHostState&) = delete;
  ~DefaultHostState() {
    std::fesetenv(&floats_);
    uselocale(locale_);
  }

 private:
  static locale_t c_locale() {
    static auto* const locale = newlocale(LC_ALL_MASK, "C", nullptr);
    return locale;
  }

  std::fenv_t floats_{};
  locale_t locale_ = uselocale(c_locale());
};

}  // namespace lanewise
