#include "launch/batch_guard.h"

#include <csignal>
#include <sstream>
#include <thread>

#include "base/error.h"
#include "base/file.h"
#include "launch/heartbeat.h"
#include "launch/slurm.h"

namespace riffle {
namespace {

using namespace std::chrono_literals;

constexpr size_t kGuards = 2;

}  // namespace

BatchGuard::BatchGuard(const std::vector<std::string>& nodes, int most_requeues,
                       std::chrono::seconds patience) {
  const char* own = std::getenv("SLURMD_NODENAME");
  const File quiet = File::OpenToWrite("/dev/null", "/dev/null");
  for (const std::string& node : nodes) {
    if (steps_.size() == kGuards || (own != nullptr && node == own)) continue;
    // A step each, since a step ends with any of its nodes.
    Command step =
        slurm::Step({node}, 1, {"--job-name=riffle-guard", "--mpi=none", OwnExecutable()});
    step.variables[kVariable] =
        fmt::format("{} {} {}", listener_.address(), most_requeues, patience.count());
    steps_.push_back(std::make_unique<Process>(step, quiet.descriptor(), quiet.descriptor()));
  }
}

BatchGuard::~BatchGuard() {
  while (const std::optional<Socket> guard = listener_.Accept()) guard->Send("dismissed");
  for (const auto& step : steps_) {
    if (!step->Wait(200ms)) step->AskToEnd();
  }
}

void BatchGuard::Stand(const std::string& invitation) {
  std::signal(SIGUSR1, SIG_IGN);  // scancel --signal reaches every step.
  std::string address;
  int most_requeues = 0;
  int patience = 0;
  std::istringstream(invitation) >> address >> address >> most_requeues >> patience;
  const std::optional<Socket> socket = ConnectBack(invitation, std::chrono::seconds(patience));
  if (!socket) return;
  while (const std::optional<std::string> word = socket->Receive(1h)) {
    if (!word->empty()) return;
  }
  std::this_thread::sleep_for(3s);  // If only the script has ended, Slurm now ends this too.
  if (!slurm::Requeue(most_requeues)) slurm::Cancel();
}

}  // namespace riffle
