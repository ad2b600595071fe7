#include "launch/launch_history.h"

#include <algorithm>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>

#include "base/error.h"
#include "base/file.h"
#include "base/machine.h"
#include "base/whole_file.h"
#include "launch/slurm.h"
#include "report/page.h"

namespace riffle {
namespace {

namespace json = boost::json;
using report::Launch;
using report::Outcome;

/// Slurm opens a batch job's log as the script's standard output, under whatever name was asked
/// for.
std::string PageBesideLog() {
  const auto job = machine::IntegerVariable("SLURM_JOB_ID");
  if (!job) return "";
  for (const char* stream : {"/proc/self/fd/1", "/proc/self/fd/2"}) {
    std::error_code ignored;
    fs::path log = fs::read_symlink(stream, ignored);
    if (!fs::is_regular_file(log, ignored)) continue;
    // Any other ending may be what tells one job's log from another's.
    if (log.extension() == ".out" || log.extension() == ".log") log.replace_extension();
    return log.native() + ".report.html";
  }
  return fmt::format("slurm-{}.report.html", *job);
}

/// Enough of a file to tell whether a job has written it again: a profile begins with its time.
std::string StartOf(const std::string& path) {
  constexpr int64_t kBytes = 256;
  std::error_code ignored;
  const bool is_log =
      fs::equivalent(path, "/dev/stdout", ignored) || fs::equivalent(path, "/dev/stderr", ignored);
  if (is_log || !fs::is_regular_file(path, ignored)) return "";
  const File file = File::OpenToRead(path);
  return std::string(file.ReadAt(0, std::min(file.Size(), kBytes)).view());
}

std::optional<json::object> ParseProfile(const std::string& path) {
  if (!StartOf(path).starts_with(R"({"version":)")) return std::nullopt;
  boost::system::error_code error;
  json::value profile = json::parse(ReadWholeFile(path), error);
  if (error || !profile.get_object().contains("stages")) return std::nullopt;
  return std::move(profile.get_object());
}

json::array ToJson(const std::vector<Launch>& launches) {
  json::array list;
  for (const Launch& launch : launches) {
    json::object entry{{"outcome", report::kOutcomeNames[static_cast<size_t>(launch.outcome)]},
                       {"ranks", launch.ranks},
                       {"seconds", launch.seconds}};
    if (!launch.cause.empty()) entry["cause"] = Printable(launch.cause);
    if (!launch.lost_hosts.empty()) entry["lost_hosts"] = json::value_from(launch.lost_hosts);
    list.emplace_back(std::move(entry));
  }
  return list;
}

}  // namespace

LaunchHistory::LaunchHistory(std::vector<std::string> words, std::string profile,
                             const std::string& page, const fs::path& shared_folder)
    : command_{"riffle"},
      words_(std::move(words)),
      profile_(std::move(profile)),
      page_(page == kBesideLog ? PageBesideLog() : page) {
  std::ranges::transform(words_, std::back_inserter(command_), Printable);
  if (page_.empty()) return;
  if (slurm::RestartCount() > 0) RecallEarlierLaunches();
  if (!profile_.empty()) return;
  profile_ = shared_folder / "profile.json";
  WriteWholeFile(profile_, "");  // NFS would go on taking a file that was once missing for missing.
  words_.insert(words_.begin() + 1, "--profile=" + profile_);
}

std::string LaunchHistory::ProfileOfPage() const {
  fs::path stem = fs::path(page_).replace_extension();
  if (stem.extension() == ".report") stem.replace_extension();
  return stem.native() + ".profile.json";
}

void LaunchHistory::RecallEarlierLaunches() {
  try {
    launches_ = report::JobProfile::Parse(ReadWholeFile(ProfileOfPage()), "").launches;
  } catch (const Error&) {
    return;  // The job was requeued before it had begun.
  }
  if (launches_.empty() || launches_.back().outcome != Outcome::kUnfinished) return;
  launches_.back().outcome = Outcome::kLost;
  launches_.back().cause = "the batch script was killed or lost its node, and the job was requeued";
}

void LaunchHistory::BeginLaunch(int ranks) {
  launches_.push_back({.ranks = ranks});
  launch_start_ = std::chrono::steady_clock::now();
  Save("");  // In case this process does not see the end.
}

void LaunchHistory::EndLaunch(Outcome outcome, const std::string& cause, const std::string& host) {
  Launch& launch = launches_.back();
  launch.outcome = outcome;
  launch.cause = cause;
  launch.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - launch_start_).count();
  Save(host);
}

void LaunchHistory::Save(const std::string& blamed_host) try {
  if (profile_.empty()) return;
  const Launch& last = launches_.back();
  const bool has_ended = last.outcome != Outcome::kUnfinished;
  const std::string start = StartOf(profile_);
  const bool is_fresh = has_ended && start != stale_start_;
  stale_start_ = start;

  std::optional<json::object> written = has_ended ? ParseProfile(profile_) : std::nullopt;
  // What the ranks have not written may be a table that they would have refused to write over.
  const bool may_write =
      is_fresh || (has_ended && last.outcome != Outcome::kSucceeded &&
                   last.outcome != Outcome::kFailed && (written || !fs::exists(profile_)));
  json::object profile =
      is_fresh && written
          ? std::move(*written)
          : json::object{{"version", 1}, {"seconds", last.seconds}, {"stages", json::array()}};
  profile["command"] = json::value_from(command_);
  profile["finished"] = has_ended;
  profile["restarts"] = launches_.size() - 1;
  profile["launches"] = ToJson(launches_);
  if (last.outcome == Outcome::kLost) {
    profile["error"] = Printable(last.cause);
    profile["failure"] = {{"message", Printable(last.cause)}, {"host", Printable(blamed_host)}};
  }
  const std::string text = json::serialize(profile) + '\n';
  if (may_write) WriteWholeFile(profile_, text);
  if (page_.empty()) return;
  WriteWholeFile(ProfileOfPage(), text);
  WriteWholeFile(page_, report::RenderPage(report::JobProfile::Parse(text, profile_)));
} catch (const std::runtime_error& error) {
  if (!std::exchange(has_warned_, true)) Warn(error.what());
}

}  // namespace riffle
