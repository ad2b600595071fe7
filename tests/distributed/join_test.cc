#include "exec/join/join.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "shuffle/exchange.h"
#include "support/harness.h"

namespace riffle::test {
namespace {

bool Matches(const JoinSpec& spec, const Row& left, const Row& right) {
  return std::ranges::all_of(spec.keys, [&](const JoinSpec::Key& key) {
    const Cell& a = left[key.columns[kLeft]];
    const Cell& b = right[key.columns[kRight]];
    return a.index() != 0 && b.index() != 0 && Compare(a, b) == 0;
  });
}

std::vector<Row> NestedLoopJoin(const JoinSpec& spec, const BySide<std::vector<Row>>& tables) {
  std::vector<Row> result;
  const auto emit = [&](const Row* left, const Row* right) {
    Row& row = result.emplace_back();
    for (const auto [from_left, from_right] : spec.outputs) {
      row.push_back(left != nullptr && from_left >= 0     ? (*left)[from_left]
                    : right != nullptr && from_right >= 0 ? (*right)[from_right]
                                                          : Cell());
    }
  };
  const std::string_view type = kJoinTypeNames[static_cast<int>(spec.type)];
  const auto is = [&](auto... types) { return ((type == types) || ...); };
  std::vector<bool> right_matched(tables[kRight].size());
  for (const Row& left : tables[kLeft]) {
    bool matched = false;
    for (size_t i = 0; i < right_matched.size(); ++i) {
      if (!Matches(spec, left, tables[kRight][i])) continue;
      right_matched[i] = matched = true;
      if (!is("semi", "anti")) emit(&left, &tables[kRight][i]);
    }
    if (matched ? is("semi") : is("left", "full", "anti")) emit(&left, nullptr);
  }
  for (size_t i = 0; i < right_matched.size(); ++i) {
    if (!right_matched[i] && is("right", "full")) emit(nullptr, &tables[kRight][i]);
  }
  return result;
}

std::vector<std::string> Unordered(const std::vector<Row>& rows) {
  std::vector<std::string> lines = Spell(rows);
  std::ranges::sort(lines);
  return lines;
}

/// Either side may be the one that is broadcast, or exchanged first.
std::unique_ptr<Source> RunJoin(RankContext& context, const JoinSpec& spec, Side first,
                                BySide<std::unique_ptr<Source>>& sources) {
  if (spec.strategy == JoinStrategy::kBroadcast) {
    auto joined = BroadcastJoin(context, spec, first, *sources[first], sources[Other(first)]);
    if (joined) return joined;
  }
  HotKeys hot = HotKeys::Find(context, spec, {sources[kLeft].get(), sources[kRight].get()});
  ShuffleJoin join(context, spec, {spec.strategy, first}, std::move(hot),
                   {TotalExtent(context, *sources[kLeft]), TotalExtent(context, *sources[kRight])});
  for (const Side side : {first, Other(first)}) join.Exchange(side, *sources[side]);
  return join.Finish();
}

std::string CheckJoin(JoinType type, JoinStrategy strategy, Random& random, size_t size) {
  const std::vector<JoinKey> pairs = {{"int", "int"},     {"double", "double"}, {"text", "text"},
                                      {"coded", "coded"}, {"text", "coded"},    {"row", "int"},
                                      {"row", "row"}};
  JoinOptions options{.type = type, .strategy = strategy};
  if (type != JoinType::kCross) {
    std::ranges::sample(pairs, std::back_inserter(options.on), 1 + random() % 3 / 2, random);
  }
  const JoinSpec spec =
      JoinSpec::Resolve({ModelSchema(), ModelSchema()}, {"left", "right"}, options);

  // The sides share a distribution, so that keys meet; some are all NULL, unique or hot.
  const std::vector<Row> rows = RandomRows(random, type == JoinType::kCross ? size / 8 : size);
  BySide<std::vector<Row>> tables;
  BySide<std::unique_ptr<Source>> sources;
  for (const Side side : kSides) {
    std::ranges::sample(rows, std::back_inserter(tables[side]),
                        rows.size() >> random() % 4 * (side + 1), random);
    sources[side] = Distribute(tables[side], ModelSchema(), World(), random());
  }
  RankContext context = NewContext(1 + random() % 3, RandomSettings(random));
  const auto joined = RunJoin(context, spec, kSides[random() % 2], sources);
  return Difference(Unordered(NestedLoopJoin(spec, tables)), Unordered(Collect(context, *joined)));
}

class JoinTest : public testing::TestWithParam<std::tuple<int, JoinStrategy>> {};

TEST_P(JoinTest, GivesTheRowsOfANestedLoop) {
  ForAll(500, [](Random& random, size_t size) {
    return CheckJoin(static_cast<JoinType>(std::get<0>(GetParam())), std::get<1>(GetParam()),
                     random, size);
  });
}

std::string NameOf(const testing::TestParamInfo<JoinTest::ParamType>& test) {
  const auto [type, strategy] = test.param;
  return std::string(kJoinTypeNames[type]) + '_' + kJoinStrategyNames[static_cast<int>(strategy)];
}

INSTANTIATE_TEST_SUITE_P(All, JoinTest,
                         testing::Combine(testing::Range<int>(0, kJoinTypeNames.size()),
                                          testing::Values(JoinStrategy::kBroadcast,
                                                          JoinStrategy::kHash,
                                                          JoinStrategy::kMerge)),
                         NameOf);

}  // namespace
}  // namespace riffle::test
