#include "config/settings.hpp"

#include <sched.h>

#include <algorithm>

#include "base/text.hpp"
#include "config/element.hpp"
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
    {"target", "GPU", "such as gfx1100, gfx900 or sm_80: what to compile for, or to take from a bundle", Load,
     [](JobOptions& options, Text text) { options.target = text; }},
    {"flag", "FLAG", "pass this to the compiler, as in --flag=-O0; may be repeated", Load,
     [](JobOptions& options, Text text) { options.toolchain.flags.push_back(text); }, true},
    {"clang", "PROGRAM", "the compiler for .cl, .hip and .cu files", Load,
     [](JobOptions& options, Text text) { options.toolchain.clang = text; }},
    {"llc", "PROGRAM", "the compiler for .ll and .bc files", Load,
     [](JobOptions& options, Text text) { options.toolchain.llc = text; }},
    {"llvm-mc", "PROGRAM", "the assembler for .s files and instructions", Load,
     [](JobOptions& options, Text text) { options.toolchain.llvm_mc = text; }},
    {"device-libs", "FOLDER", "ROCm's bitcode libraries or CUDA's libdevice, for math functions", Load,
     [](JobOptions& options, Text text) { options.toolchain.device_libs = text; }},
    {"threads", "N", "host threads; the default is all cores, and a race-free kernel gives the same results on any",
     Launch, [](JobOptions& options, Text text) { options.run.threads = number_between(text, 1, 1024); }},
    {"max-instructions", "N", "stop with status 3 after this many wave instructions", Launch,
     [](JobOptions& options, Text text) { options.run.max_instructions = number_between(text, 0, ~u64{0} >> 1); }},
    {"check", "LIST", "all, none, or some of waitcnt,hazards,races,uninit; the default is the first two", Launch,
     [](JobOptions& options, Text text) { options.run.checks = checks_named(text); }},
    {"schedule-seed", "SEED", "shuffle the order of workgroups and waves", Launch,
     [](JobOptions& options, Text text) { options.run.schedule_seed = number_between(text, 0, ~0U); }},
    {"junk-seed", "SEED", "pick what unwritten registers, LDS and scratch hold", Launch,
     [](JobOptions& options, Text text) { options.run.junk_seed = number_between(text, 0, ~u64{0}); }},
    {"perturb", "SEED", "1 to 255: move approximate and disputed results within what is documented", Launch,
     [](JobOptions& options, Text text) { options.run.perturbation = number_between(text, 0, 255); }},
    {"fuse", nullptr, "fuse each PTX mul and add that ptxas may fuse", Launch,
     [](JobOptions& options, Text) { options.run.fuses = true; }},
    {"engine", "ENGINE", "auto, interpret or jit", Launch,
     [](JobOptions& options, Text text) { options.run.engine = engine_named(text); }},
    {"simd", "SET", "portable, avx2 or avx512; the default is the fastest here", Launch,
     [](JobOptions& options, Text text) { options.run.simd = simd_named(text); }},
    {"profile", nullptr, "print a summary of the exact counts", Counting,
     [](JobOptions& options, Text) { options.run.counting = sim::Counting::Exact; }},
    {"model", nullptr, "also estimate occupancy, cache hits and cycles", Counting,
     [](JobOptions& options, Text) { use_model(options, gpu_for); }},
    {"gpu", "FILE", "the same, for the GPU that this YAML file describes", Counting,
     [](JobOptions& options, Text path) {
       use_model(options, [gpu = read_gpu_file(path)](std::string_view) { return gpu; });
     }},
    {"instructions-only", nullptr, "count only instructions, which costs next to no time", Counting,
     [](JobOptions& options, Text) {
       if (options.run.model) throw bad_input("it does not go with --model or --gpu");
       options.run.counting = sim::Counting::Instructions;
     }},
});

}  // namespace

std::span<const Setting> settings() { return kSettings; }

const Setting& setting_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Setting& setting : kSettings) {
    if (names.emplace_back(setting.name) == name) return setting;
  }
  const std::string near_miss = suggestion(name, names);
  throw bad_input("the library has no option --{}{}", name, near_miss.empty() ? "; it has " + join(names) : near_miss);
}

JobOptions options_from(const std::function<std::vector<std::string>(const Setting&)>& given) {
  JobOptions options{.toolchain = Toolchain::from_environment(), .run = {.threads = usable_cores()}};
  for (const Setting& setting : kSettings) {
    const std::vector<std::string> values = given(setting);
    if (values.empty()) continue;
    if (setting.scope == Load) options.toolchain.given.emplace(setting.name);
    located(fmt::format("--{}", setting.name), [&] {
      for (const std::string& text : values) {
        // Such as an unset shell variable, which must not pass for the default.
        if (setting.value != nullptr && text.empty()) throw bad_input("its value is empty");
        setting.apply(options, text);
      }
    });
  }
  return options;
}

JobOptions options_from_words(std::span<const std::string> words) {
  std::map<const Setting*, std::vector<std::string>> given;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!word->starts_with("--")) throw bad_input("'{}' is not an option", *word);
    const size_t equals = word->find('=');
    const Setting& setting = setting_named(word->substr(0, equals).substr(2));
    std::vector<std::string>& values = given[&setting];
    if (!values.empty() && !setting.repeats) throw bad_input("--{} is given twice", setting.name);
    if (equals != std::string::npos) {
      if (setting.value == nullptr) throw bad_input("--{} takes no value", setting.name);
      values.push_back(word->substr(equals + 1));
    } else if (setting.value == nullptr) {
      values.emplace_back();
    } else {
      if (++word == words.end() || word->starts_with("--")) throw bad_input("--{} needs a value", setting.name);
      values.push_back(*word);
    }
  }
  return options_from([&](const Setting& setting) { return given[&setting]; });
}

u64 number_between(std::string_view text, u64 lowest, u64 highest) {
  const u64 value = element_type("u64").parse(text);
  if (value < lowest || value > highest) throw bad_input("it takes a number from {} to {}", lowest, highest);
  return value;
}

}  // namespace lanewise::config
