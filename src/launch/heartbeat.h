#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "launch/socket.h"

// Each rank of a supervised job holds a TCP connection to `riffle run`, and sends it lines:
// "TOKEN RANK HOST" first, an empty one every second, and last its exit status.
// Any byte that comes back asks it to stop early. If the connection ends, so does the rank.

namespace riffle {

/// Connects to the address at the start of `invitation`, which is "HOST PORT ...".
std::optional<Socket> ConnectBack(const std::string& invitation, std::chrono::seconds patience);

/// A rank's end. It beats on a thread of its own, so a slow stage is never taken for a dead one.
class Heartbeat {
 public:
  /// Fails if the supervisor cannot be reached.
  explicit Heartbeat(const std::string& invitation);

  /// How many ranks the supervisor started.
  int ranks() const { return ranks_; }

  void ReportExit(int status) const;

 private:
  int ranks_ = 0;
  std::shared_ptr<Socket> socket_;
};

/// The supervisor's end, for one launch.
class HeartbeatMonitor {
 public:
  struct Failure {
    std::string description;
    std::string host;  ///< Empty if no rank is to blame.
  };

  HeartbeatMonitor(int ranks, bool is_local, std::chrono::seconds patience);

  /// What a rank needs to connect.
  std::string invitation() const;

  /// Takes in what arrives within a moment.
  void Listen();

  /// Reaches ranks that connect later too.
  void RequestStop();

  /// The first rank that died, fell silent or never started.
  const std::optional<Failure>& failure() const { return failure_; }

  /// The same for a launcher that has ended although the job has not.
  Failure Blame(std::string otherwise) const;

  /// The job's exit status. Success needs only the root's word; an error needs every rank's, or it
  /// may just be how the survivors saw a failure.
  std::optional<int> status() const;

  /// Hosts that were heard from a moment ago.
  std::set<std::string> LiveHosts() const;

 private:
  using Duration = std::chrono::steady_clock::duration;

  struct Peer {
    std::optional<Socket> socket;
    std::string unread;
    Duration silence{};
    int rank = -1;
    std::string host;
    std::optional<int> status;
  };

  void Read(Peer& peer);
  void Greet(Peer& peer, const std::string& line);
  void Age(Duration elapsed);
  const Peer* LongestSilent(Duration least) const;

  int ranks_;
  std::chrono::seconds patience_;
  Listener listener_;
  std::string token_;
  std::vector<Peer> peers_;
  int greeted_ = 0;
  Duration since_greeting_{};
  std::chrono::steady_clock::time_point last_listened_ = std::chrono::steady_clock::now();
  bool stop_requested_ = false;
  std::optional<Failure> failure_;
};

}  // namespace riffle
