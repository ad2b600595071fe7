#include "launch/heartbeat.h"

#include <algorithm>
#include <cstdlib>
#include <random>
#include <sstream>
#include <thread>

#include <poll.h>

#include "base/error.h"
#include "base/launch_place.h"
#include "base/litter.h"
#include "base/machine.h"
#include "comm/early_stop.h"

namespace riffle {
namespace {

using namespace std::chrono_literals;

constexpr auto kBeat = 1s;

/// A rank that has missed this much is suspect, once something else has gone wrong.
constexpr auto kMissedBeats = 3s;

/// Loading the program from a busy file system takes longer than a beat does.
constexpr auto kLeastStartPatience = 40s;

constexpr size_t kLongestLine = 1024;

}  // namespace

std::optional<Socket> ConnectBack(const std::string& invitation, std::chrono::seconds patience) {
  std::string host;
  std::string port;
  std::istringstream(invitation) >> host >> port;
  // srun knows an address of its host that this node can reach; the name may not resolve to one.
  const char* known = std::getenv("SLURM_LAUNCH_NODE_IPADDR");
  if (known != nullptr && host != "127.0.0.1" && !PlaceUnderMpirun()) {
    if (auto socket = Socket::Connect(known, port, patience)) return socket;
  }
  return Socket::Connect(host, port, patience);
}

Heartbeat::Heartbeat(const std::string& invitation) {
  std::string host;
  std::string port;
  std::string token;
  int patience = 0;
  std::istringstream(invitation) >> host >> port >> token >> ranks_ >> patience;
  std::optional<Socket> socket = ConnectBack(invitation, std::chrono::seconds(2 * patience));
  if (!socket) {
    Fail("{} could not reach riffle run at port {} of {}", machine::HostName(), port, host);
  }
  socket_ = std::make_shared<Socket>(std::move(*socket));
  const int64_t rank =
      LaunchedRank().value_or(machine::IntegerVariable("SLURM_PROCID").value_or(0));
  const char* node = std::getenv("SLURMD_NODENAME");
  const bool is_slurm_task = node != nullptr && !PlaceUnderMpirun();
  socket_->Send(fmt::format("{} {} {}\n", token, rank, is_slurm_task ? node : machine::HostName()));
  std::thread([socket = socket_] {
    while (const std::optional<std::string> order = socket->Receive(kBeat)) {
      if (!order->empty()) early_stop::Request();
      socket->Send("\n");
    }
    Litter::RemoveAll();
    std::_Exit(0);  // The supervisor knows better, and a launcher would complain of anything else.
  }).detach();
}

void Heartbeat::ReportExit(int status) const { socket_->Send(fmt::format("{}\n", status)); }

HeartbeatMonitor::HeartbeatMonitor(int ranks, bool is_local, std::chrono::seconds patience)
    : ranks_(ranks), patience_(patience), listener_(is_local) {
  std::random_device random;
  token_ = fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

std::string HeartbeatMonitor::invitation() const {
  return fmt::format("{} {} {} {}", listener_.address(), token_, ranks_, patience_.count());
}

void HeartbeatMonitor::Listen() {
  constexpr int kMomentMilliseconds = 20;
  while (std::optional<Socket> socket = listener_.Accept()) {
    peers_.push_back({.socket = std::move(socket)});
  }
  std::vector<pollfd> events;
  events.reserve(peers_.size());
  for (const Peer& peer : peers_) {
    events.push_back({.fd = peer.socket ? peer.socket->descriptor() : -1, .events = POLLIN});
  }
  poll(events.data(), events.size(), kMomentMilliseconds);
  // Time in which this process itself was suspended counts against nobody.
  const auto now = std::chrono::steady_clock::now();
  Age(std::min<Duration>(now - std::exchange(last_listened_, now), kBeat));
  for (size_t i = 0; i < events.size(); ++i) {
    if (events[i].revents != 0) Read(peers_[i]);
  }
}

void HeartbeatMonitor::Age(Duration elapsed) {
  for (Peer& peer : peers_) {
    peer.silence += elapsed;
    if (peer.rank < 0 && peer.silence > patience_) peer.socket.reset();
  }
  since_greeting_ += elapsed;
  if (failure_) return;
  if (LongestSilent(patience_) != nullptr) {
    failure_ = Blame("");
  } else if (greeted_ < ranks_ && since_greeting_ > std::max(patience_, kLeastStartPatience)) {
    failure_ = Blame(fmt::format("only {} of {} ranks started", greeted_, ranks_));
  }
}

void HeartbeatMonitor::Read(Peer& peer) {
  const std::optional<std::string> bytes = peer.socket->Receive(0ms);
  if (!bytes || peer.unread.size() > kLongestLine) {
    peer.socket.reset();
    if (peer.rank < 0 || peer.status || failure_) return;
    // A launcher that gives up on a silent node kills the healthy ranks.
    failure_ = Blame(fmt::format("rank {} on {} died", peer.rank, peer.host));
    if (failure_->host.empty()) failure_->host = peer.host;
    return;
  }
  peer.unread += *bytes;
  for (size_t end = peer.unread.find('\n'); peer.socket && end != std::string::npos;
       end = peer.unread.find('\n')) {
    const std::string line = peer.unread.substr(0, end);
    peer.unread.erase(0, end + 1);
    peer.silence = {};
    if (peer.rank < 0) {
      Greet(peer, line);
    } else if (int status = 0; std::istringstream(line) >> status) {
      peer.status = status;
    }
  }
}

void HeartbeatMonitor::Greet(Peer& peer, const std::string& line) {
  std::string token;
  int rank = -1;
  std::istringstream(line) >> token >> rank >> peer.host;
  if (token != token_ || rank < 0) return peer.socket.reset();
  peer.rank = rank;
  ++greeted_;
  since_greeting_ = {};
  if (stop_requested_) peer.socket->Send("s");
}

void HeartbeatMonitor::RequestStop() {
  if (std::exchange(stop_requested_, true)) return;
  for (const Peer& peer : peers_) {
    if (peer.rank >= 0 && peer.socket) peer.socket->Send("s");
  }
}

const HeartbeatMonitor::Peer* HeartbeatMonitor::LongestSilent(Duration least) const {
  const Peer* longest = nullptr;
  for (const Peer& peer : peers_) {
    if (peer.rank < 0 || !peer.socket || peer.silence <= least) continue;
    longest = &peer;
    least = peer.silence;
  }
  return longest;
}

HeartbeatMonitor::Failure HeartbeatMonitor::Blame(std::string otherwise) const {
  const Peer* silent = LongestSilent(std::min<Duration>(kMissedBeats, patience_));
  if (silent == nullptr) return {std::move(otherwise)};
  return {fmt::format("rank {} on {} has been silent for {} s", silent->rank, silent->host,
                      silent->silence / 1s),
          silent->host};
}

std::optional<int> HeartbeatMonitor::status() const {
  const auto root = std::ranges::find(peers_, 0, &Peer::rank);
  if (root == peers_.end()) return std::nullopt;
  const auto reports =
      std::ranges::count_if(peers_, [](const Peer& peer) { return peer.status.has_value(); });
  return root->status == 0 || reports == ranks_ ? root->status : std::nullopt;
}

std::set<std::string> HeartbeatMonitor::LiveHosts() const {
  std::set<std::string> hosts;
  for (const Peer& peer : peers_) {
    if (peer.rank >= 0 && peer.socket && peer.silence < kMissedBeats) hosts.insert(peer.host);
  }
  return hosts;
}

}  // namespace riffle
