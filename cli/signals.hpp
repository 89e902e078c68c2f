// How the program ends on Ctrl-C, SIGTERM or a closed terminal.
#pragma once

#include <functional>

#include "base/interrupt.hpp"

namespace lanewise::cli {

/// A signal interrupts the job, which then stops in good order. If it has not done so after a moment, as when it waits
/// for a pipe, or if a second signal comes, `give_up` is called on another thread. It must end the process.
void watch_signals(Interrupt& job, std::function<void()> give_up);

/// Makes a failed write an error that is reported, where by default it would kill the program or go to the wrong file.
void guard_streams();

}  // namespace lanewise::cli
