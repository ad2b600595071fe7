#include "io/scan_sample.h"

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "columns/take.h"

namespace riffle {
namespace {

constexpr int64_t kRowsPerPlace = 1024;
constexpr int64_t kLeastPlaces = 3;
constexpr int64_t kMostPlaces = 32;
constexpr int64_t kSplitsPerPlace = 24;

/// An optional test that more rows pass costs more than it saves.
constexpr double kMostPassing = 0.8;

/// What the sample says of one test.
struct Trial {
  double share() const { return passes.empty() ? 1 : 1.0 * passed / passes.size(); }

  std::vector<uint8_t> passes;  // Of each row.
  int64_t passed = 0;
  double cost = 1;  // Of a row, roughly.
};

double CostOf(const Batch& batch) {
  double cost = 0;
  for (const Column& column : batch.columns) {
    cost += column.layout == Column::kCoded ? 1 : 1 + 0.25 * column.ByteSize() / batch.rows;
  }
  return cost;
}

void Try(const RowTest& test, const Batch& batch, Trial& trial) {
  PoolVector<uint32_t> rows;
  try {
    rows = test.runs_user_code ? FirstRows(batch.rows) : test.select(batch);
  } catch (const Error&) {
    rows = FirstRows(batch.rows);  // The scan itself may never show it these rows.
  }
  const size_t before = trial.passes.size();
  trial.passes.resize(before + batch.rows);
  for (const uint32_t row : rows) trial.passes[before + row] = 1;
  trial.passed += std::ssize(rows);
  trial.cost = CostOf(batch) + (test.is_optional ? 2 : 0);
}

std::vector<Trial> TryAll(const DatasetReader& reader, const Splits& splits, const Tuning& tuning,
                          const std::vector<RowTest>& tests) {
  std::vector<int> columns;
  for (const RowTest& test : tests) std::ranges::copy(test.columns, std::back_inserter(columns));
  std::ranges::sort(columns);
  columns.erase(std::ranges::unique(columns).begin(), columns.end());

  const int64_t count = std::ssize(splits.pieces);
  const int64_t places =
      std::min(count, std::clamp(count / kSplitsPerPlace, kLeastPlaces, kMostPlaces));
  std::vector<Trial> trials(tests.size());
  for (int64_t place = 0; place < places; ++place) {
    const std::vector<FilePiece>& pieces = splits.pieces[(2 * place + 1) * count / (2 * places)];
    const Batch sample =
        reader.Peek(pieces[pieces.size() / 2], columns,
                    kRowsPerPlace * std::max<int64_t>(1, kLeastPlaces / places), tuning);
    for (size_t i = 0; i < tests.size() && sample.rows > 0; ++i) {
      std::vector<int> own = tests[i].columns;
      for (int& column : own) column = std::ranges::find(columns, column) - columns.begin();
      Try(tests[i], sample.Select(own), trials[i]);
    }
  }
  return trials;
}

}  // namespace

double ArrangeTests(const DatasetReader& reader, const Splits& splits, const Tuning& tuning,
                    std::vector<RowTest>& tests) {
  if (tests.empty()) return 1;
  const std::vector<Trial> trials = TryAll(reader, splits, tuning, tests);
  const auto rank = [&](int i) {
    return tests[i].can_fail ? std::numeric_limits<double>::infinity()
                             : trials[i].cost / (1.001 - trials[i].share());
  };
  std::vector<int> order = FirstIndices(tests.size());
  std::ranges::stable_sort(order, {}, rank);

  std::vector<RowTest> arranged;
  std::vector<uint8_t> passes(trials[0].passes.size(), 1);
  for (const int i : order) {
    if (tests[i].is_optional && trials[i].share() > kMostPassing) continue;
    arranged.push_back(std::move(tests[i]));
    std::ranges::transform(passes, trials[i].passes, passes.begin(), std::bit_and());
  }
  tests = std::move(arranged);
  return (std::ranges::fold_left(passes, 0, std::plus()) + 0.5) / (passes.size() + 0.5);
}

}  // namespace riffle
