#pragma once

#include <csignal>

namespace riffle {

/// Blocks SIGINT, SIGTERM, SIGUSR1 and, unless nohup ignores it, SIGHUP, and returns them.
/// Call it before any other thread starts, since those inherit the blocking.
sigset_t BlockEndingSignals();

/// Has a thread wait for those signals, which delete unfinished output and end the process.
/// With `stops_early`, SIGTERM and SIGUSR1 request an early stop instead.
void HandleEndingSignals(bool stops_early);

}  // namespace riffle
