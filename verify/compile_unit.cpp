#include "verify/compile_unit.hpp"

#include <atomic>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "verify/amdgpu/entry_state.hpp"

namespace lanewise::verify {
namespace {

using Cause = NoCode::Cause;
using Kind = Verdict::Kind;

/// Gives the entry states that a kernel of the bare triple may have.
using EntryStates = std::function<std::vector<UserSgprs>(const LoadedCode&, const Subject&)>;

std::vector<std::string> names_in(const CompileUnit& unit) {
  std::vector<std::string> names;
  for (const Verdict& verdict : unit.verdicts) names.push_back(verdict.name);
  return names;
}

Verdict unchecked(const Verdict& verdict, Kind kind, const std::string& reason) {
  return {verdict.file, verdict.name, verdict.build, kind, reason};
}

/// Runs the functions of one piece of code.
class Runner {
 public:
  /// Throws if the code cannot be loaded.
  Runner(const CompileUnit& unit, const Compiled& compiled, const CheckOptions& options, EntryStates entry_states)
      : unit_(unit),
        compiled_(compiled),
        options_(options),
        entry_states_(std::move(entry_states)),
        build_(unit.verdicts[0].build),
        names_(names_in(unit)),
        first_device_(compiled, build_, names_) {}

  void run(unsigned threads) {
    std::atomic<size_t> next = 0;
    parallel_for(std::min<size_t>(threads, names_.size()), threads, [&](size_t worker) {
      std::optional<LoadedCode> own;
      LoadedCode& code = worker == 0 ? first_device_ : own.emplace(compiled_, build_, names_);
      for (size_t index = next++; index < names_.size(); index = next++)
        unit_.verdicts[index] = verdict_on(unit_.verdicts[index], code);
    });
  }

 private:
  /// A kernel of the bare triple first runs as LLVM 22 would start it, since asking the compiler takes another run.
  /// That can acquit it, but only the true entry state can convict it.
  [[nodiscard]] Verdict verdict_on(const Verdict& blank, LoadedCode& code) const {
    std::unique_ptr<Subject> subject;
    code.user_sgprs.reset();
    Verdict verdict = try_once(blank, code, subject);
    if (verdict.kind == Kind::Agrees || !subject || !is_bare_kernel(code, *subject)) return verdict;
    std::optional<Verdict> mildest;
    for (const UserSgprs& state : entry_states_(code, *subject)) {
      code.user_sgprs = state;
      verdict = try_once(blank, code, subject);
      if (!mildest || severity_of(verdict) < severity_of(*mildest)) mildest = std::move(verdict);
      if (mildest->kind == Kind::Agrees) break;
    }
    return mildest.value_or(unchecked(blank, Kind::Skipped, "it is not known what the kernel's user SGPRs hold"));
  }

  /// A wrong entry state is likelier to give a fault than a wrong value.
  static unsigned severity_of(const Verdict& verdict) {
    if (!verdict.counterexample) return verdict.kind == Kind::Agrees ? 0 : 1;
    return verdict.counterexample->output.empty() ? 3 : 2;
  }

  [[nodiscard]] Verdict try_once(const Verdict& blank, LoadedCode& code, std::unique_ptr<Subject>& subject) const {
    Verdict verdict = blank;
    try {
      subject = unit_.source.translate(verdict.name, build_);
      if (subject->is_local && build_.is_optimised) throw unsupported("opt may change how a local function is called");
      code.warnings.clear();
      check(*subject, code, options_, verdict);
    } catch (const Error& error) {
      if (error.status() == Status::BadInput && (options_.launch || !options_.inputs.empty()))
        throw error.at("@" + verdict.name);
      return unchecked(blank, Kind::Skipped, error.what());
    }
    if (!compiled_.warning.empty()) verdict.warnings.push_back("warning: " + compiled_.warning);
    llvm::append_range(verdict.warnings, llvm::make_second_range(code.warnings));
    return verdict;
  }

  const CompileUnit& unit_;
  const Compiled& compiled_;
  const CheckOptions& options_;
  EntryStates entry_states_;
  Build build_;
  std::vector<std::string> names_;
  LoadedCode first_device_;
};

bool blames(std::string_view message, const std::string& function) {
  return std::ranges::any_of(
      std::array{"'@" + function + "'", "function: " + function + ")", "function " + function + " "},
      [&](const std::string& words) { return message.find(words) != std::string_view::npos; });
}

void give_up(std::span<Verdict> verdicts, const NoCode& failure) {
  for (Verdict& verdict : verdicts) {
    verdict =
        unchecked(verdict, failure.cause == Cause::Incompatible ? Kind::Skipped : Kind::CompilerFailed, failure.what());
    if (failure.cause == Cause::Crash || failure.cause == Cause::Timeout) verdict.crash = Verdict::Crash::Alone;
  }
}

/// Finds the functions that the compiler fails on, so that they do not cost the others their verdicts. A unit that
/// gives no code is split, and each part is compiled with only what it needs. Invariant: a crash is never lost. If no
/// part shows it, one function is blamed for it all the same.
class Bisection {
 public:
  Bisection(const Compiler& compiler, const CheckOptions& options, unsigned threads)
      : compiler_(compiler), options_(options), threads_(threads) {}

  void run(const CompileUnit& unit) {
    if (options_.stops && options_.stops()) return;
    try {
      compile_and_check(unit);
    } catch (const NoCode& failure) {
      take_apart(unit, failure);
    }
  }

 private:
  void compile_and_check(const CompileUnit& unit) const {
    const Build build = unit.verdicts[0].build;
    const std::string ir =
        unit.extent == CompileUnit::Extent::Functions ? unit.source.extract(names_in(unit)) : unit.source.bytes();
    const Compiled compiled = compiler_.compile(ir, unit.source.name(), build);
    std::mutex mutex;
    std::optional<std::map<std::string, UserSgprs>> told;
    const auto ask_compiler = [&](const LoadedCode& /*code*/, const Subject& subject) {
      const std::scoped_lock lock(mutex);
      try {
        if (!told) told = user_sgprs_in_mir(compiler_.select_instructions(ir, unit.source.name(), build));
      } catch (const NoCode&) {
        told.emplace();
      }
      return told->contains(subject.name) ? std::vector{told->at(subject.name)} : std::vector<UserSgprs>{};
    };
    std::optional<Runner> runner;
    try {
      runner.emplace(unit, compiled, options_, ask_compiler);
    } catch (const Error& error) {
      throw NoCode(Cause::Incompatible, fmt::format("its code cannot be loaded: {}", error.what()));
    }
    runner->run(threads_);
  }

  [[nodiscard]] bool fails_with_no_function(const CompileUnit& unit) const {
    try {
      (void)compiler_.compile(unit.source.extract({}), unit.source.name(), unit.verdicts[0].build);
      return false;
    } catch (const NoCode&) {
      return true;
    }
  }

  /// Tries the function that the compiler names, and those on each side of it; or else each half.
  void take_apart(const CompileUnit& unit, const NoCode& failure) {
    const std::span<Verdict> verdicts = unit.verdicts;
    if (unit.extent == CompileUnit::Extent::FileAndOthers) return run({unit.source, verdicts});
    const auto named =
        std::ranges::find_if(verdicts, [&](const Verdict& verdict) { return blames(failure.what(), verdict.name); });
    const bool is_named = named != verdicts.end();
    if ((verdicts.size() == 1 &&
         (unit.extent == CompileUnit::Extent::Functions || failure.cause != Cause::Incompatible)) ||
        (!is_named && !std::exchange(has_tried_none_, true) && fails_with_no_function(unit)))
      return give_up(verdicts, failure);
    const auto cut = is_named ? static_cast<size_t>(named - verdicts.begin()) : (verdicts.size() + 1) / 2;
    for (size_t first = 0; const size_t end : {cut, cut + (is_named ? 1 : 0), verdicts.size()}) {
      if (end > first) run({unit.source, verdicts.subspan(first, end - first)});
      first = end;
    }
    // A crash that no part shows is still a crash. A timeout may be only the sum of the parts.
    if (failure.cause != Cause::Crash || llvm::any_of(verdicts, std::mem_fn(&Verdict::is_failure))) return;
    Verdict& blamed = is_named ? *named : verdicts[0];
    blamed = unchecked(blamed, Kind::CompilerFailed,
                       fmt::format("{}\nIt does so only when the file's other functions are there.", failure.what()));
    blamed.crash = Verdict::Crash::AmongOthers;
  }

  const Compiler& compiler_;
  const CheckOptions& options_;
  unsigned threads_;
  bool has_tried_none_ = false;
};

}  // namespace

void check_unit(const CompileUnit& unit, const Compiler& compiler, const CheckOptions& options, unsigned threads) {
  Bisection(compiler, options, threads).run(unit);
}

void check_unit(const CompileUnit& unit, const Compiled& compiled, const CheckOptions& options, unsigned threads) {
  Runner(unit, compiled, options, possible_user_sgprs).run(threads);
}

}  // namespace lanewise::verify
