#include <chrono>
#include <mutex>
#include <set>

#include <gtest/gtest.h>

#include "base/error.h"
#include "base/hash.h"
#include "comm/block_exchange.h"
#include "support/harness.h"

namespace riffle::test {
namespace {

Buffer BlockBetween(int sender, int receiver, int task) {
  Random random(sender * 1'000'000 + receiver * 1000 + task);
  Buffer block = Buffer::Allocate(1 + random() % 5000);
  std::generate_n(block.data(), block.size(), std::ref(random));
  return block;
}

TEST(BlockExchangeTest, DeliversEveryBlockOnceThoughMessagesAreCapped) {
  constexpr int kTasks = 20;
  RankContext context = NewContext(3, "message_bytes=1KB");
  const Communicator& comm = World();
  std::mutex mutex;
  std::multiset<uint64_t> received;
  ExchangeBlocks(
      context, comm.rank() == 1 ? 0 : kTasks,
      [&](int64_t task, const BlockSender& send) {
        for (int rank = 0; rank < comm.size(); ++rank) {
          send(rank, BlockBetween(comm.rank(), rank, task));
        }
      },
      [&](const Buffer& block) {
        const std::lock_guard lock(mutex);
        received.insert(HashText(block.view()));
      });
  std::multiset<uint64_t> expected;
  for (int sender = 0; sender < comm.size(); ++sender) {
    for (int task = 0; task < kTasks && sender != 1; ++task) {
      expected.insert(HashText(BlockBetween(sender, comm.rank(), task).view()));
    }
  }
  EXPECT_EQ(received, expected);
}

std::string MessageOf(const std::function<void()>& job) {
  try {
    World().RunTogether(job);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

/// The other ranks would send for a minute unless they were stopped.
void ExchangeUntilFailure(bool in_consumer) {
  RankContext context = NewContext(2);
  const bool fails = World().rank() == World().size() - 1;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  ExchangeBlocks(
      context, 2,
      [&](int64_t /*task*/, const BlockSender& send) {
        for (int i = 0; std::chrono::steady_clock::now() < deadline; ++i) {
          if (fails && !in_consumer && i == 30) Fail("bad record");
          send(i % World().size(), Buffer::Filled(100 * kKiB, 0));
        }
        ADD_FAILURE() << "the rank was not stopped";
      },
      [&](const Buffer& /*block*/) {
        if (fails && in_consumer) Fail("disk full");
      });
}

TEST(FailureTest, AnErrorOnOneRankEndsTheExchangeOnAllWithThatError) {
  const std::string place =
      World().size() == 1 ? "" : fmt::format(" (rank {} on ", World().size() - 1);
  EXPECT_TRUE(MessageOf([] { ExchangeUntilFailure(false); }).starts_with("bad record" + place));
  EXPECT_TRUE(MessageOf([] { ExchangeUntilFailure(true); }).starts_with("disk full" + place));
}

TEST(FailureTest, MeetsRanksThatWaitInACollectiveAndLeavesTheCommunicatorUsable) {
  const std::string message = MessageOf([] {
    if (World().is_root()) Fail("no such file");
    World().AllGather("waiting");
  });
  EXPECT_TRUE(message.starts_with("no such file")) << message;
  EXPECT_EQ(World().PrefixSum(2).before, 2 * World().rank());
}

}  // namespace
}  // namespace riffle::test
