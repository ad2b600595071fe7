#include <cstdlib>
#include <fstream>

#include <gtest/gtest.h>

#include "base/byte_size.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/file.h"
#include "base/litter.h"
#include "base/machine.h"
#include "base/memory_budget.h"
#include "base/same_bytes.h"

namespace riffle {
namespace {

TEST(SameBytesTest, SeesADifferenceAtAnyPlace) {
  for (size_t size = 0; size < 40; ++size) {
    const std::string text(size, 'a');
    EXPECT_TRUE(SameBytes(text, std::string(size, 'a')));
    EXPECT_FALSE(SameBytes(text, std::string(size + 1, 'a')));
    for (size_t place = 0; place < size; ++place) {
      EXPECT_FALSE(SameBytes(text, std::string(text).replace(place, 1, "b")));
    }
  }
}

TEST(ByteReaderTest, RefusesAnArrayThatEndsWithinAValue) {
  ByteWriter out;
  out.PutString("12345");
  EXPECT_THROW(ByteReader(out.view()).GetArray<uint32_t>(), Error);
}

TEST(ByteSizeTest, ReadsUnitsAsPowersOf1024) {
  EXPECT_EQ(ParseByteSize("512MB"), 512 << 20);
  EXPECT_EQ(ParseByteSize("1.5 gib"), 3 << 29);
  EXPECT_EQ(ParseByteSize("4k"), 4096);
  EXPECT_EQ(FormatByteSize(3 << 29), "1.5GB");
  for (const char* wrong : {"", "MB", "-1GB", "12 parsecs", "1e30GB", "nan"}) {
    EXPECT_THROW(ParseByteSize(wrong), UsageError) << wrong;
  }
}

TEST(ErrorTextTest, SuggestsANearNameOrListsAll) {
  EXPECT_EQ(Suggest("regoin", {"amount", "region"}), "; did you mean \"region\"?");
  EXPECT_EQ(Suggest("zip", {"amount", "region"}), "; choose from amount, region");
}

TEST(ErrorTextTest, EscapesWhatWouldDriveATerminal) {
  EXPECT_EQ(Printable("a\x1b[2J\n\xff \"é\\"), "a\\x1b[2J\\n\\xff \"é\\");
}

TEST(MemoryBudgetTest, AReservationIsRefusedPastTheBudgetAndReturnsItself) {
  MemoryBudget budget(100);
  {
    Reservation first(budget);
    Reservation second(budget);
    EXPECT_TRUE(first.TryResize(70));
    EXPECT_FALSE(second.TryResize(31));
    EXPECT_TRUE(first.TryResize(60));
    EXPECT_TRUE(second.TryResize(40));
  }
  EXPECT_EQ(budget.free_bytes(), 100);
}

class MachineTest : public testing::Test {
 protected:
  void Put(const fs::path& path, const std::string& text) {
    fs::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text;
  }
  const fs::path& root() const { return root_; }

 private:
  fs::path root_ = fs::path(testing::TempDir()) / fmt::format("riffle-machine-{}", getpid());
  Litter litter_{root_};
};

TEST_F(MachineTest, TakesTheTightestLimitAmongAVersion2GroupsAncestors) {
  Put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
  Put("proc/self/cgroup", "0::/slurm/job/step\n");
  EXPECT_EQ(machine::MemoryLimit(root()), 8000 * 1024);
  EXPECT_EQ(machine::CoreQuota(root()), std::nullopt);
  Put("sys/fs/cgroup/slurm/job/memory.max", "5000\n");
  Put("sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
  Put("sys/fs/cgroup/slurm/cpu.max", "250000 100000\n");
  Put("sys/fs/cgroup/slurm/job/cpu.max", "max 100000\n");
  EXPECT_EQ(machine::MemoryLimit(root()), 5000);
  EXPECT_EQ(machine::CoreQuota(root()), 2.5);
}

TEST_F(MachineTest, ReadsVersion1Groups) {
  Put("proc/self/cgroup", "4:memory:/job\n2:cpu,cpuacct:/job\n1:cpuset:/other\n");
  Put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "7000\n");
  Put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  Put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  Put("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "400000\n");
  Put("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(machine::MemoryLimit(root()), 7000);
  EXPECT_EQ(machine::CoreQuota(root()), 4);
}

}  // namespace
}  // namespace riffle
