// Programs are numbered, and made in batches. A batch depends only on the settings and its number.
#include "verify/fuzz/campaign.hpp"

#include <llvm/Support/xxhash.h>

#include <chrono>

#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "verify/diff.hpp"
#include "verify/fuzz/reducer.hpp"
#include "verify/fuzz/writer.hpp"

namespace lanewise::verify::fuzz {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr u64 kBatchPrograms = 32;
constexpr u64 kInputs = 256;
/// The last expression takes a program some way past this.
constexpr size_t kInstructions = 88;
constexpr u64 kCompilerSeconds = 5;
/// Of the miscompiles that look like a known one, one in this many is reduced all the same.
constexpr u64 kDoubtedGuesses = 32;

struct CorpusFile {
  std::string name;
  std::string text;
};

u64 hash_of(const auto&... parts) { return llvm::xxh3_64bits((fmt::format("{}\n", parts) + ...)); }

class Campaign {
 public:
  explicit Campaign(const CampaignOptions& options)
      : options_(options),
        compiler_(options.llc, "", "", kCompilerSeconds),
        builds_(checked_builds()),
        corpus_(read_corpus()),
        folder_(options.folder) {
    u64 hash = hash_of(join(options.targets), join(options.flags), options.varies, builds_[0].version);
    for (const CorpusFile& file : corpus_) hash = hash_of(hash, file.text);
    name_ = fmt::format("{:08x}/{}", hash >> 32, options.seed);
  }

  Summary run() {
    std::atomic<u64> next = 0;
    parallel_for(options_.jobs, options_.jobs, [&](size_t /*job*/) {
      try {
        while (!stops() && run_batch((next++ * options_.shards) + options_.shard)) report_progress();
      } catch (...) {
        has_failed_ = true;
        throw;
      }
    });
    Summary summary = folder_.summary(options_.muted);
    summary.judging_seconds = judging_seconds_;
    summary.reducing_seconds = reducing_seconds_;
    return summary;
  }

 private:
  [[nodiscard]] std::vector<Build> checked_builds() const {
    std::vector<Build> builds;
    for (const std::string& target : options_.targets) {
      builds.push_back(compiler_.complete(choose_builds("", "", "", {target, options_.flags, false}).at(0)));
      (void)compiler_.compile("", "an empty file", builds.back());
    }
    return builds;
  }

  [[nodiscard]] std::vector<CorpusFile> read_corpus() const {
    std::vector<CorpusFile> files;
    for (const std::string& name : options_.corpus) {
      files.push_back({name, read_file(name, 1 << 26)});
      if (definitions_in(Workshop(compiler_, builds_[0], files.back().text, name)).empty())
        throw bad_input("{}: it defines no function", name);
    }
    return files;
  }

  static std::vector<llvm::Function*> definitions_in(const Workshop& workshop) {
    std::vector<llvm::Function*> functions;
    for (llvm::Function& function : *workshop.module) {
      if (!function.isDeclaration()) functions.push_back(&function);
    }
    return functions;
  }

  [[nodiscard]] bool must_stop() const { return has_failed_ || is_interrupted(); }

  [[nodiscard]] bool stops() const {
    return must_stop() || (options_.seconds && Clock::now() - start_ >= std::chrono::seconds(*options_.seconds));
  }

  /// A campaign that has seen a miscompile must not end with none to show.
  [[nodiscard]] bool stops_reducing() const {
    return must_stop() || (stops() && !folder_.summary(options_.muted).miscompiles.empty());
  }

  /// Varies only what the user's flags leave open.
  [[nodiscard]] Build build_for(u64 batch) const {
    std::mt19937_64 random(hash_of(options_.seed, batch));
    Build build = builds_[random() % builds_.size()];
    if (!options_.varies) return build;
    const bool has_level =
        std::ranges::any_of(build.flags, [](const std::string& flag) { return flag.starts_with("-O"); });
    constexpr std::array kLevels{"-O0", "-O1", "-O3"};
    if (const u64 level = random() % 8; level < kLevels.size() && !has_level) build.flags.emplace_back(kLevels[level]);
    if (random() % 3 == 0 && !build.is_ptx() && !build.flag("global-isel"))
      build.flags.insert(build.flags.end(), {"-global-isel", "-global-isel-abort=0"});
    if (random() % 3 == 0 && build.processor.starts_with("gfx11") && !build.flag("mattr"))
      build.flags.emplace_back("-mattr=+wavefrontsize64");
    return build;
  }

  /// False if it is past the last.
  bool run_batch(u64 batch) {
    const u64 first = batch * kBatchPrograms;
    if (options_.count && first >= *options_.count) return false;
    const u64 count = std::min(kBatchPrograms, options_.count.value_or(~u64{0}) - first);
    const std::string name = fmt::format("{}/{}", name_, batch);
    if (folder_.programs_in(name) >= count) return true;

    const Clock::time_point start = Clock::now();
    const CorpusFile none;
    const CorpusFile& file = corpus_.empty() ? none : corpus_[batch % corpus_.size()];
    Workshop workshop(compiler_, build_for(batch), file.text, file.name);
    const std::vector<llvm::Function*> originals = definitions_in(workshop);
    std::vector<llvm::Function*> programs;
    for (u64 number = first; number < first + count; ++number) {
      const u64 seed = hash_of("program", options_.seed, number);
      const std::string own = fmt::format("program{}", number);
      llvm::Function* const mutant =
          originals.empty() ? nullptr : mutate(*originals[seed % originals.size()], own, workshop.build, seed);
      programs.push_back(mutant != nullptr ? mutant
                                           : generate(*workshop.module, own, workshop.build, seed, kInstructions));
    }
    const std::vector<Verdict> verdicts = workshop.judge(
        programs, workshop.build, {.seed = batch, .count = kInputs, .stops = [this] { return stops(); }});
    if (stops()) return true;
    const Clock::time_point judged = Clock::now();
    Tally tally{.programs = count};
    for (size_t index = 0; index < count && !stops_reducing(); ++index)
      take(workshop, *programs[index], verdicts[index], first + index, tally);
    judging_seconds_ += Seconds(judged - start).count();
    reducing_seconds_ += Seconds(Clock::now() - judged).count();
    // A batch that was cut short is done again when the campaign goes on.
    if (!stops_reducing()) folder_.record(name, tally);
    return true;
  }

  void take(Workshop& workshop, llvm::Function& program, const Verdict& verdict, u64 number, Tally& tally) {
    tally.instructions += program.getInstructionCount();
    tally.inputs += verdict.judged;
    if (verdict.kind == Verdict::Kind::Skipped) ++tally.skipped;

    if (verdict.kind == Verdict::Kind::Agrees || verdict.kind == Verdict::Kind::Skipped) return;
    Finding finding;
    if (verdict.kind == Verdict::Kind::CompilerFailed) {
      finding = {cause_of_failure(verdict), false, verdict.name, {}, program.getInstructionCount()};
      llvm::Function* const alone = &program;
      write_text(finding, verdict, "", workshop.text_of({&alone, 1}));
    } else {
      Reducer reducer(workshop, program, verdict, [this] { return stops_reducing(); });
      reducer.slice();
      const std::optional<std::string> known =
          folder_.likely_id(back_end_of(workshop.build), operations_in(reducer.function()));
      if (known && hash_of(number) % kDoubtedGuesses != 0) return void(++tally.hits[*known]);
      if (stops_reducing()) return;
      finding = reducer.finish(options_.flags.size());
      if (stops_reducing()) return;
    }
    ++tally.hits[finding.id()];
    folder_.add(std::move(finding));
  }

  void report_progress() {
    const std::scoped_lock lock(progress_mutex_);
    if (!options_.progress || Clock::now() < next_report_) return;
    next_report_ = Clock::now() + std::chrono::seconds(1);
    options_.progress(folder_.summary(options_.muted));
  }

  const CampaignOptions& options_;
  Clock::time_point start_ = Clock::now();
  Compiler compiler_;
  std::vector<Build> builds_;
  std::vector<CorpusFile> corpus_;
  Folder folder_;
  std::string name_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<double> judging_seconds_ = 0;
  std::atomic<double> reducing_seconds_ = 0;
  std::mutex progress_mutex_;
  Clock::time_point next_report_;
};

}  // namespace

Summary run_campaign(const CampaignOptions& options) { return Campaign(options).run(); }

Finding reduce(const ReduceOptions& options) {
  DiffOptions whole{
      .files = {options.file}, .target = options.target, .toolchain = {.llc = options.llc, .flags = options.flags}};
  if (!options.function.empty()) whole.functions = {options.function};
  const std::vector<Verdict> verdicts = diff(whole).verdicts;
  const auto wrong = std::ranges::find(verdicts, Verdict::Kind::Miscompiled, &Verdict::kind);
  if (wrong == verdicts.end())
    throw bad_input("{}: no function is miscompiled, so there is nothing to reduce; `lanewise diff` says more",
                    options.file);
  const Compiler compiler(options.llc, "", "");
  Workshop workshop(compiler, wrong->build, read_file(options.file, u64{1} << 30), options.file);
  Reducer reducer(workshop, *workshop.module->getFunction(wrong->name), *wrong, [] { return false; });
  reducer.slice();
  return reducer.finish(wrong->build.flags.size());
}

}  // namespace lanewise::verify::fuzz
