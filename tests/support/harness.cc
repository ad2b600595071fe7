#include "support/harness.h"

#include <cstdlib>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace riffle::test {
namespace {
Communicator* world = nullptr;
}

Communicator& World() { return *world; }

RankContext NewContext(int threads, const std::string& settings) {
  Resources resources{threads, 64 * kMiB, testing::TempDir(), Tuning::For(64 * kMiB, threads)};
  resources.tuning.Override(settings);
  return {World(), resources};
}

std::string RandomSettings(Random& random) {
  std::string settings;
  for (const char* setting :
       {"batch_rows=50", "message_bytes=1KB", "partition_bytes=2KB", "most_partitions=2",
        "dictionary_bytes=200", "store_bytes=1", "store_bytes=100KB", "work_bytes=24KB"}) {
    if (random() % 2 == 0) settings += std::string(setting) + ',';
  }
  return settings;
}

void ForAll(size_t most_size, const std::function<std::string(Random&, size_t)>& property) {
  EXPECT_TRUE(rc::check([&] {
    Random random(
        *rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>())));
    const std::string fault = property(random, *rc::gen::inRange<size_t>(0, most_size + 1));
    if (!fault.empty()) RC_FAIL(fault);
  }));
}

std::string Difference(const std::vector<std::string>& expected,
                       const std::vector<std::string>& actual) {
  const auto [wanted, found] = std::ranges::mismatch(expected, actual);
  if (wanted == expected.end() && found == actual.end()) return "";
  return fmt::format("{} lines for {}; line {} is {:?}, not {:?}", actual.size(), expected.size(),
                     wanted - expected.begin(), found == actual.end() ? "missing" : *found,
                     wanted == expected.end() ? "missing" : *wanted);
}

}  // namespace riffle::test

int main(int argc, char** argv) {
  setenv("RC_PARAMS", "seed=1", /*replace=*/0);
  testing::InitGoogleTest(&argc, argv);
  riffle::Communicator world;
  riffle::test::world = &world;
  return RUN_ALL_TESTS();
}
