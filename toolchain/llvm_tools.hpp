// The drivers of llc, opt and llvm-mc. They run as subprocesses, so that any version will do.
#pragma once

#include <stdexcept>
#include <vector>

#include "base/file.hpp"

namespace lanewise::toolchain {

/// A tool gave no code. Trouble with this computer, such as a full disk, is an Error instead.
class NoCode : public std::runtime_error {
 public:
  enum class Cause : u8 {
    Crash,
    Timeout,
    Refusal,      ///< it says in an error message what it does not support
    Incompatible  ///< it does not know the file's syntax, a flag or the GPU, or its output cannot be loaded
  };

  NoCode(Cause its_cause, const std::string& reason, std::string its_log = {})
      : std::runtime_error(reason), cause(its_cause), log(std::move(its_log)) {}

  Cause cause;
  std::string log;  ///< all that the tool printed
};

struct ToolRun {
  std::string program;
  std::string triple;
  std::string processor;  ///< may be empty
  std::vector<std::string> flags;
  /// Those of the flags that the user gave. It is an Error, and no NoCode, if the tool does not know one.
  std::vector<std::string> required_flags;
  Path input;
  std::string input_name;  ///< stands for it in messages
  std::optional<u64> cpu_seconds;
};

struct ToolOutput {
  Path file;  ///< in the folder that was given, until the same tool runs there again
  std::string log;
};

// These throw NoCode.
ToolOutput run_llc(const ToolRun& run, const TemporaryFolder& folder);
/// Gives IR as text.
ToolOutput run_opt(const ToolRun& run, const std::string& passes, const TemporaryFolder& folder);
/// Gives an object file.
ToolOutput run_llvm_mc(const ToolRun& run, const TemporaryFolder& folder);

/// 0 if the program does not say. Throws status 2 if it does not run.
unsigned major_version(const std::string& program, u64 cpu_seconds);

/// Throws status 2 if opt does not know the pipeline.
void check_passes(const std::string& opt, const std::string& passes, u64 cpu_seconds);

/// A hash of the program's executable, of any that it starts, and of the libraries and plugins that they load.
u64 hash_of_program(const std::string& program, std::span<const std::string> flags, u64 cpu_seconds);

/// A flag's name without its dashes, and its value.
std::pair<std::string_view, std::string_view> parts_of_flag(std::string_view flag);

/// Whether what a tool printed has any of the phrases.
bool says(std::string_view printed, std::initializer_list<std::string_view> phrases);

}  // namespace lanewise::toolchain
