// Float formats and rounding on top of MPFR, sharing nothing with the simulator's arithmetic.
#pragma once

#include <mpfr.h>

#include "base/integers.hpp"

namespace lanewise::test {

struct Format {
  int width;
  int mantissa;

  [[nodiscard]] int bias() const { return (1 << (width - mantissa - 2)) - 1; }
  [[nodiscard]] u64 sign() const { return u64{1} << (width - 1); }
  [[nodiscard]] u64 least_normal() const { return u64{1} << mantissa; }
  [[nodiscard]] u64 infinity() const { return sign() - least_normal(); }
  [[nodiscard]] u64 quiet() const { return least_normal() / 2; }
  [[nodiscard]] u64 one() const { return static_cast<u64>(bias()) << mantissa; }
  [[nodiscard]] u64 magnitude(u64 x) const { return x & (sign() - 1); }
  [[nodiscard]] bool is_nan(u64 x) const { return magnitude(x) > infinity(); }
  [[nodiscard]] bool is_signalling(u64 x) const { return is_nan(x) && (x & quiet()) == 0; }
};

constexpr Format kHalf{16, 10};
constexpr Format kSingle{32, 23};
constexpr Format kDouble{64, 52};

/// What the MODE register says about one format (RDNA3 ISA, 3.4.2).
struct Rules {
  Rules(Format for_format, u32 mode);

  Format format;
  mpfr_rnd_t rounding;
  bool flushes_inputs;
  bool flushes_outputs;
  bool ieee;
  bool saturates;

  [[nodiscard]] u64 input(u64 x) const;
  [[nodiscard]] u64 passed_nan(u64 x) const { return ieee ? x | format.quiet() : x; }
};

/// Has enough precision for a * b + c to be exact.
class Exact {
 public:
  /// The value of the bits `x` as an input.
  Exact(const Rules& rules, u64 x);
  Exact(const Exact&) = delete;
  Exact& operator=(const Exact&) = delete;
  ~Exact() { mpfr_clear(value_); }

  operator mpfr_ptr() { return value_; }  // NOLINT(google-explicit-constructor): it stands for an mpfr_t
  [[nodiscard]] double as_double() const { return mpfr_get_d(value_, MPFR_RNDN); }

  /// The result's bits. A NaN gives AMD's default one.
  [[nodiscard]] u64 rounded(const Rules& rules);

 private:
  mpfr_t value_;
};

}  // namespace lanewise::test
