#include <algorithm>

#include <arrow/type.h>
#include <gtest/gtest.h>

#include "exec/join/broadcast_join.h"
#include "exec/join/shuffle_join.h"
#include "support/harness.h"
#include "support/model_join.h"

namespace riffle::test {
namespace {

/// After the join types comes the mark join.
constexpr int kMarkJoin = kJoinTypeNames.size();

std::vector<std::string> Unordered(const std::vector<Row>& rows) {
  std::vector<std::string> lines = Spell(rows);
  std::ranges::sort(lines);
  return lines;
}

/// Either side may be the one that is broadcast, or exchanged first.
std::unique_ptr<Source> RunJoin(RankContext& context, const JoinSpec& spec, JoinStrategy strategy,
                                Side first, BySide<std::unique_ptr<Source>> sources) {
  const auto join = std::make_shared<const PreparedJoin>(spec);
  if (strategy == JoinStrategy::kBroadcast) {
    auto joined = BroadcastJoin(context, join, first, *sources[first], sources[Other(first)]);
    if (joined) return joined;
  }
  const ShuffleLayout layout = ShuffleLayout::Choose(context, *join, {strategy, first},
                                                     {sources[kLeft].get(), sources[kRight].get()});
  return ShuffleJoin::Run(context, join, ShuffleLayout::Load(layout.Save()), std::move(sources));
}

/// Some of the rows; tables that share a distribution have keys that meet.
std::vector<Row> SomeOf(const std::vector<Row>& rows, size_t count, Random& random) {
  std::vector<Row> some;
  std::ranges::sample(rows, std::back_inserter(some), count, random);
  return some;
}

std::string CheckJoin(int type, JoinStrategy strategy, Random& random, size_t size) {
  const bool marks = type == kMarkJoin;
  const ModelJoin join =
      ModelJoin::Random(random, marks ? JoinType::kSemi : static_cast<JoinType>(type), marks);
  const std::vector<Row> rows = RandomRows(random, join.spec.keys.empty() ? size / 3 : size);
  BySide<std::vector<Row>> tables;
  BySide<std::unique_ptr<Source>> sources;
  for (const Side side : kSides) {
    tables[side] =
        SomeOf(rows, random() % 16 == 0 ? 1 : rows.size() >> random() % 3 * (side + 1), random);
    sources[side] = Distribute(tables[side], ModelSchema(), World(), random());
  }
  RankContext context = NewContext(1 + random() % 3, RandomSettings(random));
  const auto joined =
      RunJoin(context, join.spec, strategy, kSides[random() % 2], std::move(sources));
  const std::string fault =
      Difference(Unordered(join.ByNestedLoop(tables)), Unordered(Collect(context, *joined)));
  return fault.empty() || !join.spec.condition ? fault
                                               : fault + " for " + ToString(*join.spec.condition);
}

class JoinTest : public testing::TestWithParam<std::tuple<int, JoinStrategy>> {};

TEST_P(JoinTest, GivesTheRowsOfANestedLoop) {
  ForAll(400, [](Random& random, size_t size) {
    return CheckJoin(std::get<0>(GetParam()), std::get<1>(GetParam()), random, size);
  });
}

std::string NameOf(const testing::TestParamInfo<JoinTest::ParamType>& test) {
  const auto [type, strategy] = test.param;
  return std::string(type == kMarkJoin ? "mark" : kJoinTypeNames[type]) + '_' +
         kJoinStrategyNames[static_cast<int>(strategy)];
}

INSTANTIATE_TEST_SUITE_P(All, JoinTest,
                         testing::Combine(testing::Range<int>(0, kMarkJoin + 1),
                                          testing::Values(JoinStrategy::kBroadcast,
                                                          JoinStrategy::kHash,
                                                          JoinStrategy::kMerge)),
                         NameOf);

TEST(JoinChainTest, ASecondJoinOnTheSameKeyLeavesTheFirstsResultInPlace) {
  int in_place = 0;
  ForAll(300, [&](Random& random, size_t size) {
    constexpr int kRowColumn = kModelKeyColumns;
    const std::vector<Row> rows = RandomRows(random, size);
    const auto join_on_row = [&](JoinType type) {
      ModelJoin join{JoinSpec::On({ModelSchema(), ModelSchema()}, type, nullptr)};
      join.spec.keys = {{{kRowColumn, kRowColumn}, ModelSchema()->field(kRowColumn)->type()}};
      return join;
    };
    const ModelJoin first = join_on_row(JoinType::kSemi);
    const ModelJoin second = join_on_row(static_cast<JoinType>(random() % 6));
    std::array<std::vector<Row>, 3> tables;
    std::array<std::unique_ptr<Source>, 3> sources;
    for (size_t i = 0; i < tables.size(); ++i) {
      tables[i] = SomeOf(rows, size * 3 / 4, random);
      sources[i] = Distribute(tables[i], ModelSchema(), World(), random());
    }
    RankContext context = NewContext(1 + random() % 3, RandomSettings(random));
    auto joined = RunJoin(context, first.spec, JoinStrategy::kHash, kRight,
                          {std::move(sources[0]), std::move(sources[1])});
    const int64_t rows_before = context.comm.PrefixSum(context.counters[kRowsIn]).total;
    joined = RunJoin(context, second.spec, JoinStrategy::kHash, kSides[random() % 2],
                     {std::move(joined), std::move(sources[2])});
    const int64_t exchanged = context.comm.PrefixSum(context.counters[kRowsIn]).total - rows_before;
    in_place += size > 20 && exchanged == std::ssize(tables[2]);
    return Difference(
        Unordered(second.ByNestedLoop({first.ByNestedLoop({tables[0], tables[1]}), tables[2]})),
        Unordered(Collect(context, *joined)));
  });
  // With more ranks, these tables are so small that every key is hot, and hot keys move.
  EXPECT_TRUE(in_place > 0 || World().size() > 3);
}

}  // namespace
}  // namespace riffle::test
