#include "report/doctor/diagnose.h"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "base/tuning.h"
#include "comm/mpi_family.h"
#include "report/wording.h"

namespace riffle::doctor {
namespace {

using report::Bytes;
using report::Counted;
using report::Rate;

constexpr bool kStopsJobs = true;
constexpr bool kSlowsJobs = false;

/// Short tests on a busy machine vary by half, so an outlier must be well beyond that.
constexpr double kOutlierFactor = 3;
constexpr double kSlowScratchRate = 100.0 * kMiB;
constexpr double kSlowNetworkRate = 150.0 * kMiB;  // Just above gigabit Ethernet.
constexpr double kSlowCollectiveSeconds = 0.02;
constexpr double kSnugBytesPerThread = 64.0 * kMiB;

class Diagnosis {
 public:
  explicit Diagnosis(const Checkup& checkup) : checkup_(checkup), hosts_(checkup.hosts) {
    CheckLaunch();
    CheckCores();
    CheckMemory();
    CheckScratch();
    CheckShared(&Host::output, checkup.options.output.empty() ? "working" : "output", "-o",
                !checkup.options.output.empty());
    if (!checkup.options.checkpoint.empty()) {
      CheckShared(&Host::checkpoint, "checkpoint", "--checkpoint", /*is_named=*/true);
    }
    CheckNetwork();
    CheckLatency();
    std::ranges::stable_partition(problems, &Problem::stops_jobs);
  }

  std::vector<Problem> problems;

 private:
  struct Words {
    std::string what;
    std::string remedy;
  };

  /// One problem for all the hosts that have it, in the words for the first.
  void Check(bool stops_jobs, const std::function<bool(const Host&)>& has_it,
             const std::function<Words(const Host&)>& words_for) {
    std::vector<std::string> names;
    Words first;
    bool are_alike = true;
    for (const Host& host : hosts_) {
      if (!has_it(host)) continue;
      const Words words = words_for(host);
      if (names.empty()) first = words;
      are_alike &= words.what == first.what;
      names.push_back(host.name);
    }
    if (names.empty()) return;
    if (hosts_.size() > 1) {
      first.what = fmt::format(
          "on {}{}, {}", names.size() == hosts_.size() ? "every host" : report::HostList(names),
          are_alike ? "" : fmt::format(" (figures for {})", names[0]), first.what);
    }
    problems.push_back({stops_jobs, first.what, first.remedy});
  }

  double MedianOf(const std::function<double(const Host&)>& measure) const {
    // Negated for the upper median: of two hosts, the better is the norm.
    std::vector<double> values;
    for (const Host& host : hosts_) values.push_back(-measure(host));
    return -report::Median(values);
  }

  void CheckLaunch() {
    const bool by_srun = checkup_.launch == Launch::kSrun;
    if (checkup_.ranks == 1 && checkup_.started_tasks > 1) {
      problems.push_back(
          {kStopsJobs,
           fmt::format("{} started {} that MPI has not connected, so each would run the whole job",
                       by_srun ? "srun" : "the launcher", Counted(checkup_.started_tasks, "task")),
           by_srun ? fmt::format("start riffle with srun --mpi={}, or with mpirun if `srun "
                                 "--mpi=list` lacks that",
                                 SlurmMpiPlugin())
                   : "use the mpirun that came with " + checkup_.mpi_library});
    } else if (checkup_.allocated_nodes > std::ssize(hosts_)) {
      problems.push_back({kSlowsJobs,
                          fmt::format("the allocation has {}, but the ranks are on {}",
                                      Counted(checkup_.allocated_nodes, "node"), hosts_.size()),
                          "start the job with `riffle run --`, which uses every node"});
    }
  }

  std::string WiderBinding(const Host& host) const {
    if (checkup_.launch == Launch::kMpirun) return "pass mpirun --bind-to none";
    if (checkup_.launch == Launch::kSrun) {
      return fmt::format("pass srun --cpus-per-task={}, or --cpu-bind=none",
                         std::max(1, host.cores.granted / host.ranks));
    }
    return "start riffle outside the taskset, numactl or srun step that binds it";
  }

  std::string MoreThreads(const Host& host) const {
    const int each = host.cores.granted / host.ranks;
    if (host.cores.bound < host.cores.granted) return WiderBinding(host);
    if (host.cores.fewest_threads >= each) {
      return fmt::format("start a number of ranks on each host that divides {}",
                         host.cores.granted);
    }
    if (checkup_.options.threads > 0) return "leave out --threads";
    if (host.budget_bytes < 1.0 * kLeastBytesPerThread * each * host.ranks) return "raise --memory";
    return WiderBinding(host);
  }

  void CheckCores() {
    const auto usable = [](const Host& host) {
      return std::min(host.cores.bound, host.cores.granted);
    };
    Check(
        kSlowsJobs,
        [&](const Host& host) {
          return std::min(host.cores.threads, usable(host)) < 0.9 * host.cores.granted;
        },
        [&](const Host& host) -> Words {
          const Cores& cores = host.cores;
          return {fmt::format("only {} of {} would work{}", std::min(cores.threads, usable(host)),
                              Counted(cores.granted, "core"),
                              cores.bound < cores.granted ? ", because of the binding" : ""),
                  MoreThreads(host)};
        });
    Check(
        kSlowsJobs, [&](const Host& host) { return host.cores.threads > usable(host); },
        [&](const Host& host) -> Words {
          return {fmt::format("{} would share {}", Counted(host.cores.threads, "thread"),
                              Counted(usable(host), "core")),
                  host.cores.threads <= host.cores.granted ? WiderBinding(host)
                  : host.ranks > host.cores.granted
                      ? fmt::format("start at most {} on each host",
                                    Counted(host.cores.granted, "rank"))
                      : "leave out --threads"};
        });
    const double usual = MedianOf([](const Host& host) { return host.cores.fewest_threads; });
    Check(
        kSlowsJobs, [&](const Host& host) { return host.cores.fewest_threads < 0.75 * usual; },
        [&](const Host& host) -> Words {
          return {fmt::format("a rank has {} where others have {}; all get the same share of the "
                              "rows, so the rest would wait",
                              Counted(host.cores.fewest_threads, "thread"), usual),
                  "give every rank as many cores, as with --ntasks-per-node on nodes of one kind"};
        });
  }

  void CheckMemory() {
    if (!checkup_.refused_memory.empty()) {
      problems.push_back({kStopsJobs, checkup_.refused_memory, "raise --memory, or leave it out"});
    }
    Check(
        kSlowsJobs, [](const Host& host) { return host.budget_bytes > host.memory_bytes; },
        [&](const Host& host) -> Words {
          return {fmt::format("the budget of {} is more than the {} that is available, so a large "
                              "job would be killed",
                              Bytes(host.budget_bytes), Bytes(host.memory_bytes)),
                  checkup_.options.memory_bytes > 0 ? "lower --memory, or leave it out"
                                                    : "ask for more memory, or start fewer ranks"};
        });
    const char* more = checkup_.options.memory_bytes > 0 ? "raise --memory"
                       : checkup_.allocated_nodes > 0
                           ? "ask Slurm for more, with --mem (--mem=0 takes all of a node's)"
                           : "end what else uses the memory, or raise the container's limit";
    Check(
        kSlowsJobs,
        [](const Host& host) {
          return host.budget_bytes < kSnugBytesPerThread * host.cores.threads;
        },
        [&](const Host& host) -> Words {
          return {fmt::format("a thread has only {} of memory, so all but small jobs would spill",
                              Bytes(host.budget_bytes / host.cores.threads)),
                  more};
        });
    const auto each = [](const Host& host) { return host.budget_bytes / host.ranks; };
    const double usual = MedianOf(each);
    Check(
        kSlowsJobs, [&](const Host& host) { return each(host) < usual / 2; },
        [&](const Host& host) -> Words {
          return {fmt::format("a rank has {} of memory where others have {}, so it would spill "
                              "first",
                              Bytes(each(host)), Bytes(usual)),
                  "see what else uses the memory there, or leave such hosts out"};
        });
  }

  void CheckScratch() {
    const auto check = [&](bool stops_jobs, const std::function<bool(const Host&)>& has_it,
                           const std::function<std::string(const Host&)>& what,
                           const char* better) {
      Check(
          stops_jobs, [&](const Host& host) { return host.scratch.fault.empty() && has_it(host); },
          [&](const Host& host) -> Words {
            return {fmt::format("the scratch folder {} {}", host.scratch.path, what(host)),
                    fmt::format("point --scratch or TMPDIR at {}", better)};
          });
    };
    Check(
        kStopsJobs, [](const Host& host) { return !host.scratch.fault.empty(); },
        [](const Host& host) -> Words {
          return {host.scratch.fault, "point --scratch at a folder that every host can write to"};
        });
    check(
        kSlowsJobs, [](const Host& host) { return host.scratch.medium == Medium::kMemory; },
        [](const Host& host) {
          return fmt::format(
              "is a RAM disk ({}), so spills would take memory instead of freeing it",
              host.scratch.file_system);
        },
        "a real disk");
    check(
        kSlowsJobs, [](const Host& host) { return host.scratch.medium == Medium::kNetwork; },
        [](const Host& host) {
          return fmt::format("is on {}, so spills would cross the network",
                             host.scratch.file_system);
        },
        "a disk in the node, if it has one");
    check(
        kSlowsJobs,
        [](const Host& host) {
          return host.scratch.medium != Medium::kMemory &&
                 host.scratch.free_bytes < host.budget_bytes;
        },
        [](const Host& host) {
          return fmt::format(
              "has {} free, less than the memory budget, so a job much larger than "
              "memory would fill it",
              Bytes(host.scratch.free_bytes));
        },
        "a disk with room for the host's share of the data");
    const double usual = MedianOf([](const Host& host) { return host.write_rate; });
    check(
        kSlowsJobs,
        [&](const Host& host) {
          return host.write_rate < std::max(kSlowScratchRate, usual / kOutlierFactor);
        },
        [&](const Host& host) {
          return fmt::format("takes only {}{}, which would slow a job that spills",
                             Rate(host.write_rate),
                             usual > kSlowScratchRate ? " where others take " + Rate(usual) : "");
        },
        "a faster or less busy disk");
  }

  /// Only a folder that was named is known to be needed.
  void CheckShared(Folder Host::* member, const char* role, const char* option, bool is_named) {
    const auto check = [&](bool stops_jobs, const std::function<bool(const Folder&)>& has_it,
                           const std::function<std::string(const Folder&)>& what) {
      Check(
          stops_jobs, [&](const Host& host) { return has_it(host.*member); },
          [&](const Host& host) -> Words {
            return {
                fmt::format("the {} folder {} {}", role, (host.*member).path, what(host.*member)),
                fmt::format(
                    "point {} at a disk that {}", option,
                    hosts_.size() > 1 ? "all hosts share and can write to" : "you can write to")};
          });
    };
    check(
        is_named, [](const Folder& folder) { return !folder.fault.empty(); },
        [](const Folder& folder) { return "cannot be written: " + folder.fault; });
    check(
        is_named, [](const Folder& folder) { return !folder.is_shared; },
        [&](const Folder& /*folder*/) { return "is not shared with " + hosts_[0].name; });
    check(
        kSlowsJobs,
        [&](const Folder& folder) {
          return is_named && folder.is_shared && folder.medium == Medium::kMemory;
        },
        [](const Folder& /*folder*/) {
          return "is a RAM disk, whose files take memory and go when the host restarts";
        });
  }

  void CheckNetwork() {
    Check(
        kSlowsJobs,
        [](const Host& host) { return host.traffic.tcp_within > host.traffic.sent_within / 2; },
        [](const Host& /*host*/) -> Words {
          return {"ranks talk to their neighbours by TCP instead of shared memory",
                  "let MPI use shared memory: add sm to OMPI_MCA_btl or UCX_TLS, or unset them"};
        });
    Check(
        kSlowsJobs,
        [](const Host& host) {
          return host.traffic.tcp_between > host.traffic.sent_between / 2 &&
                 !host.rdma_device.empty();
        },
        [](const Host& host) -> Words {
          return {
              fmt::format("MPI uses TCP although the RDMA device {} is up", host.rdma_device),
              "use an MPI that was built with UCX or libfabric, and unset what keeps it to TCP"};
        });
    const double usual = MedianOf([](const Host& host) { return host.traffic.from_previous_rate; });
    const size_t before = problems.size();
    Check(
        kSlowsJobs,
        [&](const Host& host) { return host.traffic.from_previous_rate < usual / kOutlierFactor; },
        [&](const Host& host) -> Words {
          const size_t place = &host - hosts_.data();
          return {fmt::format("data from {} arrives at {} where other links carry {}; every "
                              "exchange would wait for it",
                              hosts_[(place + hosts_.size() - 1) % hosts_.size()].name,
                              Rate(host.traffic.from_previous_rate), Rate(usual)),
                  "have the links of both hosts checked, and leave them out with --exclude"};
        });
    if (problems.size() == before && hosts_.size() > 1 &&
        checkup_.between_rate < kSlowNetworkRate) {
      problems.push_back(
          {kSlowsJobs,
           fmt::format("a host sends only {} to the others, which would limit sorts and joins",
                       Rate(checkup_.between_rate)),
           fmt::format(
               "name a faster interface in {}, or use fewer, larger nodes",
               IsOpenMpi() ? "OMPI_MCA_btl_tcp_if_include" : "UCX_NET_DEVICES or FI_TCP_IFACE")});
    }
  }

  void CheckLatency() {
    if (checkup_.collective_seconds < kSlowCollectiveSeconds) return;
    problems.push_back({kSlowsJobs,
                        fmt::format("a collective takes {}, and every stage has many",
                                    report::Duration(checkup_.collective_seconds)),
                        "give each rank a core that no other rank or program uses"});
  }

  const Checkup& checkup_;
  const std::vector<Host>& hosts_;
};

}  // namespace

std::vector<Problem> Diagnose(const Checkup& checkup) { return Diagnosis(checkup).problems; }

}  // namespace riffle::doctor
