// Runs a script on some threads, and gives the results that it allows.
//
// A value is a small set of alternatives, and an operation is applied to every combination. That forgets which
// alternatives go together, so the sets can hold too much but never too little: no right result is called wrong.
#pragma once

#include "verify/reference/memory.hpp"

namespace lanewise::verify {

struct Datum {
  Address address;
  ScalarType type;
  APInt bits;
};

/// An argument is bits, or a pointer to the thread's part of an object.
struct Parameter {
  ScalarType type;
  u32 object = 0;
};

struct ThreadInput {
  bool active = true;
  /// For each field, with anything for a pointer. Only a kernel's first thread has them.
  std::vector<APInt> arguments;
  std::vector<Datum> data;
};

/// The inputs of one run of the machine code.
struct Trial {
  sim::Dim3 grid{1, 1, 1};
  sim::Dim3 block{1, 1, 1};
  u64 shared_bytes = 0;
  std::vector<ThreadInput> threads;  ///< of the whole grid

  [[nodiscard]] const std::vector<APInt>& arguments_of(u32 thread) const {
    return threads[threads[thread].arguments.empty() ? 0 : thread].arguments;
  }
};

struct Output {
  /// Object 0 stands for a thread's results, which `offset` counts.
  Address address;
  ScalarType type;
  Alternatives allowed;
};

struct AllowedOutputs {
  std::vector<Output> outputs;
  /// Why more may be allowed, if it may.
  std::string_view why_undecided;
};

/// The bits of the values that a thread had on the machine, sorted.
using Seen = std::function<std::span<const u64>(u32 thread)>;

struct Search {
  /// Follows only the likeliest alternative of each value, unless one of these is set.
  bool keeps_all = false;
  const Seen* seen = nullptr;
  const Draw* draw = nullptr;
  u64 most_steps = 0;  ///< for a thread
  /// Which way to go where a branch or an address has alternatives; next_path() steps through them.
  std::vector<std::pair<u32, u32>> path;

  /// False after the last.
  bool next_path();
};

class Evaluator {
 public:
  Evaluator(const Script& script, std::vector<Parameter> parameters, std::vector<ScalarType> results);
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;
  ~Evaluator();

  /// Runs one thread as if it were alone, or all that are active. Throws Discarded.
  AllowedOutputs run(const Trial& trial, std::optional<u32> alone, Search& search);

  /// Of all runs so far.
  [[nodiscard]] u64 steps() const;

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

}  // namespace lanewise::verify
