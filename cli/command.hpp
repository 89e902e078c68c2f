// The commands of the program.
#pragma once

#include "base/error.hpp"
#include "config/settings.hpp"

namespace lanewise::cli {

using config::Arguments;
using config::Option;

struct Reply {
  Status status = Status::Ok;
  std::string output;
  std::string message;  ///< for standard error
};

struct Command {
  std::string_view name;
  std::string_view usage;
  std::string_view purpose;
  std::vector<Option> options;
  Reply (*run)(const Arguments&);
  /// The commands that give verdicts do not, since a replay command must say all that a verdict rests on.
  bool reads_environment = false;
};

std::vector<Command> commands();

Command command_named(std::string_view name);

/// Parses the words after the command's name, and runs it.
Reply run_command(const Command& command, std::vector<std::string> words);

/// Writes to standard error. If that is closed or full, there is nobody left to tell.
inline void tell(std::string_view text) { (void)std::fwrite(text.data(), 1, text.size(), stderr); }

Reply run_fuzz(const Arguments& arguments);
Reply run_reduce(const Arguments& arguments);
Reply run_merge(const Arguments& arguments);
Reply run_launch_file(const Arguments& arguments);
Reply run_diff(const Arguments& arguments);
Reply run_compare(const Arguments& arguments);

}  // namespace lanewise::cli
