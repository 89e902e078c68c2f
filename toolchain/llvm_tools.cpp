#include "toolchain/llvm_tools.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/xxhash.h>

#include <boost/algorithm/string/replace.hpp>
#include <csignal>
#include <cstring>
#include <set>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "toolchain/toolchain.hpp"

namespace lanewise::toolchain {
namespace {

using Cause = NoCode::Cause;
using Words = std::vector<std::string>;

constexpr size_t kLongestMessage = 600;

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

/// Throws status 2 if the program failed for a reason outside it.
void check_host(const Finished& finished, const ToolRun& run, const TemporaryFolder& folder) {
  if (llvm::is_contained({SIGHUP, SIGINT, SIGTERM, SIGXFSZ}, finished.signal))
    throw bad_input("{} was stopped from outside, by SIG{}", run.program, sigabbrev_np(finished.signal));
  if (says(finished.printed, {"IO failure on output stream", "No space left on device", "Disk quota exceeded",
                              "File too large", "Too many open files", "error while loading shared libraries"}))
    throw bad_input("{} cannot work in {}: {}", run.program, folder.path().parent_path().string(),
                    gist_of(finished.printed));
  // A script around it may have had no room either, and not have said so.
  if (is_regular_file(run.input)) folder.add("room", std::string(file_size(run.input), ' '));
}

void check_flags(const Finished& finished, const ToolRun& run) {
  const std::string& log = finished.printed;
  for (const std::string& flag : run.flags) {
    const bool is_required = llvm::is_contained(run.required_flags, flag);
    // The calling convention would be taken from a feature that llc left out.
    const bool matters = is_required || !finished.failure.empty() || says(flag, {"+enable-flat-scratch"});
    if (!matters || !rejects(log, flag)) continue;
    const std::string reason = fmt::format("{} does not take {}: {}", run.program, flag, split(log, '\n')[0]);
    if (is_required) throw bad_input("{}", reason);
    throw NoCode(Cause::Incompatible, reason, log);
  }
  // A tool that lacks the processor only warns, and goes on with another.
  if (says(log,
           {"is not a recognized processor", "unable to get target for", "is only available on code object version"}))
    throw NoCode(Cause::Incompatible, fmt::format("{} does not know the GPU: {}", run.program, split(log, '\n')[0]));
}

/// `command` has the tool's own flags, with the one for the triple.
ToolOutput run_tool(const ToolRun& run, Words command, const TemporaryFolder& folder, const char* output_name) {
  const Path input = as_operand(run.input);
  const Path output = absolute(folder / output_name);
  std::filesystem::remove(output);
  command.insert(command.begin(), {run.program, "-disable-symbolication"});
  if (!run.processor.empty()) command.push_back("-mcpu=" + run.processor);
  command.insert(command.end(), {"-o", output});
  llvm::append_range(command, run.flags);
  command.push_back(input);
  const Finished finished = run_program(command, run.cpu_seconds);
  check_flags(finished, run);
  if (finished.failure.empty() && exists(output)) return {.file = output, .log = finished.printed};
  check_host(finished, run, folder);
  if (finished.failure.empty()) throw bad_input("{} wrote no output; is it LLVM's?", run.program);
  const Cause cause = cause_of(finished, input);
  const std::string log = boost::replace_all_copy(finished.printed, input.string(), run.input_name);
  constexpr std::array kVerbs{"crashed", "ran too long", "failed", "cannot read the IR"};
  throw NoCode(cause, fmt::format("{} {}: {}", run.program, kVerbs[static_cast<size_t>(cause)], gist_of(log)), log);
}

}  // namespace

ToolOutput run_llc(const ToolRun& run, const TemporaryFolder& folder) {
  return run_tool(run, {"-mtriple=" + run.triple}, folder, "output");
}

ToolOutput run_opt(const ToolRun& run, const std::string& passes, const TemporaryFolder& folder) {
  return run_tool(run, {"-S", "-passes=" + passes, "-mtriple=" + run.triple}, folder, "optimised");
}

ToolOutput run_llvm_mc(const ToolRun& run, const TemporaryFolder& folder) {
  return run_tool(run, {"-filetype=obj", "-triple=" + run.triple}, folder, "code.o");
}

unsigned major_version(const std::string& program, u64 cpu_seconds) {
  constexpr std::string_view kLead = "LLVM version ";
  const std::string text = run_program({program, "--version"}, cpu_seconds).printed;
  const size_t start = text.find(kLead);
  if (start == std::string::npos) return 0;
  return static_cast<unsigned>(parse_unsigned(split(text.substr(start + kLead.size()), '.')[0]).value_or(0));
}

void check_passes(const std::string& opt, const std::string& passes, u64 cpu_seconds) {
  const Finished trial =
      run_program({opt, "-mtriple=amdgcn", "-disable-output", "-passes=" + passes, "/dev/null"}, cpu_seconds);
  if (trial.failure == "failed" && !says(trial.printed, {"nvptx", "nvvm"}))
    throw bad_input("--passes: {}", gist_of(trial.printed));
}

u64 hash_of_program(const std::string& program, std::span<const std::string> flags, u64 cpu_seconds) {
  // With this set, glibc's loader names each program and library that it starts, behind any wrapper.
  Words command{"/bin/sh", "-c", R"(LD_DEBUG=files exec "$0" "$@" --version)", program};
  llvm::append_range(command, flags);
  const std::string printed = run_program(command, cpu_seconds).printed;
  std::set<std::string> names{program};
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

std::pair<std::string_view, std::string_view> parts_of_flag(std::string_view flag) {
  flag.remove_prefix(std::min(flag.find_first_not_of('-'), flag.size()));
  const size_t equals = std::min(flag.find('='), flag.size());
  return {flag.substr(0, equals), flag.substr(std::min(equals + 1, flag.size()))};
}

bool says(std::string_view printed, std::initializer_list<std::string_view> phrases) {
  return llvm::any_of(phrases, [&](std::string_view phrase) { return printed.find(phrase) != std::string_view::npos; });
}

}  // namespace lanewise::toolchain
