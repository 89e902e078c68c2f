#include "config/settings.hpp"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>
#include <sched.h>

#include <algorithm>

#include "base/text.hpp"
#include "config/gpu_file.hpp"

namespace lanewise::config {
namespace {

using enum Setting::Scope;
using Text = const std::string&;

unsigned usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<unsigned>(CPU_COUNT(&allowed)) : 1;
}

sim::Engine engine_named(Text name) {
  constexpr std::array<std::string_view, 3> kNames{"auto", "interpret", "jit"};
  const auto* const found = std::ranges::find(kNames, lower_case(name));
  if (found == kNames.end()) throw bad_input("'{}' is not one of {}", name, join(kNames));
  return static_cast<sim::Engine>(found - kNames.begin());
}

sim::HostSimd simd_named(Text name) {
  const std::vector<sim::HostSimd> available = sim::available_simd();
  const auto found = std::ranges::find(available, lower_case(name), sim::name_of);
  if (found == available.end())
    throw bad_input("this computer can run {}, not '{}'", join(available, sim::name_of), name);
  return *found;
}

sim::Checks checks_named(Text list) {
  sim::Checks checks = sim::Checks::none();
  const std::array flags{&checks.waitcnt, &checks.hazards, &checks.races, &checks.uninit};
  const std::string lower = lower_case(list);
  const std::vector<std::string_view> words = split(lower, ',');
  for (const std::string_view word : words) {
    const std::string_view name = trimmed(word);
    if (name == "none" && words.size() > 1) throw bad_input("'none' goes with no other check");
    if (name != "all" && name != "none" && std::ranges::find(sim::kCheckNames, name) == sim::kCheckNames.end())
      throw bad_input("'{}' is not one of none, all, {}", name, join(sim::kCheckNames));
    for (size_t index = 0; index < flags.size(); ++index)
      *flags[index] = *flags[index] || name == "all" || name == sim::kCheckNames[index];
  }
  return checks;
}

void use_model(JobOptions& options, std::function<sim::GpuModel(std::string_view)> model) {
  options.run.model = std::move(model);
  options.run.counting = sim::Counting::Exact;
}

// They are applied in this order.
constexpr auto kSettings = std::to_array<Setting>({
    {{"target", "GPU", "such as gfx1100, gfx900 or sm_80: what to compile for, or to take from a bundle"},
     Load,
     [](JobOptions& options, Text text) { options.target = text; }},
    {{"flag", "FLAG", "pass this to the compiler, as in --flag=-O0; may be repeated", true},
     Load,
     [](JobOptions& options, Text text) { options.toolchain.flags.push_back(text); }},
    {{"clang", "PROGRAM", "the compiler for .cl, .hip and .cu files"},
     Load,
     [](JobOptions& options, Text text) { options.toolchain.clang = text; }},
    {{"llc", "PROGRAM", "the compiler for .ll and .bc files"},
     Load,
     [](JobOptions& options, Text text) { options.toolchain.llc = text; }},
    {{"llvm-mc", "PROGRAM", "the assembler for .s files and instructions"},
     Load,
     [](JobOptions& options, Text text) { options.toolchain.llvm_mc = text; }},
    {{"device-libs", "FOLDER", "ROCm's bitcode libraries or CUDA's libdevice, for math functions"},
     Load,
     [](JobOptions& options, Text text) { options.toolchain.device_libs = text; }},
    {{"threads", "N", "host threads; the default is all cores, and a race-free kernel gives the same results on any"},
     Launch,
     [](JobOptions& options, Text text) { options.run.threads = number_between(text, 1, 1024); }},
    {{"max-instructions", "N", "stop with status 3 after this many wave instructions"},
     Launch,
     [](JobOptions& options, Text text) { options.run.max_instructions = number_between(text, 0, ~u64{0} >> 1); }},
    {{"check", "LIST", "all, none, or some of waitcnt,hazards,races,uninit; the default is the first two"},
     Launch,
     [](JobOptions& options, Text text) { options.run.checks = checks_named(text); }},
    {{"schedule-seed", "SEED", "shuffle the order of workgroups and waves"},
     Launch,
     [](JobOptions& options, Text text) { options.run.schedule_seed = number_between(text, 0, ~0U); }},
    {{"junk-seed", "SEED", "pick what unwritten registers, LDS and scratch hold"},
     Launch,
     [](JobOptions& options, Text text) { options.run.junk_seed = number_between(text, 0, ~u64{0}); }},
    {{"perturb", "SEED", "1 to 255: move approximate and disputed results within what is documented"},
     Launch,
     [](JobOptions& options, Text text) { options.run.perturbation = number_between(text, 0, 255); }},
    {{"fuse", nullptr, "fuse each PTX mul and add that ptxas may fuse"},
     Launch,
     [](JobOptions& options, Text) { options.run.fuses = true; }},
    {{"engine", "ENGINE", "auto, interpret or jit"},
     Launch,
     [](JobOptions& options, Text text) { options.run.engine = engine_named(text); }},
    {{"simd", "SET", "portable, avx2 or avx512; the default is the fastest here"},
     Launch,
     [](JobOptions& options, Text text) { options.run.simd = simd_named(text); }},
    {{"profile", nullptr, "print a summary of the exact counts"},
     Counting,
     [](JobOptions& options, Text) { options.run.counting = sim::Counting::Exact; }},
    {{"model", nullptr, "also estimate occupancy, cache hits and cycles"},
     Counting,
     [](JobOptions& options, Text) { use_model(options, gpu_for); }},
    {{"gpu", "FILE", "the same, for the GPU that this YAML file describes"},
     Counting,
     [](JobOptions& options, Text path) {
       use_model(options, [gpu = read_gpu_file(path)](std::string_view) { return gpu; });
     }},
    {{"instructions-only", nullptr, "count only instructions, which costs next to no time"},
     Counting,
     [](JobOptions& options, Text) {
       if (options.run.model) throw bad_input("it does not go with --model or --gpu");
       options.run.counting = sim::Counting::Instructions;
     }},
});

constexpr const char* kVariable = "LANEWISE_OPTIONS";

Arguments settings_in(std::string_view owner, std::span<const std::string> words) {
  Arguments arguments(owner, setting_options(), words);
  if (!arguments.operands().empty()) throw bad_input("'{}' is not an option", arguments.operands()[0]);
  return arguments;
}

/// As a shell parts them, with quotes and backslashes.
std::vector<std::string> words_in(const char* line) {
  llvm::BumpPtrAllocator storage;
  llvm::StringSaver saver(storage);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(line, saver, words);
  return {words.begin(), words.end()};
}

}  // namespace

std::span<const Setting> settings() { return kSettings; }

std::vector<Option> setting_options(std::optional<Setting::Scope> scope) {
  std::vector<Option> options;
  for (const Setting& setting : kSettings) {
    if (!scope || setting.scope == scope) options.push_back(setting.option);
  }
  return options;
}

Option setting_option(std::string_view name) {
  for (const Setting& setting : kSettings) {
    if (setting.option.name == name) return setting.option;
  }
  throw std::logic_error(fmt::format("--{} is not a setting", name));
}

void add_environment(Arguments& arguments) {
  const char* const line = std::getenv(kVariable);  // NOLINT(concurrency-mt-unsafe)
  if (line != nullptr) arguments.add_defaults(located(kVariable, [&] { return settings_in("it", words_in(line)); }));
}

JobOptions job_options(const Arguments& arguments) {
  JobOptions options{.toolchain = toolchain::Toolchain::from_environment(), .run = {.threads = usable_cores()}};
  for (const Setting& setting : kSettings) {
    const char* const name = setting.option.name;
    if (!arguments.takes(name) || !arguments.has(name)) continue;
    if (!arguments.is_default(name)) options.given.emplace(name);
    const std::string place =
        arguments.is_default(name) ? fmt::format("{}: --{}", kVariable, name) : fmt::format("--{}", name);
    for (const std::string& text : arguments.list(name)) located(place, [&] { setting.apply(options, text); });
  }
  return options;
}

JobOptions options_from_words(std::span<const std::string> words) {
  Arguments arguments = settings_in("the library", words);
  add_environment(arguments);
  return job_options(arguments);
}

}  // namespace lanewise::config
