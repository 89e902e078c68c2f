#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/file.hpp"

namespace lanewise {

Finished run_program(std::vector<std::string> command, std::optional<u64> cpu_seconds) {
  constexpr u64 kLongestLog = u64{2} << 30;
  const TemporaryFolder folder;
  const Path log = folder / "log";
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  // In a group of its own, all that it starts can be killed with it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, cpu_seconds ? POSIX_SPAWN_SETPGROUP : 0);
  const int failure = posix_spawnp(&child, words[0], &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw bad_input("cannot run {}: {}; install it, or name another with --clang, --llc, --opt or --llvm-mc",
                    command[0], std::generic_category().message(failure));
  }
  if (cpu_seconds) {
    const rlimit time{*cpu_seconds, *cpu_seconds};
    const rlimit no_core{};
    prlimit(child, RLIMIT_CPU, &time, nullptr);
    prlimit(child, RLIMIT_CORE, &no_core, nullptr);
    // One that hangs without working gets longer, since the computer may only be busy.
    pollfd ended{.fd = static_cast<int>(syscall(SYS_pidfd_open, child, 0)), .events = POLLIN};
    const auto milliseconds = static_cast<int>(std::min<u64>(3000 * *cpu_seconds, std::numeric_limits<int>::max()));
    if (ended.fd >= 0 && TEMP_FAILURE_RETRY(poll(&ended, 1, milliseconds)) == 0) kill(-child, SIGKILL);
    if (ended.fd >= 0) close(ended.fd);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  const char* const how = cpu_seconds && WTERMSIG(status) == SIGKILL ? "ran too long" : "crashed";
  return {status == 0 ? "" : WIFSIGNALED(status) ? how : "failed", read_file(log, kLongestLog)};
}

}  // namespace lanewise
