// The commands, and the options that several of them take.
#pragma once

#include <boost/program_options.hpp>

#include "base/error.hpp"
#include "runtime/job.hpp"
#include "sim/schedule/dispatch.hpp"

namespace lanewise::cli {

/// A command's options as the user gave them.
class Arguments {
 public:
  explicit Arguments(boost::program_options::variables_map values) : values_(std::move(values)) {}

  [[nodiscard]] bool has(const char* option) const { return values_.contains(option); }
  [[nodiscard]] std::string text(const char* option) const {
    return has(option) ? values_[option].as<std::string>() : "";
  }
  [[nodiscard]] std::vector<std::string> list(const char* option) const;
  [[nodiscard]] std::optional<u64> number(const char* option, u64 lowest, u64 highest) const;
  /// The one argument that is no option. `what` names it in the error.
  [[nodiscard]] std::string only_operand(std::string_view what) const;

  [[nodiscard]] config::JobOptions settings() const;
  [[nodiscard]] config::Toolchain toolchain() const { return settings().toolchain; }
  /// From --target, which may be left out, and --wave64.
  [[nodiscard]] amdgpu::Isa isa() const;
  [[nodiscard]] sim::RunOptions run_options() const { return settings().run; }

 private:
  boost::program_options::variables_map values_;
};

struct Reply {
  Status status = Status::Ok;
  std::string output;
  std::string message;  ///< for standard error
};

struct Option {
  const char* name;
  const char* value;  ///< null for a switch
  const char* help;
  bool repeats = false;
};

struct Command {
  std::string_view name;
  std::string_view usage;
  std::string_view purpose;
  std::vector<Option> options;
  Reply (*run)(const Arguments&);
};

std::vector<Command> commands();

Command command_named(std::string_view name);

/// Parses the words after the command's name, and runs it.
Reply run_command(const Command& command, const std::vector<std::string>& words);

/// Writes to standard error. If that is closed or full, there is nobody left to tell.
inline void tell(std::string_view text) { (void)std::fwrite(text.data(), 1, text.size(), stderr); }

Reply run_fuzz(const Arguments& arguments);
Reply run_reduce(const Arguments& arguments);
Reply run_merge(const Arguments& arguments);
Reply run_launch_file(const Arguments& arguments);
Reply run_diff(const Arguments& arguments);
Reply run_compare(const Arguments& arguments);

}  // namespace lanewise::cli
