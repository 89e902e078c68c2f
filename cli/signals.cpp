#include "cli/signals.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

namespace lanewise::cli {

void watch_signals(Interrupt& job, std::function<void()> give_up) {
  sigset_t watched;
  sigemptyset(&watched);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // One that the caller ignores, as nohup does, stays ignored.
    struct sigaction inherited{};
    if (sigaction(signal, nullptr, &inherited) == 0 && inherited.sa_handler != SIG_IGN) sigaddset(&watched, signal);
  }
  pthread_sigmask(SIG_BLOCK, &watched, nullptr);
  std::thread([&job, watched, give_up = std::move(give_up)] {
    int signal = 0;
    sigwait(&watched, &signal);
    job.request();
    // timeout(1) signals both the program and its group, which must count as one request.
    constexpr timespec kEcho{.tv_nsec = 100'000'000};
    constexpr timespec kGrace{.tv_sec = 1};
    while (sigtimedwait(&watched, nullptr, &kEcho) > 0) {
    }
    sigtimedwait(&watched, nullptr, &kGrace);
    give_up();
  }).detach();
}

void guard_streams() {
  // A handler, unlike SIG_IGN, is not inherited by the compilers.
  struct sigaction nothing{};
  nothing.sa_handler = [](int) {};
  for (const int signal : {SIGPIPE, SIGXFSZ}) sigaction(signal, &nothing, nullptr);
  // The number of a closed stream would go to the next file that is opened.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

}  // namespace lanewise::cli
