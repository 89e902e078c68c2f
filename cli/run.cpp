// `lanewise run`, with its progress bar.
#include <unistd.h>

#include <chrono>

#include "base/text.hpp"
#include "cli/profiling.hpp"
#include "report/json.hpp"
#include "report/profile.hpp"
#include "report/text.hpp"

namespace lanewise::cli {
namespace {

class ProgressBar {
 public:
  void show(double share) {
    const Clock::time_point now = Clock::now();
    if (now < next_) return;
    next_ = now + std::chrono::milliseconds(100);
    shown_ = true;
    constexpr double kWidth = 40;
    tell(fmt::format("\r[{:<40}] {:3.0f}% {:.0f} s", std::string(static_cast<size_t>(share * kWidth), '#'), share * 100,
                     std::chrono::duration<double>(now - start_).count()));
  }

  void erase() const {
    if (shown_) tell("\r\033[K");
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_ = start_ + std::chrono::seconds(1);
  bool shown_ = false;
};

}  // namespace

Reply run_launch_file(const Arguments& arguments) {
  const Path launch_file = arguments.only_operand("launch file");
  config::JobOptions options = config::job_options(arguments);
  options.code = arguments.text("code");
  FileRoster files;
  if (arguments.has("json")) files.reserve_standard_output("--json");
  Profiling profiling(arguments, options.run, files);
  ProgressBar bar;
  if (isatty(STDERR_FILENO) != 0) options.run.progress = [&](double share) { bar.show(share); };

  runtime::JobResult result = runtime::run_job(launch_file, options, std::move(files));
  bar.erase();
  profiling.finish(result);
  if (arguments.has("json")) return {.status = result.status, .output = report::job_json(result)};
  const bool shows_profile = arguments.has("profile") || arguments.has("model") || arguments.has("gpu");
  return {.status = result.status,
          .output = result.outcome.printed + report::summary(result) +
                    (shows_profile ? report::profile_text(result.outcome.counters) : ""),
          .message = report::message(result)};
}

}  // namespace lanewise::cli
