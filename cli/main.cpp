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
  std::vector<std::string_view> names;
  for (const Command& command : commands()) {
    if (command.name == words[0]) return run_command(command, {words.begin() + 1, words.end()});
    names.push_back(command.name);
  }
  throw bad_input("'{}' is not a command; the commands are {}", words[0], join(names));
}

Reply reply_to(const std::vector<std::string>& words) {
  const auto failure = [&](Status status, const std::string& message) {
    if (std::ranges::find(words, "--json") != words.end())
      return Reply{.status = status, .output = report::error_json(status, message)};
    return Reply{.status = status, .message = message};
  };
  try {
    return dispatch(words);
  } catch (const Error& error) {
    return failure(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return failure(Status::BadInput, "this computer has not got enough memory for the job");
  } catch (const std::system_error& error) {
    return failure(Status::BadInput, error.what());
  } catch (const std::exception& error) {
    return failure(Status::Unsupported, fmt::format("internal error, which is a bug in lanewise: {}", error.what()));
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
