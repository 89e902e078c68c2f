#include "verify/compiler.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/file.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace lanewise::verify {
namespace {

constexpr u64 kLargestOutput = u64{2} << 30;
constexpr size_t kLongestMessage = 600;

/// Of a crash, only the pass that was running is kept.
std::string gist_of(std::string_view printed) {
  std::string gist(printed.substr(0, std::min(printed.find("PLEASE submit"), kLongestMessage)));
  if (const size_t pass = printed.rfind("Running pass"); pass != std::string_view::npos)
    gist += split(printed.substr(pass), '\n')[0];
  return std::string(trimmed(gist));
}

/// Reads "name:" and the keys of "argumentInfo:" for each function.
std::map<std::string, std::set<std::string, std::less<>>> passed_in_mir(std::string_view mir) {
  std::map<std::string, std::set<std::string, std::less<>>> passed;
  std::string function;
  for (const std::string_view line : split(mir, '\n')) {
    if (line.starts_with("name:")) function = trimmed(line.substr(5));
    if (line.find(": { reg: '$sgpr") != std::string_view::npos)
      passed[function].emplace(trimmed(line.substr(0, line.find(':'))));
  }
  return passed;
}

}  // namespace

Compiler::Compiler(std::string llc, std::string opt, std::string passes, u64 seconds)
    : llc_(std::move(llc)), opt_(std::move(opt)), passes_(std::move(passes)), seconds_(seconds) {
  constexpr std::string_view kLead = "LLVM version ";
  const std::string text = run_program({llc_, "--version"}, seconds_).printed;
  const size_t start = text.find(kLead);
  if (start != std::string::npos)
    version_ = static_cast<unsigned>(parse_unsigned(split(text.substr(start + kLead.size()), '.')[0]).value_or(0));
  if (!passes_.empty()) run_program({opt_, "--version"});
}

Build Compiler::complete(Build build) const {
  build.version = version_;
  build.is_optimised = !passes_.empty();
  return build;
}

Compiled Compiler::compile(const std::string& ir, const std::string& name, const Build& build) const {
  const TemporaryFolder folder;
  Path input = folder.add("input", ir);
  std::string log;
  const auto run = [&](std::vector<std::string> command, const std::vector<std::string>& flags, const char* output) {
    command.insert(command.end(), {"-disable-symbolication", "-mtriple=" + build.triple});
    if (!build.processor.empty()) command.push_back("-mcpu=" + build.processor);
    command.insert(command.end(), flags.begin(), flags.end());
    command.insert(command.end(), {"-o", folder / output, input});
    const Finished finished = run_program(command, seconds_ + (ir.size() * seconds_ / 120'000));
    log = finished.printed;
    // An llc that lacks the processor only warns, and goes on with another.
    if (!finished.failure.empty() || finished.printed.find("is not a recognized processor") != std::string::npos) {
      const std::string printed = boost::replace_all_copy(finished.printed, input.string(), name);
      throw bad_input("{} {}: {}", command[0], finished.failure.empty() ? "failed" : finished.failure,
                      gist_of(printed));
    }
    return read_file(folder / output, kLargestOutput);
  };
  if (!passes_.empty()) {
    run({opt_, "-S", "-passes=" + passes_}, {"-mattr=" + build.features()}, "optimised");
    input = folder / "optimised";
  }
  if (build.is_ptx()) return {.ptx = run({llc_}, build.flags, "code"), .log = log};
  const std::string object = run({llc_, "-filetype=obj"}, build.flags, "code");
  Compiled compiled{.log = log};
  try {
    compiled.object = amdgpu::read_code_object(bytes_of(object));
  } catch (const Error& error) {
    throw unsupported("its code cannot be loaded: {}", error.what());
  }
  if (!compiled.object->settings.empty() && (build.is_before(19) || build.is_optimised) &&
      ir.find("amdgpu_kernel") != std::string::npos)
    compiled.passed = passed_in_mir(run({llc_, "-stop-after=finalize-isel"}, build.flags, "mir"));
  return compiled;
}

}  // namespace lanewise::verify
