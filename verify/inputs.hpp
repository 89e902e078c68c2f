// Chooses inputs that find bugs. The same seed gives the same ones on every host.
#pragma once

#include <random>

#include "verify/subject.hpp"

namespace lanewise::verify {

class Inputs {
 public:
  Inputs(const Subject& subject, u64 seed);

  /// Each of that many threads is to get an input of its own.
  void start_trial(size_t threads, bool most_are_discarded);
  /// The thread's next value: its arguments, and then what it loads.
  APInt next(const ScalarType& type, u32 thread, const Fit& fit);
  /// The IR is defined on the thread's input, so others may start from it.
  void keep(u32 thread);

  /// No later float is a NaN.
  void avoid_nans() { avoids_nans_ = true; }

  /// How many inputs a sweep of them all has, or 0 if they are too wide for one.
  [[nodiscard]] u64 sweep_size() const;
  [[nodiscard]] bool has_swept() const { return shape_.empty() || (sweep_size() != 0 && counted_ >= sweep_size()); }
  u64 below(u64 limit) { return random_() % limit; }

 private:
  struct Input {
    enum class Style : u8 { Unset, Counted, Wild, Tame, Mutated };

    Style style = Style::Unset;
    u64 number = 0;  ///< what is left of its count, or the input that it mutates
    std::vector<std::pair<ScalarType, APInt>> values;
  };

  void choose_style(Input& input);
  [[nodiscard]] u64 counted_size() const;
  APInt counted(const ScalarType& type, Input& input) const;
  APInt wild(const ScalarType& type, const Input& input);
  APInt tame(const ScalarType& type);
  APInt random_bits(unsigned width);
  APInt wild_integer(unsigned width);
  APInt wild_float(const ScalarType& type);
  std::optional<APInt> near(const ScalarType& type, std::span<const std::pair<ScalarType, APInt>> known);

  const Subject& subject_;
  std::mt19937_64 random_;
  std::vector<Input> inputs_;
  std::vector<Input> kept_;
  /// The types of the longest input so far.
  std::vector<ScalarType> shape_;
  u64 counted_ = 0;
  bool all_tame_ = false;
  bool mutates_ = false;
  bool avoids_nans_ = false;
};

}  // namespace lanewise::verify
