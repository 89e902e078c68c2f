#include <sched.h>

#include <algorithm>
#include <sstream>

#include "base/text.hpp"
#include "cli/profiling.hpp"
#include "config/element.hpp"

namespace lanewise::cli {
namespace {

namespace options = boost::program_options;

constexpr const char* kOperands = "operand";

unsigned usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<unsigned>(CPU_COUNT(&allowed)) : 1;
}

sim::Engine engine_named(const std::string& name) {
  constexpr std::array<std::string_view, 3> kNames{"auto", "interpret", "jit"};
  const auto* const found = std::ranges::find(kNames, lower_case(name));
  if (found == kNames.end()) throw bad_input("--engine: '{}' is not one of {}", name, join(kNames));
  return static_cast<sim::Engine>(found - kNames.begin());
}

sim::HostSimd simd_named(const std::string& name) {
  const std::vector<sim::HostSimd> available = sim::available_simd();
  const auto found = std::ranges::find(available, lower_case(name), sim::name_of);
  if (found == available.end())
    throw bad_input("--simd: this computer can run {}, not '{}'", join(available, sim::name_of), name);
  return *found;
}

sim::Checks checks_named(const std::string& list) {
  sim::Checks checks = sim::Checks::none();
  const std::array flags{&checks.waitcnt, &checks.hazards, &checks.races, &checks.uninit};
  const std::string lower = lower_case(list);
  for (const std::string_view word : split(lower, ',')) {
    const std::string_view name = trimmed(word);
    if (name != "all" && name != "none" && std::ranges::find(sim::kCheckNames, name) == sim::kCheckNames.end())
      throw bad_input("--check: '{}' is not one of none, all, {}", name, join(sim::kCheckNames));
    for (size_t index = 0; index < flags.size(); ++index)
      *flags[index] = *flags[index] || name == "all" || name == sim::kCheckNames[index];
  }
  return checks;
}

options::options_description describe(const Command& command) {
  options::options_description description("options", 110, 60);
  for (const Option& option : command.options) {
    if (option.value == nullptr) {
      description.add_options()(option.name, option.help);
    } else if (option.repeats) {
      description.add_options()(option.name, options::value<std::vector<std::string>>()->value_name(option.value),
                                option.help);
    } else {
      description.add_options()(option.name, options::value<std::string>()->value_name(option.value), option.help);
    }
  }
  description.add_options()("json", "print one JSON object, whatever the status")("help,h", "print this");
  return description;
}

}  // namespace

std::vector<std::string> Arguments::list(const char* option) const {
  return has(option) ? values_[option].as<std::vector<std::string>>() : std::vector<std::string>{};
}

std::optional<u64> Arguments::number(const char* option, u64 lowest, u64 highest) const {
  if (!has(option)) return std::nullopt;
  const u64 value =
      located(fmt::format("--{}", option), [&] { return config::element_type("u64").parse(text(option)); });
  if (value < lowest || value > highest) throw bad_input("--{} takes a number from {} to {}", option, lowest, highest);
  return value;
}

std::string Arguments::only_operand(std::string_view what) const {
  const std::vector<std::string> operands = list(kOperands);
  if (operands.size() != 1) throw bad_input("give one {}, not {}; --help says more", what, operands.size());
  return operands[0];
}

config::Toolchain Arguments::toolchain() const {
  config::Toolchain toolchain = config::Toolchain::from_environment();
  if (has("clang")) toolchain.clang = text("clang");
  if (has("llc")) toolchain.llc = text("llc");
  if (has("llvm-mc")) toolchain.llvm_mc = text("llvm-mc");
  if (has("device-libs")) toolchain.device_libs = text("device-libs");
  toolchain.flags = list("flag");
  return toolchain;
}

amdgpu::Isa Arguments::isa() const {
  if (ptx::is_target_name(text("target")))
    throw unsupported("this works on AMD instructions; put PTX in a kernel and use `lanewise run`");
  const amdgpu::Target& target = amdgpu::find_target(has("target") ? text("target") : config::kDefaultTarget);
  return {.target = &target, .wave_size = has("wave64") ? 64 : target.default_wave_size()};
}

sim::RunOptions Arguments::run_options() const {
  sim::RunOptions run{.threads = static_cast<unsigned>(number("threads", 1, 1024).value_or(usable_cores())),
                      .max_instructions = number("max-instructions", 0, ~u64{0} >> 1),
                      .perturbation = static_cast<u8>(number("perturb", 0, 255).value_or(0)),
                      .junk_seed = number("junk-seed", 0, ~u64{0}).value_or(0),
                      .schedule_seed = number("schedule-seed", 0, ~0U).value_or(0),
                      .fuses = has("fuse")};
  if (has("check")) run.checks = checks_named(text("check"));
  if (has("engine")) run.engine = engine_named(text("engine"));
  if (has("simd")) run.simd = simd_named(text("simd"));
  return run;
}

Command command_named(std::string_view name) {
  const std::vector<Command> all = commands();
  const auto found = std::ranges::find(all, name, &Command::name);
  if (found == all.end())
    throw bad_input("'{}' is not a command; the commands are {}", name, join(all, &Command::name));
  return *found;
}

static Arguments parse(const Command& command, const std::vector<std::string>& words) {
  options::options_description all = describe(command);
  all.add_options()(kOperands, options::value<std::vector<std::string>>());
  options::positional_options_description operands;
  operands.add(kOperands, -1);
  options::variables_map values;
  try {
    constexpr int kStyle = options::command_line_style::unix_style & ~options::command_line_style::allow_guessing;
    options::store(options::command_line_parser(words).options(all).positional(operands).style(kStyle).run(), values);
  } catch (const options::error& error) {
    throw bad_input("{}; `lanewise {} --help` lists the options", error.what(), command.name);
  }
  return Arguments(std::move(values));
}

config::JobOptions library_options(const std::vector<std::string>& words) {
  const Arguments arguments = words.empty() ? Arguments({}) : parse(command_named("run"), words);
  for (const char* option : {kOperands, "code", "counters", "annotate", "html", "timeline", "trace", "stop-at",
                             "workgroup", "wave", "lane", "range"}) {
    if (arguments.has(option))
      throw bad_input("the library takes no {}",
                      option == kOperands ? "word that is not an option" : fmt::format("--{}", option));
  }
  config::JobOptions result{{}, arguments.text("target"), arguments.toolchain(), arguments.run_options()};
  const Profiling sets_the_counting(arguments, result.run);
  return result;
}

Reply run_command(const Command& command, const std::vector<std::string>& words) {
  const Arguments arguments = parse(command, words);
  if (!arguments.has("help")) return command.run(arguments);
  std::ostringstream help;
  help << "usage: lanewise " << command.name << ' ' << command.usage << "\n\n"
       << command.purpose << "\n\n"
       << describe(command);
  return {.output = help.str()};
}

}  // namespace lanewise::cli
