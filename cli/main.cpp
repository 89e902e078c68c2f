#include <algorithm>
#include <cstdio>

#include "base/text.hpp"
#include "cli/command.hpp"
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

Reply reply_to(const std::vector<std::string>& words) {
  try {
    return dispatch(words);
  } catch (...) {
    const Error error = current_error();
    if (std::ranges::find(words, "--json") != words.end())
      return {.status = error.status(), .output = report::error_json(error.status(), error.what())};
    return {.status = error.status(), .message = error.what()};
  }
}

}  // namespace
}  // namespace lanewise::cli

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const lanewise::cli::Reply reply = lanewise::cli::reply_to({arguments + std::min(count, 1), arguments + count});
  if (std::fwrite(reply.output.data(), 1, reply.output.size(), stdout) != reply.output.size() ||
      std::fflush(stdout) != 0) {
    std::perror("cannot write the output");
    return static_cast<int>(lanewise::Status::BadInput);
  }
  if (!reply.message.empty()) fmt::print(stderr, "{}\n", reply.message);
  return static_cast<int>(reply.status);
}
