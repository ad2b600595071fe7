#include "launch/signals.h"

#include <thread>

#include "base/litter.h"
#include "comm/early_stop.h"

namespace riffle {

sigset_t BlockEndingSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGUSR1, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(number, nullptr, &inherited);
    if (number != SIGHUP || inherited.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void HandleEndingSignals(bool stops_early) {
  std::thread([stops_early, signals = BlockEndingSignals()] {
    int number = 0;
    while (sigwait(&signals, &number) == 0 && stops_early &&
           (number == SIGTERM || number == SIGUSR1)) {
      early_stop::Request();
    }
    Litter::RemoveAll();
    std::signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    std::raise(number);
  }).detach();
}

}  // namespace riffle
