// Turns files, their builds and their functions into compile units, and shares those among threads.
//
// Every function gets a blank verdict for each build before any work starts, and a unit is a range of those verdicts.
// Invariant: the ranges do not overlap and together cover the list. So threads need no lock, the order of the report
// is that of the input, and no function can drop out of it. compile_unit.cpp compiles, bisects and checks one unit.
#include "verify/diff.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "verify/backend.hpp"
#include "verify/build_choice.hpp"
#include "verify/compile_unit.hpp"
#include "verify/directives.hpp"

namespace lanewise::verify {
namespace {

using Kind = Verdict::Kind;

/// A file with more functions than this is compiled in parts of half as many, on all threads.
constexpr size_t kMostInOneRun = 256;
/// Each part repeats what speaks of all the functions, such as llvm.used, so a huge file gets larger parts.
constexpr size_t kMostParts = 128;
/// Files are read, and dropped, this many at a time for each thread.
constexpr size_t kFilesInFlight = 4;
/// Parts of bitcode are written in the syntax of this version.
constexpr unsigned kOwnLlvm = 22;

struct File {
  std::string name;
  std::vector<std::string> defined;
  std::vector<std::string> wanted;
  std::vector<std::pair<std::shared_ptr<const Source>, Build>> builds;
  CheckOptions check;
  std::vector<Error> errors;
};

std::vector<CompileUnit> parts_of(const CompileUnit& whole) {
  const std::span<Verdict> verdicts = whole.verdicts;
  if (whole.source.text().empty() && verdicts[0].build.is_before(kOwnLlvm)) return {whole};
  const size_t size = std::max(kMostInOneRun / 2, verdicts.size() / kMostParts);
  std::vector<CompileUnit> parts;
  for (size_t first = 0; first < verdicts.size(); first += size)
    parts.push_back({whole.source, verdicts.subspan(first, std::min(size, verdicts.size() - first))});
  return parts;
}

class Differ {
 public:
  explicit Differ(const DiffOptions& options)
      : options_(options),
        request_(options.target, options.toolchain.flags),
        wanted_(options.functions.begin(), options.functions.end()),
        unseen_(wanted_) {
    CompilerOptions compiler{options.toolchain.llc, options.toolchain.llvm_mc, options.opt, options.passes,
                             request_.flags};
    if (options.code.empty()) compiler_.emplace(compiler);
    // A flag may be newer than the earlier compiler.
    compiler.required_flags.clear();
    compiler.llc = options.earlier_llc;
    if (!compiler.llc.empty()) earlier_.emplace(compiler);
    for (const std::string& flag : request_.flags) {
      if (!options.runs_llc() && !describes_code(flag))
        throw bad_input("--llc-arg={} would do nothing, since no llc runs with --code", flag);
    }
  }

  /// `read` gives the file of an index.
  DiffResult run(size_t count, const std::function<IrFile(size_t)>& read) {
    DiffResult result{.is_strict = options_.is_strict};
    const size_t step = kFilesInFlight * options_.threads;
    for (size_t first = 0; first < count; first += step) {
      std::vector<File> files(std::min(step, count - first));
      parallel_for(files.size(), options_.threads, [&](size_t index) {
        try {
          prepare(read(first + index), files[index]);
        } catch (const Error& error) {
          if (count == 1) throw;
          files[index].errors.push_back(error);
        }
      });
      for (const File& file : files) {
        llvm::append_range(result.errors, file.errors);
        note_names(file);
      }
      if (count == 1 && !unseen_.empty()) throw missing(*unseen_.begin()).at(files[0].name);
      llvm::append_range(result.verdicts, verdicts_on(files));
    }
    for (const std::string& name : unseen_) result.errors.push_back(missing(name));
    return result;
  }

 private:
  void prepare(const IrFile& ir, File& file) const {
    // The data layout that a file is read with depends on the triple, which the file may give.
    std::map<std::string, std::shared_ptr<const Source>> sources;
    const auto source_for = [&](const std::string& triple) {
      std::shared_ptr<const Source>& source = sources[triple.substr(0, triple.find('-'))];
      return source ? source : source = std::make_shared<const Source>(ir, triple);
    };
    const std::shared_ptr<const Source> plain = source_for(likely_triple(ir.text(), request_));
    file = {.name = ir.name, .defined = plain->functions(), .check = options_.check};
    file.check.hint = commented_value(ir.text(), "LANEWISE-INPUT");
    std::ranges::copy_if(file.defined, std::back_inserter(file.wanted),
                         [&](const std::string& name) { return wanted_.empty() || wanted_.contains(name); });
    if (file.defined.empty()) file.errors.push_back(unsupported("{}: there is no function to check", ir.name));
    if (file.wanted.empty()) return;
    BuildChoice choice = compiler_ ? choose_builds(*plain, request_)
                                   : BuildChoice{{located(ir.name, [&] { return requested_build(*plain, request_); })}};
    llvm::append_range(file.errors, choice.passed_over);
    for (Build& build : choice.builds) {
      if (!options_.runs_llc()) std::erase_if(build.flags, std::not_fn(describes_code));
      file.builds.emplace_back(
          plain->triple() == build.triple && sources.contains("") ? plain : source_for(build.triple), build);
    }
  }

  void note_names(const File& file) {
    for (const std::string& name : file.defined) unseen_.erase(name);
    if (!unseen_.empty()) llvm::append_range(seen_, file.defined);
  }

  [[nodiscard]] Error missing(const std::string& name) const {
    return bad_input("no function is named '{}'{}", name,
                     suggestion(name, std::vector<std::string_view>(seen_.begin(), seen_.end())));
  }

  [[nodiscard]] std::vector<Verdict> verdicts_on(const std::vector<File>& files) const {
    std::vector<Verdict> verdicts = verdicts_with(compiler_, files);
    if (!earlier_) return verdicts;
    for (const auto [verdict, before] : llvm::zip(verdicts, verdicts_with(earlier_, files))) {
      verdict.before = before.kind;
      verdict.reason_before = before.kind == Kind::Agrees ? "" : before.reason;
    }
    return verdicts;
  }

  /// With no compiler, the code is ready-made.
  [[nodiscard]] std::vector<Verdict> verdicts_with(const std::optional<Compiler>& compiler,
                                                   const std::vector<File>& files) const {
    std::vector<Verdict> verdicts;
    for (const File& file : files) {
      for (const auto& [source, build] : file.builds) {
        for (const std::string& function : file.wanted)
          verdicts.push_back({file.name, function, compiler ? compiler->complete(build) : build});
      }
    }
    std::vector<std::pair<CompileUnit, const File*>> units;
    std::span<Verdict> rest = verdicts;
    for (const File& file : files) {
      for (const auto& [source, build] : file.builds) {
        const CompileUnit whole{
            *source, rest.first(file.wanted.size()),
            file.wanted.size() == file.defined.size() ? CompileUnit::Extent::File : CompileUnit::Extent::FileAndOthers};
        const bool is_large = compiler && file.defined.size() > kMostInOneRun;
        for (const CompileUnit& unit : is_large ? parts_of(whole) : std::vector{whole}) units.emplace_back(unit, &file);
        rest = rest.subspan(file.wanted.size());
      }
    }
    // With fewer units than threads, the threads share the functions of each.
    const auto inner = static_cast<unsigned>(std::max<size_t>(options_.threads / std::max<size_t>(units.size(), 1), 1));
    parallel_for(units.size(), options_.threads, [&](size_t index) {
      const auto& [unit, file] = units[index];
      if (compiler) return check_unit(unit, *compiler, file->check, inner);
      check_unit(unit, ready_made(unit.verdicts[0].build), file->check, inner);
    });
    return verdicts;
  }

  [[nodiscard]] Compiled ready_made(const Build& build) const {
    const bool is_object = build.backend().facts.emits_objects;
    toolchain::Toolchain toolchain = options_.toolchain;
    toolchain.triple = build.triple;
    toolchain.flags.clear();
    if (ending_of(options_.code) == ".s") toolchain.flags = {"-mattr=" + build.features()};
    if (options_.has_ir_as_code()) {
      toolchain.flags = build.flags;
      if (build.triple != toolchain::kAmdTriple && is_object) toolchain.flags.push_back("-mtriple=" + build.triple);
    }
    Code code = toolchain::load_code(options_.code, build.processor, toolchain);
    if (code.objects.size() + code.modules.size() != 1 || code.objects.empty() == is_object)
      throw bad_input("{}: this is not one piece of code for {}", options_.code.string(), build.triple);
    return code.objects.empty() ? Compiled{.ptx = *code.modules[0].text}
                                : Compiled{.object = std::move(code.objects[0])};
  }

  const DiffOptions& options_;
  BuildRequest request_;
  std::optional<Compiler> compiler_;
  std::optional<Compiler> earlier_;
  /// The functions that the user named, those of them that no file has had so far, and names to suggest for those.
  std::set<std::string> wanted_;
  std::set<std::string> unseen_;
  std::vector<std::string> seen_;
};

}  // namespace

bool DiffOptions::has_ir_as_code() const { return ending_of(code) == ".ll" || ending_of(code) == ".bc"; }

Status DiffResult::status() const {
  if (std::ranges::any_of(verdicts, &Verdict::is_failure)) return Status::Mismatch;
  if (std::ranges::find(errors, Status::BadInput, &Error::status) != errors.end()) return Status::BadInput;
  if (is_strict && (!errors.empty() || !std::ranges::all_of(verdicts, &Verdict::is_right))) return Status::Unsupported;
  return std::ranges::find(verdicts, Kind::Agrees, &Verdict::kind) != verdicts.end() ? Status::Ok : Status::Unsupported;
}

DiffResult diff(const DiffOptions& options) {
  return Differ(options).run(options.files.size(), [&](size_t index) { return read_ir_file(options.files[index]); });
}

DiffResult diff(const IrFile& file, const DiffOptions& options) {
  return Differ(options).run(1, [&](size_t /*index*/) { return file; });
}

}  // namespace lanewise::verify
