#include "support/exact.hpp"

#include <array>
#include <cmath>

namespace lanewise::test {

Rules::Rules(Format for_format, u32 mode) : format(for_format) {
  const u32 fields = format.width == 32 ? mode : mode >> 2;
  rounding = std::array{MPFR_RNDN, MPFR_RNDU, MPFR_RNDD, MPFR_RNDZ}[fields & 3];
  flushes_inputs = (fields & 0x10) == 0;
  flushes_outputs = (fields & 0x20) == 0;
  ieee = (mode & 0x200) != 0;
  saturates = format.width == 16 && (mode & 0x80'0000) != 0;
}

u64 Rules::input(u64 x) const {
  return flushes_inputs && format.magnitude(x) < format.least_normal() ? x & format.sign() : x;
}

Exact::Exact(const Rules& rules, u64 x) {
  const Format& format = rules.format;
  mpfr_init2(value_, format.width == 64 ? 4400 : 640);
  const u64 magnitude = format.magnitude(rules.input(x));
  if (format.is_nan(x)) return;
  if (magnitude == format.infinity()) {
    mpfr_set_inf(value_, 1);
  } else {
    const auto exponent = static_cast<long>(magnitude >> format.mantissa);
    const u64 significand = (magnitude % format.least_normal()) + (exponent != 0 ? format.least_normal() : 0);
    mpfr_set_ui_2exp(value_, significand, std::max(exponent, 1L) - format.bias() - format.mantissa, MPFR_RNDN);
  }
  mpfr_setsign(value_, value_, (x & format.sign()) != 0, MPFR_RNDN);
}

u64 Exact::rounded(const Rules& rules) {
  const Format& format = rules.format;
  if (mpfr_nan_p(value_)) return format.sign() | format.infinity() | format.quiet();
  const u64 sign = mpfr_signbit(value_) ? format.sign() : 0;
  if (mpfr_inf_p(value_)) return sign | format.infinity();
  if (mpfr_zero_p(value_)) return sign;

  long exponent = mpfr_get_exp(value_) - 1 + format.bias();
  if (!rules.flushes_outputs) exponent = std::max(exponent, 1L);
  mpfr_mul_2si(value_, value_, format.bias() + format.mantissa - exponent, MPFR_RNDN);
  const auto significand = static_cast<u64>(std::abs(mpfr_get_si(value_, rules.rounding)));
  const long final_exponent = exponent - 1 + static_cast<long>(significand >> format.mantissa);
  if (rules.flushes_outputs && final_exponent < 1) return sign;
  if (final_exponent > 2L * format.bias()) {
    const bool away = rules.rounding == MPFR_RNDN || rules.rounding == (sign != 0 ? MPFR_RNDD : MPFR_RNDU);
    return sign | (format.infinity() - (away && !rules.saturates ? 0 : 1));
  }
  return sign | (static_cast<u64>(final_exponent) << format.mantissa) | (significand % format.least_normal());
}

}  // namespace lanewise::test
