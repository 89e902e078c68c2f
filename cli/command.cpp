#include "cli/command.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace lanewise::cli {
namespace {

std::string option_help(const Option& option) {
  constexpr size_t kHelpColumn = 28;
  constexpr size_t kLineWidth = 110;
  std::string line = fmt::format("  --{} {}", option.name, option.value != nullptr ? option.value : "");
  std::string text;
  line.resize(std::max(line.size(), kHelpColumn - 1), ' ');
  for (const std::string_view word : split(option.help, ' ')) {
    if (line.size() + word.size() >= kLineWidth) text += std::exchange(line, std::string(kHelpColumn - 1, ' ')) + '\n';
    line += fmt::format(" {}", word);
  }
  return text + line + '\n';
}

}  // namespace

Command command_named(std::string_view name) {
  const std::vector<Command> all = commands();
  const auto found = std::ranges::find(all, name, &Command::name);
  if (found == all.end())
    throw bad_input("'{}' is not a command; the commands are {}", name, join(all, &Command::name));
  return *found;
}

Reply run_command(const Command& command, std::vector<std::string> words) {
  std::vector<Option> options = command.options;
  options.push_back({"json", nullptr, "print one JSON object, whatever the status"});
  options.push_back({"help", nullptr, "print this; -h does too"});
  std::replace(words.begin(), std::ranges::find(words, "--"), std::string("-h"), std::string("--help"));
  Arguments arguments(fmt::format("`lanewise {}`", command.name), options, words);
  if (arguments.has("help")) {
    return {.output = fmt::format("usage: lanewise {} {}\n\n{}\n\noptions:\n{}", command.name, command.usage,
                                  command.purpose, join(options, option_help, ""))};
  }
  if (command.reads_environment) config::add_environment(arguments);
  return command.run(arguments);
}

}  // namespace lanewise::cli
