// Runs a trial on both sides, and says whether the machine's results are allowed.
#pragma once

#include "verify/machine/harness.hpp"

namespace lanewise::verify {

/// A violation, or else an output that is not allowed.
struct Mismatch {
  std::optional<Violation> violation;
  Output output;
  APInt got{1, 0};
};

/// The counts are of threads.
struct Judgement {
  u64 judged = 0;
  u64 discarded = 0;
  u64 undecided = 0;
  std::string_view why_discarded;
  std::string_view why_undecided;
  std::optional<Mismatch> mismatch;
  sim::Counters counters;
};

class Judge {
 public:
  /// `most_steps` is for one thread of the reference.
  Judge(const Subject& subject, Harness& harness, u64 most_steps);

  /// Makes the threads inactive whose inputs tell nothing; if the subject is joint, that is all or none.
  Judgement judge(Trial& trial, const Draw* draw = nullptr);

  /// The reference's steps, and as many as the machine's runs are worth.
  [[nodiscard]] u64 work() const { return evaluator_.steps() + machine_work_; }
  [[nodiscard]] const sim::RunOptions& options() const { return options_; }

 private:
  /// The threads that are judged together.
  struct Group {
    std::optional<u32> alone;
    u64 threads = 1;
    AllowedOutputs likeliest;
  };
  struct Ruling {
    std::optional<Mismatch> mismatch;
    std::string_view why_undecided;
  };

  std::vector<Group> expect(Trial& trial, const Draw* draw, Judgement& judgement);
  Observed run(const Trial& trial, u8 perturbation = 0);
  [[nodiscard]] std::optional<Mismatch> compare(const AllowedOutputs& expected, const Observed& observed,
                                                std::optional<u32> alone) const;
  /// Tries every path. Throws Discarded.
  Ruling search(const Trial& trial, const Observed& observed, std::optional<u32> alone, Search search);
  Ruling rule_on(const Trial& trial, const Observed& observed, const Group& group, const Seen& seen);
  /// Whether the results are allowed for another of the values that the hardware may give.
  bool passes_if_perturbed(const Trial& trial, const Observed& observed, const Group& group);

  const Subject& subject_;
  Harness& harness_;
  Evaluator evaluator_;
  sim::RunOptions options_;
  u64 most_steps_;
  u64 machine_work_ = 0;
};

}  // namespace lanewise::verify
