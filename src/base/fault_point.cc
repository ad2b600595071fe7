#include "base/fault_point.h"

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <sstream>
#include <thread>

#include <unistd.h>

#include "base/file.h"
#include "base/launch_place.h"
#include "base/machine.h"

namespace riffle {
namespace {

struct Fault {
  Fault() {
    const char* setting = std::getenv("RIFFLE_TEST_FAULT");
    int64_t rank = 0;
    std::istringstream(setting == nullptr ? "" : setting) >> point >> count >> signal >> rank >>
        file;
    if (rank != LaunchedRank().value_or(0)) point.clear();
  }

  std::string point;
  int64_t count = 0;
  int signal = 0;
  std::string file;
  std::mutex mutex;
  int64_t passes = 0;
};

}  // namespace

void FaultPoint(std::string_view name) {
  static Fault fault;
  if (fault.point != name && fault.point != "*") return;
  const std::lock_guard others_wait(fault.mutex);
  if (++fault.passes != fault.count || fs::exists(fault.file)) return;
  std::ofstream(fault.file) << name << ' ' << machine::HostName() << ' ' << getpid() << '\n';
  kill(getpid(), fault.signal);
  // Another thread takes the signal. In steps, so that some are left once a stopped rank goes on.
  for (int step = 0; step < 5; ++step) std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

}  // namespace riffle
