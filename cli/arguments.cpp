#include <algorithm>
#include <sstream>

#include "base/text.hpp"
#include "cli/command.hpp"

namespace lanewise::cli {
namespace {

namespace options = boost::program_options;

constexpr const char* kOperands = "operand";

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
  if (!has(option)) return {};
  const auto* const repeated = boost::any_cast<std::vector<std::string>>(&values_[option].value());
  return repeated != nullptr ? *repeated : std::vector{text(option)};
}

std::optional<u64> Arguments::number(const char* option, u64 lowest, u64 highest) const {
  if (!has(option)) return std::nullopt;
  return located(fmt::format("--{}", option), [&] { return config::number_between(text(option), lowest, highest); });
}

std::string Arguments::only_operand(std::string_view what) const {
  const std::vector<std::string> operands = list(kOperands);
  if (operands.size() != 1) throw bad_input("give one {}, not {}; --help says more", what, operands.size());
  return operands[0];
}

config::JobOptions Arguments::settings() const {
  return config::options_from([&](const config::Setting& setting) { return list(setting.name); });
}

amdgpu::Isa Arguments::isa() const {
  if (ptx::is_target_name(text("target")))
    throw unsupported("this works on AMD instructions; put PTX in a kernel and use `lanewise run`");
  const Gpu& target = amdgpu::find_target(has("target") ? text("target") : config::kDefaultTarget);
  return {.target = &target, .wave_size = has("wave64") ? 64 : target.limits.default_wave_size};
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
  Arguments arguments(std::move(values));
  for (const Option& option : command.options) {
    // Such as an unset shell variable, which must not pass for the default. A function may have no inputs, though.
    if (option.value != nullptr && std::string_view(option.name) != "input" &&
        std::ranges::count(arguments.list(option.name), "") != 0)
      throw bad_input("--{}: its value is empty", option.name);
  }
  return arguments;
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
