#include "verify/diff.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "verify/compiler.hpp"
#include "verify/ir/source.hpp"

namespace lanewise::verify {
namespace {

constexpr u64 kLargestFile = u64{1} << 30;
/// A file with more functions than this is compiled in parts of half as many, on all threads.
constexpr size_t kMostInOneRun = 256;
/// Files are read, and dropped, this many at a time for each thread.
constexpr size_t kFilesInFlight = 4;

/// Some functions of one build of one file.
struct Unit {
  std::shared_ptr<const Source> source;
  Build build;
  std::span<const std::string> functions;
  std::span<Verdict> verdicts;
  bool is_whole = false;
  Compiled compiled;
};

struct File {
  std::string name;
  std::vector<std::string> functions;
  std::vector<std::pair<std::shared_ptr<const Source>, Build>> builds;
  bool wants_all = true;
  std::optional<Error> error;
};

void give_up(std::span<Verdict> verdicts, Verdict::Kind kind, const std::string& reason) {
  for (Verdict& verdict : verdicts) {
    verdict.kind = kind;
    verdict.reason = reason;
  }
}

bool blames(std::string_view message, const std::string& function) {
  return std::ranges::any_of(
      std::array{"'@" + function + "'", "function: " + function + ")", "function " + function + " "},
      [&](const std::string& words) { return message.find(words) != std::string_view::npos; });
}

class Differ {
 public:
  explicit Differ(const DiffOptions& options) : options_(options) {
    if (options.code.empty()) compiler_.emplace(options.toolchain.llc, options.opt, options.passes);
    if (!options.earlier_llc.empty()) earlier_.emplace(options.earlier_llc, options.opt, options.passes);
  }

  Differ(const DiffOptions& options, const Compiler& compiler) : options_(options), compiler_(compiler) {}

  std::vector<Verdict> check_only(const File& file) { return check_all({file}, compiler_); }

  void add_files(std::span<const std::string> names, DiffResult& result) {
    std::vector<File> files(names.size());
    parallel_for(files.size(), options_.threads, [&](size_t index) {
      try {
        files[index] = read(names[index]);
      } catch (const Error& error) {
        if (options_.files.size() == 1) throw;
        files[index].error = error;
      }
    });
    std::vector<Verdict> verdicts = check_all(files, compiler_);
    if (earlier_) {
      const std::vector<Verdict> before = check_all(files, earlier_);
      for (size_t index = 0; index < verdicts.size(); ++index) verdicts[index].before = before[index].kind;
    }
    std::ranges::move(verdicts, std::back_inserter(result.verdicts));
    for (const File& file : files) {
      if (file.error) result.errors.push_back(*file.error);
    }
  }

 private:
  [[nodiscard]] File read(const std::string& name) const {
    const auto bytes = std::make_shared<const std::string>(read_file(name == "-" ? "/dev/stdin" : name, kLargestFile));
    const Request request{
        .target = options_.target, .flags = options_.toolchain.flags, .follows_run_lines = options_.code.empty()};
    // The data layout that a file is read with depends on the triple, which the file may give.
    std::map<std::string, std::shared_ptr<const Source>> sources;
    const auto source_for = [&](const std::string& triple) {
      std::shared_ptr<const Source>& source = sources[triple.substr(0, triple.find('-'))];
      return source ? source : source = std::make_shared<const Source>(name, bytes, triple);
    };
    const std::shared_ptr<const Source> plain = source_for(likely_triple(*bytes, request));
    File file{.name = name, .functions = plain->functions()};
    for (const Build& build :
         located(name, [&] { return choose_builds(*bytes, plain->triple(), plain->processor(), request); })) {
      file.builds.emplace_back(
          plain->triple() == build.triple && sources.contains("") ? plain : source_for(build.triple), build);
      // A finding brings the flags that it needs.
      std::vector<std::string>& flags = file.builds.back().second.flags;
      for (const std::string_view flag : split(commented_value(*bytes, "LANEWISE-ARGS"), ' ')) {
        if (is_safe_flag(flag) && std::ranges::count(flags, flag) == 0) flags.emplace_back(flag);
      }
    }
    if (options_.functions.empty()) return file;
    const std::vector<std::string_view> all(file.functions.begin(), file.functions.end());
    for (const std::string& wanted : options_.functions) {
      if (options_.files.size() == 1 && std::ranges::find(all, wanted) == all.end())
        throw bad_input("{}: no function is named '{}'{}", name, wanted, suggestion(wanted, all));
    }
    file.wants_all = file.functions.size() <= kMostInOneRun;
    std::erase_if(file.functions, [&](const std::string& function) {
      return std::ranges::find(options_.functions, function) == options_.functions.end();
    });
    return file;
  }

  std::vector<Verdict> check_all(const std::vector<File>& files, const std::optional<Compiler>& compiler) {
    std::vector<Verdict> verdicts;
    for (const File& file : files) {
      for (const auto& [source, build] : file.builds) {
        for (const std::string& function : file.functions)
          verdicts.push_back({file.name, function, compiler ? compiler->complete(build) : build});
      }
    }
    std::vector<Unit> units;
    Verdict* next = verdicts.data();
    for (const File& file : files) {
      const bool is_whole = !compiler || (file.wants_all && file.functions.size() <= kMostInOneRun);
      for (const auto& [source, build] : file.builds) {
        for (std::span<const std::string> rest = file.functions; !rest.empty();) {
          const size_t count = is_whole ? rest.size() : std::min(rest.size(), kMostInOneRun / 2);
          units.push_back({source, next->build, rest.first(count), {next, count}, is_whole});
          rest = rest.subspan(count);
          next += count;
        }
      }
    }
    // With fewer units than threads, the threads share the functions of each.
    const auto inner = static_cast<unsigned>(std::max<size_t>(options_.threads / std::max<size_t>(units.size(), 1), 1));
    parallel_for(units.size(), options_.threads,
                 [&](size_t index) { run(std::move(units[index]), compiler, inner, true); });
    return verdicts;
  }

  [[nodiscard]] Compiled ready_made(const Build& build) const {
    config::Toolchain toolchain = options_.toolchain;
    toolchain.flags = {"-mattr=" + build.features()};
    toolchain.triple = build.triple;
    const std::string extension = lower_case(options_.code.extension().string());
    if (extension != ".s") toolchain.flags.clear();
    Code code = config::load_code(options_.code, build.processor, toolchain);
    if (code.objects.size() + code.modules.size() != 1 || code.objects.empty() != build.is_ptx())
      throw bad_input("{}: this is not one piece of code for {}", options_.code.string(), build.triple);
    return code.objects.empty() ? Compiled{.ptx = *code.modules[0].text}
                                : Compiled{.object = std::move(code.objects[0])};
  }

  [[nodiscard]] static std::optional<Error> failure_with_no_function(const Unit& unit, const Compiler& compiler) {
    try {
      (void)compiler.compile(unit.source->extract({}), unit.source->name(), unit.build);
      return std::nullopt;
    } catch (const Error& error) {
      return error;
    }
  }

  /// If the compiler fails, or its code cannot be loaded, the function that it names and those on each side of
  /// it are tried apart; or else each half.
  void run(Unit unit, const std::optional<Compiler>& compiler, unsigned threads, bool is_first) {
    if (options_.check.stops && options_.check.stops()) return;
    std::optional<LoadedCode> code;
    Verdict::Kind kind = Verdict::Kind::CompilerFailed;
    try {
      unit.compiled =
          compiler ? compiler->compile(unit.is_whole ? unit.source->bytes() : unit.source->extract(unit.functions),
                                       unit.source->name(), unit.build)
                   : ready_made(unit.build);
      kind = Verdict::Kind::Skipped;
      code.emplace(unit.compiled, unit.build, unit.functions);
    } catch (const Error& error) {
      if (!compiler) throw;
      const std::string reason =
          kind == Verdict::Kind::Skipped ? fmt::format("its code cannot be loaded: {}", error.what()) : error.what();
      if (error.status() == Status::Unsupported) kind = Verdict::Kind::Skipped;
      const auto named =
          std::ranges::find_if(unit.functions, [&](const std::string& function) { return blames(reason, function); });
      const bool is_named = named != unit.functions.end();
      if ((unit.functions.size() == 1 && !unit.is_whole) ||
          (is_first && !is_named && failure_with_no_function(unit, *compiler)))
        return give_up(unit.verdicts, kind, reason);
      const auto cut = is_named ? static_cast<size_t>(named - unit.functions.begin()) : (unit.functions.size() + 1) / 2;
      for (size_t first = 0; const size_t end : {cut, cut + (is_named ? 1 : 0), unit.functions.size()}) {
        if (end > first)
          run({unit.source, unit.build, unit.functions.subspan(first, end - first),
               unit.verdicts.subspan(first, end - first)},
              compiler, threads, false);
        first = end;
      }
      return;
    }
    std::atomic<size_t> next = 0;
    parallel_for(std::min<size_t>(threads, unit.functions.size()), threads, [&](size_t worker) {
      std::optional<LoadedCode> own;
      LoadedCode& loaded = worker == 0 ? *code : own.emplace(unit.compiled, unit.build, unit.functions);
      for (size_t index = next++; index < unit.functions.size(); index = next++)
        check_function(*unit.source, loaded, unit.verdicts[index]);
    });
  }

  void check_function(const Source& source, LoadedCode& code, Verdict& verdict) const {
    try {
      const std::unique_ptr<Subject> subject = source.translate(verdict.name, verdict.build);
      if (subject->is_local && verdict.build.is_optimised)
        throw unsupported("opt may change how a local function is called");
      CheckOptions options = options_.check;
      if (options.hint.empty()) options.hint = commented_value(source.bytes(), "LANEWISE-INPUT");
      check(*subject, code, options, verdict);
    } catch (const Error& error) {
      const bool is_the_users = options_.check.launch || !options_.check.inputs.empty();
      if (error.status() == Status::BadInput && is_the_users) throw error.at("@" + verdict.name);
      verdict = {verdict.file, verdict.name, verdict.build, Verdict::Kind::Skipped, error.what()};
    }
  }

  const DiffOptions& options_;
  std::optional<Compiler> compiler_;
  std::optional<Compiler> earlier_;
};

}  // namespace

Status DiffResult::status() const {
  const auto any = [&](Verdict::Kind kind) {
    return std::ranges::find(verdicts, kind, &Verdict::kind) != verdicts.end();
  };
  if (any(Verdict::Kind::Miscompiled)) return Status::Mismatch;
  if (std::ranges::find(errors, Status::BadInput, &Error::status) != errors.end()) return Status::BadInput;
  if (is_strict && (!errors.empty() || any(Verdict::Kind::Skipped) || any(Verdict::Kind::CompilerFailed)))
    return Status::Unsupported;
  return any(Verdict::Kind::Agrees) ? Status::Ok : Status::Unsupported;
}

std::vector<Verdict> check_functions(const std::shared_ptr<const Source>& source,
                                     const std::vector<std::string>& functions, const Build& build,
                                     const Compiler& compiler, const CheckOptions& options) {
  const DiffOptions all{.check = options};
  return Differ(all, compiler).check_only({source->name(), functions, {{source, build}}});
}

DiffResult diff(const DiffOptions& options) {
  Differ differ(options);
  DiffResult result{.is_strict = options.is_strict};
  for (std::span<const std::string> rest = options.files; !rest.empty();) {
    const size_t count = std::min(rest.size(), kFilesInFlight * options.threads);
    differ.add_files(rest.first(count), result);
    rest = rest.subspan(count);
  }
  return result;
}

}  // namespace lanewise::verify
