#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "report/job_profile.h"

namespace riffle {

/// Adds what only the supervisor knows to the ranks' profile: each launch, and how it ended. It
/// also keeps a report up to date. A failure to write either is a warning, and not the job's.
class LaunchHistory {
 public:
  /// As `page`, stands for a name beside the log of the batch job.
  static constexpr const char* kBesideLog = "beside-log";

  /// `profile` is the job's own --profile and `page` the report; either may be empty. For a report
  /// alone, the ranks leave their profile in `shared_folder`.
  LaunchHistory(std::vector<std::string> words, std::string profile, const std::string& page,
                const std::filesystem::path& shared_folder);

  /// What the ranks are to run.
  const std::vector<std::string>& words() const { return words_; }

  void BeginLaunch(int ranks);

  /// `cause` says how a launch was lost, and `host` who is to blame.
  void EndLaunch(report::Outcome outcome, const std::string& cause = "",
                 const std::string& host = "");

  void DropHosts(const std::vector<std::string>& hosts) { launches_.back().lost_hosts = hosts; }

 private:
  void RecallEarlierLaunches();
  void Save(const std::string& blamed_host);
  std::string ProfileOfPage() const;

  std::vector<std::string> command_;
  std::vector<std::string> words_;
  std::string profile_;
  std::string page_;
  std::vector<report::Launch> launches_;
  std::chrono::steady_clock::time_point launch_start_;
  std::string stale_start_;  // How the profile began before the ranks could write it.
  bool has_warned_ = false;
};

}  // namespace riffle
