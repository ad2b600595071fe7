#include "report/doctor/network_probe.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>

#include <ifaddrs.h>
#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "base/file.h"
#include "comm/block_exchange.h"
#include "report/doctor/stopwatch.h"

namespace riffle::doctor {
namespace {

std::string NumericName(const sockaddr* address) {
  std::array<char, NI_MAXHOST> name{};
  if (address == nullptr) return "";
  const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  getnameinfo(address, size, name.data(), name.size(), nullptr, 0, NI_NUMERICHOST);
  return name.data();
}

/// What this process has sent by TCP, by its local address. MPI libraries have no common way of
/// saying which transport they chose, but the kernel knows.
std::map<std::string, double> TcpBytesSent() {
  std::map<std::string, double> sent;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = std::stoi(entry.path().filename());
    tcp_info info{};
    socklen_t info_size = sizeof(info);
    sockaddr_storage storage{};
    socklen_t size = sizeof(storage);
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &info_size) == 0 &&
        getsockname(descriptor, address, &size) == 0) {
      sent[NumericName(address)] += static_cast<double>(info.tcpi_bytes_acked);
    }
  }
  return sent;
}

double TotalTcpBytesSent() {
  double total = 0;
  for (const auto& [address, bytes] : TcpBytesSent()) total += bytes;
  return total;
}

std::string BusiestInterface() {
  std::map<std::string, double> sent = TcpBytesSent();
  std::string busiest;
  double most = 0;
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) return busiest;
  for (const ifaddrs* interface = interfaces; interface != nullptr;
       interface = interface->ifa_next) {
    const double bytes = sent[NumericName(interface->ifa_addr)];
    if (bytes > most) busiest = interface->ifa_name;
    most = std::max(most, bytes);
  }
  freeifaddrs(interfaces);
  return busiest;
}

std::string ActiveRdmaDevice() {
  std::error_code ignored;
  for (const auto& device : fs::directory_iterator("/sys/class/infiniband", ignored)) {
    for (const auto& port : fs::directory_iterator(device.path() / "ports", ignored)) {
      std::string number;
      std::string state;
      std::ifstream(port.path() / "state") >> number >> state;
      if (state == "ACTIVE") return device.path().filename();
    }
  }
  return "";
}

/// Of the last and longest round of a test.
struct Flow {
  double sent_bytes = 0;
  double tcp_bytes = 0;
  double seconds = 0;       ///< Until all ranks were done.
  double receive_rate = 0;  ///< Until this rank's last block came.
};

/// Sends to `peers` in turn, more in each round, until one is long enough to time.
Flow Measure(RankContext& context, const std::vector<int>& peers) {
  constexpr double kSeconds = 0.1;
  constexpr int64_t kFirstBytes = 2 * kMiB;
  constexpr int64_t kMostBytes = 512 * kMiB;
  const int64_t count = std::ssize(peers);
  const Buffer block = Buffer::Allocate(
      std::clamp<int64_t>(kFirstBytes / std::max<int64_t>(count, 1), 16 * kKiB, 512 * kKiB));
  std::memset(block.data(), 1, block.size());
  Flow flow;
  for (int64_t bytes = kFirstBytes; bytes <= kMostBytes; bytes *= 4) {
    const int64_t blocks = count == 0 ? 0 : count * CeilDiv(bytes, count * block.size());
    const double tcp_before = TotalTcpBytesSent();
    std::mutex mutex;
    double received = 0;
    context.comm.Barrier();
    const Stopwatch watch;
    ExchangeBlocks(
        context, /*tasks=*/1,
        [&](int64_t /*task*/, const BlockSender& send) {
          for (int64_t i = 0; i < blocks; ++i) {
            send(peers[(context.comm.rank() + i) % count], block);
          }
        },
        [&](const Buffer& arrived) {
          const std::lock_guard lock(mutex);
          received += arrived.size();
          flow.receive_rate = received / watch.seconds();
        });
    flow.seconds = std::ranges::max(context.comm.AllGatherValues(watch.seconds()));
    flow.sent_bytes = static_cast<double>(blocks * block.size());
    flow.tcp_bytes = TotalTcpBytesSent() - tcp_before;
    // The first round also opens the connections.
    if (bytes > kFirstBytes && flow.seconds > kSeconds) break;
  }
  return flow;
}

double CollectiveSeconds(Communicator& comm) {
  constexpr int kTries = 9;
  double quickest = 0;
  for (int i = 0; i < kTries; ++i) {
    const Stopwatch watch;
    comm.AllGatherValues(i);
    quickest = i == 0 ? watch.seconds() : std::min(quickest, watch.seconds());
  }
  return quickest;
}

}  // namespace

void ProbeNetwork(RankContext& context, const std::vector<int>& leaders, Checkup& checkup,
                  Host& own) {
  Communicator& comm = context.comm;
  own.rdma_device = ActiveRdmaDevice();
  if (comm.size() == 1) return;
  std::map<int, std::vector<int>> hosts;
  std::vector<int> near;
  std::vector<int> far;
  for (int rank = 0; rank < comm.size(); ++rank) {
    hosts[leaders[rank]].push_back(rank);
    if (rank != comm.rank()) (leaders[rank] == leaders[comm.rank()] ? near : far).push_back(rank);
  }
  const auto rate_of_a_host = [&](const Flow& flow) {
    const int64_t bytes = comm.PrefixSum(static_cast<int64_t>(flow.sent_bytes)).total;
    return bytes / flow.seconds / static_cast<double>(hosts.size());
  };
  if (std::ssize(hosts) < comm.size()) {
    const Flow flow = Measure(context, near);
    checkup.within_rate = rate_of_a_host(flow);
    own.traffic.sent_within = flow.sent_bytes;
    own.traffic.tcp_within = flow.tcp_bytes;
  }
  if (hosts.size() > 1) {
    const Flow flow = Measure(context, far);
    checkup.between_rate = rate_of_a_host(flow);
    own.traffic.sent_between = flow.sent_bytes;
    own.traffic.tcp_between = flow.tcp_bytes;
  }
  if (hosts.size() > 2) {
    // All-to-all runs at the pace of the slowest link, and a ring shows which that is.
    const auto next = hosts.upper_bound(leaders[comm.rank()]);
    const std::vector<int>& peers = (next == hosts.end() ? hosts.begin() : next)->second;
    own.traffic.from_previous_rate = Measure(context, peers).receive_rate;
  }
  own.interface = BusiestInterface();
  checkup.collective_seconds = CollectiveSeconds(comm);
}

}  // namespace riffle::doctor
