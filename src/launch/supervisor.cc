#include "launch/supervisor.h"

#include <csignal>
#include <ranges>

#include <fmt/ranges.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/archive.h"
#include "base/byte_size.h"
#include "base/error.h"
#include "base/record_file.h"
#include "base/status_line.h"
#include "comm/launcher.h"
#include "comm/terminal.h"
#include "launch/batch_guard.h"
#include "launch/heartbeat.h"
#include "launch/launch_history.h"
#include "launch/output_relay.h"
#include "launch/signals.h"
#include "launch/slurm.h"
#include "store/checkpoint_folder.h"

namespace riffle {
namespace {

using namespace std::chrono_literals;

/// A launcher passes on what the ranks printed, and then ends.
constexpr auto kFarewellPatience = 5s;

constexpr int kMostShownWords = 32;

/// A restart has to read the same bytes again.
void CopyStandardInput(const fs::path& path) {
  fs::remove(path);
  File copy = File::OpenToWrite(path, "a copy of standard input in " + path.parent_path().native());
  const Buffer buffer = Buffer::Allocate(kMiB);
  while (const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size())) {
    if (count < 0) FailWithErrno("read", "standard input");
    copy.Append(buffer.view().substr(0, count));
  }
  copy.Close();
}

report::Outcome OutcomeOf(int status) {
  if (status == EX_TEMPFAIL) return report::Outcome::kStopped;
  return status == 0 ? report::Outcome::kSucceeded : report::Outcome::kFailed;
}

class Supervisor {
 public:
  Supervisor(const SupervisedJob& job, const SupervisorOptions& options)
      : job_(job),
        options_(options),
        cluster_(options.launcher, options.hosts, options.ranks),
        checkpoint_(job.checkpoint, job.command, /*locks=*/true),
        record_(job.words, job.profile.value_or(""), job.profile ? options.report : "",
                checkpoint_.path()) {}

  int Run();

 private:
  /// How one launch ended: with the job's own status, or else with a failure.
  struct Outcome {
    std::optional<int> status;
    HeartbeatMonitor::Failure failure;
    std::set<std::string> live_hosts;
  };

  int LaunchUntilEnd();
  Outcome Launch(bool is_relaunch, const std::string& output);
  void TakeSignals();
  bool IsTimeToStop();

  const SupervisedJob& job_;
  const SupervisorOptions& options_;
  Cluster cluster_;
  CheckpointFolder checkpoint_;
  LaunchHistory record_;
  std::optional<std::string> standard_input_;
  std::optional<BatchGuard> guard_;
  std::optional<std::chrono::steady_clock::time_point> time_to_stop_;
  sigset_t signals_{};
  bool is_stopping_ = false;
  bool is_terminated_ = false;
  int interrupt_ = 0;
};

int Supervisor::Run() {
  if (job_.replaces_other_commands) {
    for (const fs::path& other : checkpoint_.Abandoned()) {
      Warn("dropping the checkpoint of another command for this output: it is from another plan");
      fs::remove_all(other);
    }
  }
  if (job_.reads_standard_input) {
    CopyStandardInput(standard_input_.emplace(checkpoint_.path() / "standard-input"));
  }
  signals_ = BlockEndingSignals();
  if (cluster_.is_in_allocation()) time_to_stop_ = slurm::TimeToStop();

  const int status = LaunchUntilEnd();
  std::error_code ignored;
  if (standard_input_) fs::remove(*standard_input_, ignored);
  if (status == 0 || !checkpoint_.holds_work()) {
    checkpoint_.Remove();
    if (job_.has_default_checkpoint) rmdir(job_.checkpoint.c_str());
  } else if (status != EX_TEMPFAIL) {
    Warn(fmt::format("the checkpoint stays in {}, for the same command", job_.checkpoint));
  }
  guard_.reset();
  if (status == EX_TEMPFAIL && options_.requeues > 0 && !is_terminated_ &&
      !slurm::Requeue(options_.requeues)) {
    Warn("the job could not be requeued, or has been too often; submit it again to resume");
  }
  return status;
}

int Supervisor::LaunchUntilEnd() {
  constexpr int kSignalled = 128;
  std::string first_failure;
  for (int retry = 0;; ++retry) {
    if (options_.requeues > 0 && !guard_) {
      guard_.emplace(cluster_.hosts(), options_.requeues, options_.patience);
    }
    record_.BeginLaunch(cluster_.ranks());
    std::optional<OutputRelay> relay;
    if (cluster_.mixes_output()) relay.emplace();
    const Outcome outcome =
        Launch(retry > 0 || slurm::RestartCount() > 0, relay ? relay->path() : "");
    if (relay) relay->Finish();
    if (outcome.status) {
      record_.EndLaunch(OutcomeOf(*outcome.status));
      return *outcome.status;
    }
    if (terminal::DrawsProgress()) status_line::EraseLeftover();
    TakeSignals();
    if (is_stopping_) {
      record_.EndLaunch(report::Outcome::kStopped);
    } else {
      record_.EndLaunch(report::Outcome::kLost, outcome.failure.description, outcome.failure.host);
    }
    if (interrupt_ != 0) return kSignalled + interrupt_;
    if (is_stopping_) {
      Warn("stopped early; the same command resumes from the checkpoint");
      return EX_TEMPFAIL;
    }
    const std::string& failure = outcome.failure.description;
    if (retry == 0) first_failure = failure;
    if (retry == options_.retries) {
      PrintError(retry == 0 ? failure
                            : fmt::format("giving up after {} launches: first {}, and last {}",
                                          retry + 1, first_failure, failure));
      return 1;
    }
    const std::vector<std::string> dropped =
        cluster_.DropFailed(outcome.failure.host, outcome.live_hosts);
    record_.DropHosts(dropped);
    if (!dropped.empty()) guard_.reset();
    Warn(fmt::format("{}; starting again from the checkpoint with {}{}", failure,
                     cluster_.Describe(),
                     dropped.empty() ? "" : fmt::format(", without {}", fmt::join(dropped, ", "))));
  }
}

Supervisor::Outcome Supervisor::Launch(bool is_relaunch, const std::string& output) {
  std::optional<Process> launcher;
  // It goes first, and the ranks with it, wherever the launcher can no longer reach them.
  HeartbeatMonitor monitor(cluster_.ranks(), cluster_.hosts().empty(), options_.patience);
  Command ranks{{OwnExecutable()},
                {{launcher::kSupervisorVariable, monitor.invitation()},
                 {launcher::kRelaunchVariable, is_relaunch ? "1" : "0"},
                 {launcher::kStandardInputVariable, standard_input_}}};
  for (const auto& [name, value] : terminal::VariablesForRanks()) ranks.variables[name] = value;
  // mpirun strips quotes, cuts its command at a lone ":" and crashes on "--mca", so the ranks read
  // theirs from a file. What is harmless of it goes on the command line too, for those who run ps.
  const fs::path words = checkpoint_.path() / "words";
  WriteRecord(words, Archive(record_.words()), /*sync=*/false);
  ranks.variables[launcher::kWordsVariable] = words;
  std::ranges::copy_if(job_.words | std::views::take(kMostShownWords),
                       std::back_inserter(ranks.words), [](const std::string& word) {
                         return word.size() > 1 && word != "--" && !word.contains("mca");
                       });
  const File nowhere = File::OpenToWrite("/dev/null", "/dev/null");
  launcher.emplace(cluster_.Launch(ranks, output),
                   output.empty() ? Process::kInherit : nowhere.descriptor());

  auto ending_since = std::chrono::steady_clock::now();
  while (!monitor.failure() && !launcher->Wait() && interrupt_ == 0) {
    monitor.Listen();
    TakeSignals();
    // MPI can hang as it shuts down. A launcher without ranks may just be waiting to print.
    const auto now = std::chrono::steady_clock::now();
    if (!monitor.status() || monitor.LiveHosts().empty()) ending_since = now;
    if (now - ending_since > options_.patience) break;
    if (is_stopping_ || IsTimeToStop()) monitor.RequestStop();
  }
  // What a launcher's exit status says of the job is not to be trusted.
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  while (launcher->Wait() && !monitor.status() && !monitor.failure() &&
         std::chrono::steady_clock::now() < deadline) {
    monitor.Listen();
  }
  if (monitor.status()) {
    launcher->Wait(kFarewellPatience);
    return {monitor.status()};
  }
  return {
      std::nullopt,
      monitor.failure().value_or(monitor.Blame(fmt::format(
          "the launcher ended with status {} before the job did", launcher->Wait().value_or(0)))),
      monitor.LiveHosts()};
}

void Supervisor::TakeSignals() {
  const timespec at_once{};
  for (int number = sigtimedwait(&signals_, nullptr, &at_once); number > 0;
       number = sigtimedwait(&signals_, nullptr, &at_once)) {
    is_stopping_ = true;
    is_terminated_ |= number != SIGUSR1;
    if (number != SIGUSR1 && number != SIGTERM) interrupt_ = number;
  }
}

bool Supervisor::IsTimeToStop() {
  const auto is_due = [&] {
    return time_to_stop_ && *time_to_stop_ <= std::chrono::steady_clock::now();
  };
  if (is_due()) time_to_stop_ = slurm::TimeToStop();  // The limit may have been raised.
  is_stopping_ = is_due();
  return is_stopping_;
}

}  // namespace

int Supervise(const SupervisedJob& job, const SupervisorOptions& options) {
  return Supervisor(job, options).Run();
}

}  // namespace riffle
