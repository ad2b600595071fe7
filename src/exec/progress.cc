#include "exec/progress.h"

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include <sys/stat.h>
#include <unistd.h>

#include "base/archive.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/readable.h"
#include "base/status_line.h"
#include "comm/tally.h"
#include "comm/terminal.h"
#include "exec/progress_text.h"

namespace riffle {
namespace {

using namespace std::chrono_literals;
using Clock = Profile::Clock;

constexpr Clock::duration kShortJob = 1s;
constexpr Clock::duration kFrameInterval = 200ms;
constexpr Clock::duration kLongestLineInterval = 60s;
constexpr int kUsualColumns = 80;

enum Value { kRanks, kDone, kTotal, kRows, kSpilled };

double Seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

int64_t PhaseOf(const Profile::Status& status) {
  return 2 * status.stages_begun + (status.stage_name.empty() ? 1 : 0);
}

status_line::Style ChooseStyle() {
  const bool is_drawn = terminal::DrawsProgress();
  struct stat rows{};
  struct stat messages{};
  fstat(STDOUT_FILENO, &rows);
  fstat(STDERR_FILENO, &messages);
  const bool are_one = rows.st_dev == messages.st_dev && rows.st_ino == messages.st_ino;
  // A pipe may lead to the same terminal, and a launcher's streams anywhere.
  return {
      .is_drawn = is_drawn,
      .is_relayed = terminal::IsRelayed(),
      .yields_to_rows = are_one || terminal::IsRelayed() || (is_drawn && !S_ISREG(rows.st_mode))};
}

/// The root's thread that draws. So the line moves on while the others are in long calls.
class Display {
 public:
  Display(const RankContext& context, const Profile& profile, const Tally& tally,
          const Profile::Status& before)
      : context_(context),
        profile_(profile),
        tally_(tally),
        before_(before),
        style_(ChooseStyle()) {
    status_line::SetStyle(style_);
    thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
  }

 private:
  void Run(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    for (Clock::duration pause = kShortJob;
         !never.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
         pause = style_.is_drawn ? kFrameInterval : std::min(2 * pause, kLongestLineInterval)) {
      context_.comm.stop_requested() ? status_line::Erase() : Show();
    }
    status_line::Erase();
  }

  void Show() {
    const Profile::Status own = profile_.status(context_);
    const auto [phase, sums] = tally_.Sum();
    if (phase != PhaseOf(own)) return;
    // Ranks that have yet to report on this stage are taken to have done none of a usual share.
    if (std::exchange(phase_, phase) != phase) share_ = rows_ = 0;
    const double total = 1.0 * sums[kTotal] * context_.comm.size() / sums[kRanks];
    if (total > 0) share_ = std::max(share_, sums[kDone] / total);
    rows_ = std::max(rows_, sums[kRows]);
    bytes_spilled_ = std::max(bytes_spilled_, sums[kSpilled]);

    const Clock::time_point now = Clock::now();
    const Progress progress{.job_seconds = Seconds(now - start_),
                            .stage = own.stages_begun - before_.stages_begun,
                            .stage_name = own.stage_name,
                            .stage_seconds = Seconds(now - own.since),
                            .share = share_,
                            .rows = rows_,
                            .bytes_spilled = bytes_spilled_};
    const int columns = style_.is_drawn ? terminal::Columns(STDERR_FILENO).value_or(0) : 0;
    status_line::Show(style_.is_drawn ? ProgressBar(progress, columns > 0 ? columns : kUsualColumns)
                                      : ProgressLine(progress),
                      /*since=*/std::min(own.since, now - kShortJob));
  }

  const RankContext& context_;
  const Profile& profile_;
  const Tally& tally_;
  const Profile::Status& before_;
  const status_line::Style style_;
  const Clock::time_point start_ = Clock::now();
  int64_t phase_ = -1;
  double share_ = 0;
  int64_t rows_ = 0;
  int64_t bytes_spilled_ = 0;
  std::jthread thread_;
};

struct Outcome {
  int64_t rows = 0;
  int64_t bytes_spilled = 0;
  int64_t peak_bytes = 0;
};

std::string ClosingLine(const std::vector<std::string>& ranks, Clock::duration time) {
  Outcome all;
  for (const std::string& bytes : ranks) {
    const auto rank = Unarchive<Outcome>(bytes);
    all.rows += rank.rows;
    all.bytes_spilled += rank.bytes_spilled;
    all.peak_bytes += rank.peak_bytes;
  }
  return fmt::format(
      "done: {} row{} in {}, peak memory {}{}{}\n", GroupDigits(all.rows), all.rows == 1 ? "" : "s",
      FormatDuration(Seconds(time)), FormatByteSize(all.peak_bytes),
      ranks.size() > 1 ? fmt::format(" over {} ranks", ranks.size()) : "",
      all.bytes_spilled > 0 ? fmt::format(", {} spilled", FormatByteSize(all.bytes_spilled)) : "");
}

}  // namespace

void RunWithProgress(RankContext& context, const Profile& profile,
                     const std::function<void()>& job) {
  Communicator& comm = context.comm;
  if (comm.on_poll) return job();
  const Clock::time_point start = Clock::now();
  const Profile::Status before = profile.status(context);
  Tally tally(comm, [&] {
    const Profile::Status own = profile.status(context);
    return Tally::Figures{
        PhaseOf(own), {1, own.done, own.total, own.rows, own.bytes_spilled - before.bytes_spilled}};
  });
  try {
    std::optional<Display> display;
    if (comm.is_root() && comm.allows_threads()) display.emplace(context, profile, tally, before);
    job();
  } catch (const Error&) {
    comm.RunTogether([&] { tally.Settle(); });
    throw;
  }
  comm.RunTogether([&] {
    tally.Settle();
    const Profile::Status after = profile.status(context);
    const Clock::duration time = Clock::now() - start;
    if (comm.Broadcast(time > kShortJob && after.stages_begun > before.stages_begun ? "long" : "")
            .empty()) {
      return;
    }
    const std::vector<std::string> outcomes = comm.Gather(
        Archive(Outcome{after.rows_written - before.rows_written,
                        after.bytes_spilled - before.bytes_spilled, machine::PeakResidentBytes()}));
    if (comm.is_root()) status_line::Print(ClosingLine(outcomes, time));
  });
}

}  // namespace riffle
