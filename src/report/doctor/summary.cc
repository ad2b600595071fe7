#include "report/doctor/summary.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "report/wording.h"

namespace riffle::doctor {
namespace {

using report::Bytes;
using report::Counted;
using report::HostList;
using report::Rate;
using Hosts = std::vector<const Host*>;

/// A label, and text that is wrapped beside it.
std::string Entry(std::string_view label, const std::string& text) {
  constexpr size_t kIndent = 11;
  constexpr size_t kWidth = 100;
  std::string lines;
  std::string line = fmt::format("{:<{}}", label, kIndent);
  std::istringstream words(Printable(text));
  for (std::string word; words >> word; line += ' ' + word) {
    if (line.size() == kIndent || line.size() + word.size() < kWidth) continue;
    lines += line + '\n';
    line.assign(kIndent, ' ');
  }
  return lines + line + '\n';
}

std::vector<std::string> NamesOf(const Hosts& hosts) {
  std::vector<std::string> names;
  for (const Host* host : hosts) names.push_back(host->name);
  return names;
}

std::string Range(const Hosts& hosts, const std::function<double(const Host&)>& measure,
                  std::string (*format)(double)) {
  const auto [least, most] =
      std::ranges::minmax(hosts, {}, [&](const Host* host) { return measure(*host); });
  const std::string low = format(measure(*least));
  const std::string high = format(measure(*most));
  return low == high ? low : fmt::format("{} to {}", low, high);
}

/// A line for each group of hosts that `kind` says the same of, the largest first.
std::string Grouped(const Checkup& checkup, std::string_view label,
                    const std::function<std::string(const Host&)>& kind,
                    const std::function<std::string(const Hosts&)>& figures = {}) {
  constexpr size_t kMostGroups = 4;
  std::map<std::string, Hosts> by_kind;
  for (const Host& host : checkup.hosts) by_kind[kind(host)].push_back(&host);
  std::vector<std::pair<std::string, Hosts>> groups(by_kind.begin(), by_kind.end());
  std::ranges::stable_sort(groups, std::greater(),
                           [](const auto& group) { return group.second.size(); });
  std::string text;
  Hosts others;
  for (size_t shown = 0; const auto& [words, hosts] : groups) {
    if (shown == kMostGroups) {
      others.append_range(hosts);
      continue;
    }
    text += Entry(shown++ == 0 ? label : "",
                  fmt::format("{}{}{}", groups.size() > 1 ? HostList(NamesOf(hosts)) + ": " : "",
                              words, figures ? figures(hosts) : ""));
  }
  return others.empty() ? text : text + Entry("", HostList(NamesOf(others)) + ": other kinds");
}

std::string DescribeRanks(const Checkup& checkup) {
  constexpr std::array kLaunches = {"without a launcher", "by mpirun", "by srun", "by riffle run"};
  std::vector<std::string> names;
  for (const Host& host : checkup.hosts) names.push_back(host.name);
  return fmt::format("{} on {} ({}), started {}", Counted(checkup.ranks, "rank"),
                     Counted(std::ssize(names), "host"), HostList(names),
                     kLaunches[static_cast<int>(checkup.launch)]);
}

std::string DescribeCores(const Host& host) {
  const Cores& cores = host.cores;
  return fmt::format(
      "{} in {}, on {}{}; {}", Counted(cores.threads, "thread"), Counted(host.ranks, "rank"),
      Counted(cores.granted, "core"),
      cores.granted < cores.online ? fmt::format(" granted of {}", cores.online) : "",
      cores.narrowest_mask < cores.granted
          ? "a rank is bound to " + Counted(cores.narrowest_mask, "core")
          : "no binding");
}

std::string Named(const Folder& folder) {
  return folder.file_system.empty() ? folder.path
                                    : fmt::format("{} ({})", folder.path, folder.file_system);
}

std::string DescribeMemory(const Hosts& hosts) {
  return fmt::format(
      "{} available, with a budget of {}, or {} for a rank",
      Range(hosts, &Host::memory_bytes, Bytes), Range(hosts, &Host::budget_bytes, Bytes),
      Range(hosts, [](const Host& host) { return host.budget_bytes / host.ranks; }, Bytes));
}

std::string DescribeScratch(const Hosts& hosts) {
  if (!hosts[0]->scratch.fault.empty()) return "";
  return fmt::format(": {} free; writes {}, reads {}",
                     Range(
                         hosts, [](const Host& host) { return host.scratch.free_bytes; }, Bytes),
                     Range(hosts, &Host::write_rate, Rate), Range(hosts, &Host::read_rate, Rate));
}

std::string DescribeShared(const Checkup& checkup, Folder Host::* member) {
  const Folder& folder = checkup.hosts[0].*member;
  if (!folder.fault.empty()) return Named(folder) + ": cannot be written";
  const int64_t sharing = std::ranges::count_if(
      checkup.hosts, [&](const Host& host) { return (host.*member).is_shared; });
  std::string text = fmt::format("{}: {} free", Named(folder), Bytes(folder.free_bytes));
  if (checkup.hosts.size() == 1) return text;
  if (sharing == std::ssize(checkup.hosts)) return text + ", shared by all hosts";
  return fmt::format("{}, seen by only {} of {} hosts", text, sharing, checkup.hosts.size());
}

std::string DescribeTransport(const Host& host) {
  const Traffic& traffic = host.traffic;
  const std::string tcp = host.interface.empty() ? "TCP" : "TCP over " + host.interface;
  std::vector<std::string> ways;
  if (traffic.sent_between > 0) {
    ways.push_back((traffic.tcp_between > traffic.sent_between / 2 ? tcp
                    : host.rdma_device.empty() ? "a fabric other than TCP"
                                               : fmt::format("RDMA ({} is up)", host.rdma_device)) +
                   " between hosts");
  }
  if (traffic.sent_within > 0) {
    ways.push_back((traffic.tcp_within > traffic.sent_within / 2 ? tcp : "shared memory") +
                   " within a host");
  }
  return fmt::to_string(fmt::join(ways, ", "));
}

std::string DescribeBandwidth(const Checkup& checkup) {
  std::vector<std::string> rates;
  if (checkup.between_rate > 0) {
    rates.push_back(Rate(checkup.between_rate) + " from each host to the others");
  }
  if (checkup.within_rate > 0) rates.push_back(Rate(checkup.within_rate) + " within a host");
  return fmt::format("all-to-all, {}; a collective takes {:.2f} ms", fmt::join(rates, " and "),
                     checkup.collective_seconds * 1000);
}

}  // namespace

std::string Summarize(const Checkup& checkup, const std::vector<Problem>& problems) {
  std::string text = Entry("Ranks", DescribeRanks(checkup));
  text += Grouped(checkup, "Cores", DescribeCores);
  text += Grouped(checkup, "Memory", [](const Host& /*host*/) { return ""; }, DescribeMemory);
  text += Grouped(
      checkup, "Scratch",
      [](const Host& host) {
        return Named(host.scratch) + (host.scratch.fault.empty() ? "" : ": cannot be used");
      },
      DescribeScratch);
  text += Entry("Output", DescribeShared(checkup, &Host::output));
  if (!checkup.options.checkpoint.empty()) {
    text += Entry("Checkpoint", DescribeShared(checkup, &Host::checkpoint));
  }
  text += Entry("MPI", fmt::format("{}{}{}", checkup.mpi_library,
                                   checkup.mpi_settings.empty() ? "" : ", with ",
                                   fmt::join(checkup.mpi_settings, " ")));
  if (checkup.ranks == 1) {
    text += Entry("Transport", "none for one rank; start several to measure the link bandwidth");
  } else {
    text += Grouped(checkup, "Transport", DescribeTransport);
    text += Entry("Bandwidth", DescribeBandwidth(checkup));
  }
  for (const Problem& problem : problems) {
    text += '\n' + Entry(problem.stops_jobs ? "Problem" : "Warning", problem.what);
    text += Entry("  Remedy", problem.remedy);
  }
  return problems.empty() ? text + "\nNo problems found.\n" : text;
}

}  // namespace riffle::doctor
