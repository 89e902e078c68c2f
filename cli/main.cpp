#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/signals.hpp"
#include "report/json.hpp"

namespace lanewise::cli {
namespace {

std::string overview() {
  std::string text = "lanewise runs GPU machine code on a CPU, bit for bit.\n\nusage: lanewise COMMAND [options]\n\n";
  for (const Command& command : commands()) text += fmt::format("  {:<9} {}\n", command.name, command.purpose);
  return text + "\n`lanewise COMMAND --help` lists a command's options.\n";
}

Reply dispatch(const std::vector<std::string>& words) {
  if (words.empty()) throw bad_input("{}", trimmed(overview()));
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") return {.output = overview()};
  if (words[0] == "--version") return {.output = "lanewise " LANEWISE_VERSION "\n"};
  return run_command(command_named(words[0]), {words.begin() + 1, words.end()});
}

Reply error_reply(const Error& error, const std::vector<std::string>& words) {
  if (std::ranges::find(words, "--json") != words.end())
    return {.status = error.status(), .output = report::error_json(error.status(), error.what())};
  return {.status = error.status(), .message = error.what()};
}

/// Exits with no destructors run, since other threads may be at work. Only the first reply is printed.
[[noreturn]] void end_with(const Reply& reply) {
  static std::atomic_flag has_replied;
  if (has_replied.test_and_set()) std::_Exit(static_cast<int>(Status::Fault));
  Status status = reply.status;
  if (std::fwrite(reply.output.data(), 1, reply.output.size(), stdout) != reply.output.size() ||
      std::fflush(stdout) != 0) {
    // A reader such as `head` has left on purpose.
    if (errno != EPIPE) std::perror("cannot write the output");
    if (status == Status::Ok) status = Status::BadInput;
  }
  if (!reply.message.empty()) tell(reply.message + '\n');
  std::_Exit(static_cast<int>(status));
}

[[noreturn]] void run(const std::vector<std::string>& words) {
  guard_streams();
  Interrupt job;
  try {
    watch_signals(job, [&words] {
      clean_up_for_exit();
      alarm(1);  // the reader of the reply may be what the job is stuck on
      end_with(error_reply(fault("interrupted"), words));
    });
    end_with(dispatch(words));
  } catch (...) {
    end_with(error_reply(current_error(), words));
  }
}

}  // namespace
}  // namespace lanewise::cli

int main(int count, char** arguments) { lanewise::cli::run({arguments + std::min(count, 1), arguments + count}); }
