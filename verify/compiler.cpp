#include "verify/compiler.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/xxhash.h>

#include <boost/algorithm/string/replace.hpp>
#include <csignal>
#include <cstring>

#include "base/file.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "verify/backend.hpp"

namespace lanewise::verify {
namespace {

using Cause = NoCode::Cause;
using Words = std::vector<std::string>;

constexpr u64 kLargestOutput = u64{2} << 30;
constexpr size_t kLongestMessage = 600;
/// The time limit grows by its own length for each so many bytes of IR.
constexpr u64 kBytesInTimeLimit = 120'000;

bool says(std::string_view printed, std::initializer_list<std::string_view> phrases) {
  return llvm::any_of(phrases, [&](std::string_view phrase) { return printed.find(phrase) != std::string_view::npos; });
}

/// Of a crash, only the pass that was running is kept.
std::string gist_of(std::string_view printed) {
  std::string gist(printed.substr(0, std::min(printed.find("PLEASE submit"), kLongestMessage)));
  if (const size_t pass = printed.rfind("Running pass"); pass != std::string_view::npos)
    gist += split(printed.substr(pass), '\n')[0];
  return std::string(trimmed(gist));
}

/// By the messages of LLVM's option parser. Of a feature that it does not know, llc only warns.
bool rejects(std::string_view printed, const std::string& flag) {
  const auto [name, value] = parts_of_flag(flag);
  if (name == "mattr")
    return llvm::any_of(split(value, ','), [&](std::string_view feature) {
      return says(printed, {fmt::format("{}' is not a recognized feature", feature)}) && !feature.empty();
    });
  return says(printed, {fmt::format("Unknown command line argument '{}'", flag), fmt::format("-{} option: ", name)}) ||
         (name.starts_with('O') && says(printed, {"invalid optimization level", "-O option: "}));
}

/// Only an orderly error message counts as a refusal. A wrapper may turn a signal into an exit status.
Cause cause_of(const Finished& finished, const Path& input) {
  if (finished.failure == "ran too long") return Cause::Timeout;
  if (says(finished.printed, {input.string() + ":", "input module is broken", "input module cannot be verified"}))
    return Cause::Incompatible;
  const bool is_orderly = finished.failure == "failed" && says(finished.printed, {"error:"}) &&
                          !says(finished.printed, {"LLVM ERROR", "Stack dump", "PLEASE submit", "Sanitizer"});
  return is_orderly ? Cause::Refusal : Cause::Crash;
}

}  // namespace

/// A folder with the IR in it, after opt if that runs.
class Compiler::Workspace {
 public:
  Workspace(const CompilerOptions& options, const std::string& ir, const std::string& name, const Build& build)
      : options_(options),
        name_(name),
        build_(build),
        seconds_(options.seconds + (ir.size() * options.seconds / kBytesInTimeLimit)),
        input_(absolute(folder_.add("input", ir))) {
    if (!options.passes.empty())
      input_ = run_llvm({options.opt, "-S", "-passes=" + options.passes}, {"-mattr=" + build.features()}, "optimised");
  }

  std::string llc(Words words) {
    words.insert(words.begin(), options_.llc);
    Words flags = build_.flags;
    std::erase_if(flags, [](const std::string& flag) { return parts_of_flag(flag).first == "filetype"; });
    return read_file(run_llvm(std::move(words), flags, "output"), kLargestOutput);
  }

  /// For when `failure` came of asking for an object, as it does for PAL's functions.
  std::string assembled(const NoCode& failure) {
    // LLVM 22 no longer knows this directive, which only adds a note.
    const Path text = absolute(
        folder_.add("code.s", boost::replace_all_copy(llc({}), "\t.hsa_code_object_", "\t; hsa_code_object_")));
    const Path object = absolute(folder_ / "code.o");
    const Finished finished = run_program({options_.llvm_mc, "-triple=" + build_.triple, "-mcpu=" + build_.processor,
                                           "-mattr=" + build_.features(), "-filetype=obj", "-o", object, text},
                                          seconds_);
    if (finished.failure.empty()) return read_file(object, kLargestOutput);
    check_host(finished, options_.llvm_mc);
    throw NoCode(Cause::Incompatible, fmt::format("with -filetype=obj, {}\nand {} cannot assemble its text: {}",
                                                  failure.what(), options_.llvm_mc, split(finished.printed, '\n')[0]));
  }

  std::string log;

 private:
  /// Throws status 2 if the program failed for a reason outside it.
  void check_host(const Finished& finished, const std::string& program) const {
    if (llvm::is_contained({SIGHUP, SIGINT, SIGTERM, SIGXFSZ}, finished.signal))
      throw bad_input("{} was stopped from outside, by SIG{}", program, sigabbrev_np(finished.signal));
    if (says(finished.printed, {"IO failure on output stream", "No space left on device", "Disk quota exceeded",
                                "File too large", "Too many open files", "error while loading shared libraries"}))
      throw bad_input("{} cannot work in {}: {}", program, folder_.path().parent_path().string(),
                      gist_of(finished.printed));
    // A script around it may have had no room either, and not have said so.
    folder_.add("room", std::string(file_size(input_), ' '));
  }

  Path run_llvm(Words command, const Words& flags, const char* output) {
    const Path path = absolute(folder_ / output);
    std::filesystem::remove(path);
    command.insert(command.end(), {"-disable-symbolication", "-mtriple=" + build_.triple});
    if (!build_.processor.empty()) command.push_back("-mcpu=" + build_.processor);
    command.insert(command.end(), {"-o", path});
    llvm::append_range(command, flags);
    command.push_back(input_);
    const Finished finished = run_program(command, seconds_);
    log = finished.printed;
    const std::string& program = command[0];
    const auto gist = [&] { return gist_of(boost::replace_all_copy(finished.printed, input_.string(), name_)); };
    for (const std::string& flag : flags) {
      const bool is_required = llvm::is_contained(options_.required_flags, flag);
      // The calling convention would be taken from a feature that llc left out.
      const bool matters = is_required || !finished.failure.empty() || says(flag, {"+enable-flat-scratch"});
      if (!matters || !rejects(finished.printed, flag)) continue;
      const std::string reason = fmt::format("{} does not take {}: {}", program, flag, split(log, '\n')[0]);
      if (is_required) throw bad_input("{}", reason);
      throw NoCode(Cause::Incompatible, reason);
    }
    // An llc that lacks the processor only warns, and goes on with another.
    if (says(finished.printed, {"is not a recognized processor", "unable to get target for"}))
      throw NoCode(Cause::Incompatible, fmt::format("{} does not know the GPU: {}", program, split(log, '\n')[0]));
    if (finished.failure.empty() && exists(path)) return path;
    check_host(finished, program);
    if (finished.failure.empty()) throw bad_input("{} wrote no output; is it LLVM's?", program);
    const Cause cause = cause_of(finished, input_);
    constexpr std::array kVerbs{"crashed", "ran too long", "failed", "cannot read the IR"};
    throw NoCode(cause, fmt::format("{} {}: {}", program, kVerbs[static_cast<size_t>(cause)], gist()));
  }

  const CompilerOptions& options_;
  const std::string& name_;
  const Build& build_;
  u64 seconds_;
  TemporaryFolder folder_;
  /// Absolute, as are all the paths in a command, so that none starts as a flag or a response file does.
  Path input_;
};

Compiler::Compiler(CompilerOptions options) : options_(std::move(options)) {
  constexpr std::string_view kLead = "LLVM version ";
  const std::string text = run_program({options_.llc, "--version"}, options_.seconds).printed;
  const size_t start = text.find(kLead);
  if (start != std::string::npos)
    version_ = static_cast<unsigned>(parse_unsigned(split(text.substr(start + kLead.size()), '.')[0]).value_or(0));
  if (options_.passes.empty()) return;
  const Finished trial =
      run_program({options_.opt, "-mtriple=amdgcn", "-disable-output", "-passes=" + options_.passes, "/dev/null"},
                  options_.seconds);
  if (trial.failure == "failed" && !says(trial.printed, {"nvptx", "nvvm"}))
    throw bad_input("--passes: {}", gist_of(trial.printed));
}

Build Compiler::complete(Build build) const {
  build.version = version_;
  build.is_optimised = !options_.passes.empty();
  return build;
}

Compiled Compiler::compile(const std::string& ir, const std::string& name, const Build& build) const {
  Workspace workspace(options_, ir, name, build);
  if (!build.backend().facts.emits_objects) return {.ptx = workspace.llc({}), .log = workspace.log};
  Compiled compiled;
  std::string object;
  try {
    object = workspace.llc({"-filetype=obj"});
  } catch (const NoCode& failure) {
    // Unless the user asked for an object, a crash in writing it is of our own making.
    const bool was_earlier = says(workspace.log, {"on function"}) && !says(workspace.log, {"Assembly Printer"});
    if (failure.cause != Cause::Crash || was_earlier || build.flag("filetype")) throw;
    object = workspace.assembled(failure);
    compiled.warning =
        fmt::format("{} crashes with -filetype=obj, so {} assembled its text", options_.llc, options_.llvm_mc);
  }
  compiled.log = workspace.log;
  try {
    compiled.object = amdgpu::read_code_object(bytes_of(object));
  } catch (const Error& error) {
    throw NoCode(Cause::Incompatible, fmt::format("its code cannot be loaded: {}", error.what()));
  }
  return compiled;
}

std::string Compiler::select_instructions(const std::string& ir, const std::string& name, const Build& build) const {
  return Workspace(options_, ir, name, build).llc({"-stop-after=finalize-isel"});
}

u64 Compiler::hash_of_files() const {
  // With this set, glibc's loader names each program and library that it starts, behind any wrapper.
  Words command{"/bin/sh", "-c", R"(LD_DEBUG=files exec "$0" "$@" --version)", options_.llc};
  llvm::append_range(command, options_.required_flags);
  const std::string printed = run_program(command, options_.seconds).printed;
  std::set<std::string> names{options_.llc};
  for (const std::string_view line : split(printed, '\n')) {
    for (const std::string_view lead : {"calling init: ", "initialize program: "}) {
      const size_t start = line.find(lead);
      if (start != std::string_view::npos && start + lead.size() < line.size())
        names.emplace(line.substr(start + lead.size()));
    }
  }
  u64 hash = 0;
  for (const std::string& name : names) {
    const llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name);
    if (const auto file = llvm::MemoryBuffer::getFile(path ? *path : name, false, false))
      hash += llvm::xxh3_64bits((*file)->getBuffer());
  }
  return hash;
}

}  // namespace lanewise::verify
