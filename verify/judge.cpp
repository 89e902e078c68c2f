#include "verify/judge.hpp"

#include "verify/machine/tracing.hpp"
#include "verify/trials.hpp"

namespace lanewise::verify {
namespace {

constexpr unsigned kMostPaths = 32;
/// In steps of the reference.
constexpr u64 kLaunchWork = 400;

std::vector<Parameter> parameters_of(const Subject& subject) {
  std::vector<Parameter> parameters;
  for (const FormalParameter& formal : subject.parameters) {
    for (const Field& field : formal.fields) parameters.push_back({field.type, field.object});
  }
  return parameters;
}

std::vector<ScalarType> results_of(const Subject& subject) {
  std::vector<ScalarType> results;
  for (const Field& field : subject.result.fields) results.push_back(field.type);
  return results;
}

bool allows_anything(const Output& output) {
  return llvm::any_of(output.allowed, [](const Scalar& scalar) { return scalar.loose.isAllOnes(); });
}

}  // namespace

Judge::Judge(const Subject& subject, Harness& harness, u64 most_steps)
    : subject_(subject),
      harness_(harness),
      evaluator_(subject.script, parameters_of(subject), results_of(subject)),
      options_{.engine = sim::Engine::Interpret, .counting = sim::Counting::Coverage},
      most_steps_(most_steps) {}

std::vector<Judge::Group> Judge::expect(Trial& trial, const Draw* draw, Judgement& judgement) {
  std::vector<Group> groups;
  const bool is_allowed = is_within_limits(trial, subject_);
  const auto active = static_cast<u64>(std::ranges::count(trial.threads, true, &ThreadInput::active));
  for (u32 thread = 0; thread < (subject_.threads_interact ? 1 : trial.threads.size()); ++thread) {
    Group group = subject_.threads_interact ? Group{.threads = active} : Group{.alone = thread};
    if (group.alone && !trial.threads[thread].active) continue;
    Search search{.draw = draw, .most_steps = most_steps_};
    try {
      if (!is_allowed) throw Discarded{"a launch that its attributes rule out"};
      group.likeliest = evaluator_.run(trial, group.alone, search);
      if (group.likeliest.outputs.empty() || !llvm::all_of(group.likeliest.outputs, allows_anything)) {
        groups.push_back(std::move(group));
        continue;
      }
      judgement.why_discarded = "a result that is poison or unspecified";
    } catch (const Discarded& discarded) {
      judgement.why_discarded = discarded.reason;
    }
    judgement.discarded += group.threads;
    for (ThreadInput& input : std::span(trial.threads).subspan(thread, group.alone ? 1 : trial.threads.size()))
      input.active = false;
  }
  return groups;
}

Observed Judge::run(const Trial& trial, u8 perturbation) {
  sim::RunOptions options = options_;
  options.perturbation = perturbation;
  Observed observed = harness_.run(trial, options);
  machine_work_ += kLaunchWork + (observed.counters.executed.size() * 4) + (observed.counters.wave_instructions / 8);
  return observed;
}

std::optional<Mismatch> Judge::compare(const AllowedOutputs& expected, const Observed& observed,
                                       std::optional<u32> alone) const {
  if (observed.violation) return Mismatch{observed.violation};
  for (const Output& output : expected.outputs) {
    const Address& address = output.address;
    const APInt got = address.object == 0
                          ? observed.results[(address.thread * subject_.result.fields.size()) + address.offset]
                          : harness_.read(address, output.type);
    if (llvm::none_of(output.allowed, [&](const Scalar& allowed) { return allowed.allows(got); }))
      return Mismatch{.output = output, .got = got};
  }
  if (observed.changed.empty()) return std::nullopt;
  std::map<Address, u64> ends;
  for (const Output& output : expected.outputs) ends[output.address] = output.address.offset + output.type.bytes();
  for (const Address& byte : observed.changed) {
    if (alone && byte.thread != *alone) continue;
    const auto after = ends.upper_bound(byte);
    const auto* const last = after == ends.begin() ? nullptr : &*std::prev(after);
    if (last != nullptr && last->first.object == byte.object && last->first.thread == byte.thread &&
        byte.offset < last->second)
      continue;
    const ScalarType type = ScalarType::integer(8);
    return Mismatch{.output = {byte, type, {Scalar::known(harness_.read(byte, type, true))}},
                    .got = harness_.read(byte, type)};
  }
  return std::nullopt;
}

Judge::Ruling Judge::search(const Trial& trial, const Observed& observed, std::optional<u32> alone, Search search) {
  Ruling ruling;
  for (unsigned paths = 1;; ++paths) {
    const AllowedOutputs expected = evaluator_.run(trial, alone, search);
    const std::optional<Mismatch> mismatch = compare(expected, observed, alone);
    if (!mismatch) return {};
    // A value that the reference cannot bound may be an address or a loop's count. It excuses no other violation.
    if (!expected.why_undecided.empty() && (!observed.violation || observed.violation->is_fault))
      ruling.why_undecided = expected.why_undecided;
    if (!ruling.mismatch) {
      ruling.mismatch = mismatch;
    } else if (ruling.mismatch->output.address == mismatch->output.address &&
               ruling.mismatch->output.type == mismatch->output.type) {
      ruling.mismatch->output.allowed.append(mismatch->output.allowed);
    }
    // The extension of a result that is poison means nothing.
    if (observed.violation && observed.violation->thread &&
        llvm::any_of(expected.outputs, [](const Output& output) { return !output.allowed[0].is_known(); }))
      ruling.why_undecided = "a result that may be poison is not extended";
    if (!search.next_path()) return ruling;
    if (paths == kMostPaths) return {ruling.mismatch, "it has too many branches that may go either way"};
  }
}

bool Judge::passes_if_perturbed(const Trial& trial, const Observed& observed, const Group& group) {
  const auto is_in_doubt = [](const auto& entry) { return is_uncertain(entry.first.grade); };
  if (llvm::none_of(observed.counters.inexact, is_in_doubt)) return false;
  const bool passes = llvm::any_of(std::array<u8, 2>{1, 2}, [&](u8 seed) {
    return !search(trial, run(trial, seed), group.alone, {.keeps_all = true, .most_steps = most_steps_}).mismatch;
  });
  run(trial);
  return passes;
}

/// Three searches, from the cheapest. The first two follow only some of the allowed results, so a match acquits and a
/// mismatch proves nothing. Only the last follows them all, and only it can convict.
Judge::Ruling Judge::rule_on(const Trial& trial, const Observed& observed, const Group& group, const Seen& seen) {
  if (!compare(group.likeliest, observed, group.alone)) return {};
  if (!observed.violation && !search(trial, observed, group.alone, {.seen = &seen, .most_steps = most_steps_}).mismatch)
    return {};
  Ruling ruling = search(trial, observed, group.alone, {.keeps_all = true, .most_steps = most_steps_});
  if (ruling.mismatch && !subject_.why_undecided.empty()) ruling.why_undecided = subject_.why_undecided;
  if (ruling.mismatch && ruling.why_undecided.empty() && passes_if_perturbed(trial, observed, group))
    ruling.why_undecided = "it depends on bits of an instruction that are not known";
  return ruling;
}

Judgement Judge::judge(Trial& trial, const Draw* draw) {
  Judgement judgement;
  const u64 steps_before = evaluator_.steps();
  const std::vector<Group> groups = expect(trial, draw, judgement);
  if (groups.empty()) return judgement;
  // A division of wide integers or a remainder of floats is one step, and thousands of instructions.
  options_.max_instructions = 1'000'000 + (4000 * (evaluator_.steps() - steps_before));
  Observed observed = run(trial);
  for (const Address& byte : observed.changed) {
    if (!observed.violation && !trial.threads[byte.thread].active &&
        subject_.script.objects[byte.object].scope == Object::Scope::Thread)
      observed.violation = {"no store by an inactive lane",
                            fmt::format("a change to lane {}'s {}+{}", byte.thread,
                                        subject_.script.objects[byte.object].name, byte.offset)};
  }
  std::vector<std::vector<u64>> values;
  std::vector<bool> is_sorted(trial.threads.size());
  const Seen seen = [&](u32 thread) -> std::span<const u64> {
    if (values.empty()) values = values_seen(harness_, trial, options_);
    std::vector<u64>& own = values[thread];
    if (!is_sorted[thread]) {
      is_sorted[thread] = true;
      std::ranges::sort(own);
      own.erase(std::ranges::unique(own).begin(), own.end());
    }
    return own;
  };
  for (const Group& group : groups) {
    if (observed.violation && group.alone && observed.violation->thread.value_or(*group.alone) != *group.alone)
      continue;
    Ruling ruling;
    try {
      ruling = rule_on(trial, observed, group, seen);
    } catch (const Discarded& discarded) {
      judgement.discarded += group.threads;
      judgement.why_discarded = discarded.reason;
      // The thread may be the cause of the violation.
      if (observed.violation) return {.discarded = judgement.discarded, .why_discarded = discarded.reason};
      continue;
    }
    (ruling.why_undecided.empty() ? judgement.judged : judgement.undecided) += group.threads;
    if (!ruling.why_undecided.empty()) judgement.why_undecided = ruling.why_undecided;
    if (ruling.why_undecided.empty() && ruling.mismatch) judgement.mismatch = std::move(ruling.mismatch);
    if (judgement.mismatch && !observed.violation) break;
  }
  // Any of the threads may be the one that faulted.
  if (observed.violation && observed.violation->is_fault && judgement.undecided != 0) {
    judgement.undecided += std::exchange(judgement.judged, 0);
    judgement.mismatch.reset();
  }
  judgement.counters = std::move(observed.counters);
  return judgement;
}

}  // namespace lanewise::verify
