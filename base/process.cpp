#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/interrupt.hpp"

namespace lanewise {
namespace {

using Clock = std::chrono::steady_clock;

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const Path& temporary_folder) {
  std::vector<std::string> variables{"TMPDIR=" + temporary_folder.string()};
  for (char* const* variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("TMPDIR=")) variables.emplace_back(*variable);
  }
  return variables;
}

/// In a process group of its own, so that all it starts can be killed with it.
pid_t spawn(std::vector<std::string>& command, std::vector<std::string> environment, int log) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, command[0].c_str(), &actions, &attributes, pointers_to(command).data(),
                                   pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw bad_input("cannot run {}: {}; install it, or name another with --clang, --llc, --opt or --llvm-mc",
                    command[0], std::generic_category().message(failure));
  }
  return child;
}

/// A child that hangs without working gets longer than its CPU time, and longer still on a busy computer.
bool is_overdue(Clock::time_point start, u64 cpu_seconds) {
  const double allowances = std::chrono::duration<double>(Clock::now() - start).count() / (3.0 * cpu_seconds);
  double load = 0;
  return allowances > 1 && (getloadavg(&load, 1) != 1 || allowances > load / std::thread::hardware_concurrency());
}

/// The child is killed if it runs too long, or if the job is interrupted.
Finished wait_for(pid_t child, std::optional<u64> cpu_seconds) {
  Cleanup killer([child] { kill(-child, SIGKILL); });
  const Clock::time_point start = Clock::now();
  pollfd ended{.fd = static_cast<int>(syscall(SYS_pidfd_open, child, 0)), .events = POLLIN};
  int status = 0;
  rusage usage{};
  bool was_killed = false;
  do {
    was_killed = was_killed || is_interrupted() || (cpu_seconds && is_overdue(start, *cpu_seconds));
    if (was_killed) kill(-child, SIGKILL);
    poll(&ended, 1, kInterruptInterval.count());
  } while (wait4(child, &status, WNOHANG, &usage) == 0);
  killer.cancel();
  close(ended.fd);
  if (!WIFSIGNALED(status)) return {.failure = status == 0 ? "" : "failed"};
  // Each of the two times is rounded down.
  const bool is_spent =
      cpu_seconds && static_cast<u64>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) + 2 >= *cpu_seconds;
  return {.failure = WTERMSIG(status) == SIGKILL && (was_killed || is_spent) ? "ran too long" : "crashed",
          .signal = WTERMSIG(status)};
}

}  // namespace

Finished run_program(std::vector<std::string> command, std::optional<u64> cpu_seconds) {
  constexpr u64 kLongestLog = u64{2} << 30;
  throw_if_interrupted();
  // A compiler that is killed cannot remove its own temporary files, so it makes them in a folder of ours.
  const TemporaryFolder folder;
  const FileHandle log(fdopen(memfd_create("log", MFD_CLOEXEC), "rb"));
  if (!log) throw bad_input("cannot run {}: {}", command[0], last_system_error());
  const pid_t child = spawn(command, environment_with(folder.path()), fileno(log.get()));
  if (cpu_seconds) {
    const rlimit time{*cpu_seconds, *cpu_seconds};
    const rlimit no_core{};
    prlimit(child, RLIMIT_CPU, &time, nullptr);
    prlimit(child, RLIMIT_CORE, &no_core, nullptr);
  }
  Finished finished = wait_for(child, cpu_seconds);
  throw_if_interrupted();
  lseek(fileno(log.get()), 0, SEEK_SET);
  finished.printed = read_rest(*log, command[0], kLongestLog);
  return finished;
}

}  // namespace lanewise
