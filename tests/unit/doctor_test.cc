#include <algorithm>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/byte_size.h"
#include "report/doctor/summary.h"
#include "report/wording.h"

namespace riffle::doctor {
namespace {

/// Like hosts, whose measurements vary a little.
Checkup Healthy(int hosts) {
  Checkup checkup{.options = {.output = "/home/out"},
                  .launch = Launch::kSrun,
                  .ranks = 2 * hosts,
                  .mpi_library = "Open MPI",
                  .between_rate = 9.0 * kGiB};
  for (int i = 0; i < hosts; ++i) {
    checkup.hosts.push_back(
        {.name = fmt::format("n{:04}", i),
         .ranks = 2,
         .cores = {64, 64, 64, 64, 32, 32},
         .memory_bytes = 250.0 * kGiB - 1.0 * kMiB * i,
         .budget_bytes = 180.0 * kGiB - 1.0 * kMiB * i,
         .scratch = {.path = "/tmp", .file_system = "xfs", .free_bytes = 900.0 * kGiB},
         .write_rate = (900.0 + i % 200) * kMiB,
         .read_rate = 2.0 * kGiB,
         .output = {.path = "/home", .file_system = "lustre", .medium = Medium::kNetwork},
         .traffic = {.sent_between = 1e9, .from_previous_rate = 1e10 + 1e6 * i},
         .rdma_device = "mlx5_0"});
  }
  return checkup;
}

TEST(DoctorTest, LikeHostsShareTheirLines) {
  const Checkup checkup = Healthy(1000);
  const std::string text = Summarize(checkup, Diagnose(checkup));
  EXPECT_LE(std::ranges::count(text, '\n'), 12) << text;
  for (const char* words : {"2,000 ranks on 1,000 hosts (n[0000-0999])", "shared by all hosts",
                            "writes 900 MB/s to 1.1 GB/s", "RDMA", "No problems"}) {
    EXPECT_NE(text.find(words), std::string::npos) << words << '\n' << text;
  }
}

TEST(DoctorTest, NamesEachOutlierOnce) {
  Checkup checkup = Healthy(1000);
  checkup.hosts[7].write_rate /= 5;
  checkup.hosts[500].traffic.from_previous_rate /= 10;
  checkup.hosts[600].traffic.tcp_between = 1e9;
  checkup.hosts[700].budget_bytes /= 3;
  for (int i = 1; i < 1000; i += 2) checkup.hosts[i].output.is_shared = false;

  const std::vector<Problem> problems = Diagnose(checkup);
  ASSERT_EQ(problems.size(), 5);
  EXPECT_TRUE(problems[0].stops_jobs);
  EXPECT_EQ(problems[0].what,
            "on n[0001,0003,0005,0007,0009,0011] and 494 more, the output folder /home is not "
            "shared with n0000");
  EXPECT_FALSE(problems[1].stops_jobs);
  EXPECT_TRUE(problems[1].what.starts_with("on n0700, a rank has"));
  EXPECT_TRUE(problems[2].what.starts_with("on n0007, the scratch folder /tmp takes only"));
  EXPECT_TRUE(problems[3].what.starts_with("on n0600, MPI uses TCP"));
  EXPECT_TRUE(problems[4].what.starts_with("on n0500, data from n0499"));
}

TEST(DoctorTest, FitsAScreenWhenNoTwoHostsAreAlike) {
  Checkup checkup = Healthy(1000);
  for (int i = 0; Host& host : checkup.hosts) {
    host.scratch.path = "/tmp/" + host.name;
    host.cores.online += i++;
  }
  EXPECT_LE(std::ranges::count(Summarize(checkup, Diagnose(checkup)), '\n'), 30);
}

TEST(DoctorTest, ListsHostsAsSlurmDoes) {
  EXPECT_EQ(report::HostList({"n2", "login", "n1", "n3", "n5"}), "login,n[1-3,5]");
  EXPECT_EQ(report::HostList({"r1n09.site2", "r1n10.site2", "r2n09.site2"}),
            "r1n[09-10].site2,r2n09.site2");
  EXPECT_EQ(report::HostList({"123456789012", "7"}), "7,123456789012");
}

}  // namespace
}  // namespace riffle::doctor
