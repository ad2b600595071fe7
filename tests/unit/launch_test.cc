#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/file.h"
#include "comm/early_stop.h"
#include "launch/numa.h"
#include "launch/slurm.h"

namespace riffle::test {
namespace {

using namespace std::chrono_literals;

TEST(LaunchTest, ReadsSqueuesDurations) {
  EXPECT_EQ(slurm::ParseDuration("0:59"), 59s);
  EXPECT_EQ(slurm::ParseDuration("1:08:09"), 1h + 8min + 9s);
  EXPECT_EQ(slurm::ParseDuration("2-03:00:01"), 51h + 1s);
  EXPECT_EQ(slurm::ParseDuration("UNLIMITED"), std::nullopt);
}

TEST(LaunchTest, StopsATenthOfTheLimitAheadWithinBounds) {
  EXPECT_EQ(early_stop::MarginFor(1min), 20s);
  EXPECT_EQ(early_stop::MarginFor(20min), 2min);
  EXPECT_EQ(early_stop::MarginFor(48h), 5min);
}

TEST(LaunchTest, GroupsCoresByDomainOnlyIfTheDomainsAreEqual) {
  const fs::path root = fs::path(testing::TempDir()) / fmt::format("riffle-numa-{}", getpid());
  for (int core = 0; core < 4; ++core) {
    fs::create_directories(root /
                           fmt::format("sys/devices/system/cpu/cpu{}/node{}", core, core % 2));
  }
  using Domains = std::vector<std::vector<int>>;
  EXPECT_EQ(NumaDomains({0, 1, 2, 3}, root), (Domains{{0, 2}, {1, 3}}));
  EXPECT_EQ(NumaDomains({0, 1, 2}, root), (Domains{{0, 1, 2}}));
  EXPECT_EQ(NumaDomains({1, 3}, root), (Domains{{1, 3}}));
  fs::remove_all(root);
}

}  // namespace
}  // namespace riffle::test
