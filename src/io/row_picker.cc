#include "io/row_picker.h"

#include <unordered_map>

#include "columns/take.h"

namespace riffle {
namespace {

size_t RowsWithPassingCodes(const uint32_t* __restrict codes, uint32_t rows,
                            const uint8_t* __restrict passes, uint32_t* __restrict out) {
  size_t count = 0;
#pragma GCC unroll 8
  for (uint32_t row = 0; row < rows; ++row) {
    out[count] = row;
    count += passes[codes[row]];
  }
  return count;
}

}  // namespace

RowPicker::RowPicker(const std::vector<RowTest>& tests, std::vector<int> wanted)
    : wanted_(std::move(wanted)) {
  std::unordered_map<int, int> places;
  const auto to_place = [&](int& column) {
    const auto [known, is_new] = places.try_emplace(column, columns_.size());
    if (is_new) columns_.push_back(column);
    last_steps_.resize(columns_.size());
    column = known->second;
    last_steps_[column] = steps_.size();
  };
  for (const RowTest& test : tests) {
    Step step{&test, test.columns};
    std::ranges::for_each(step.places, to_place);
    steps_.push_back(std::move(step));
  }
  std::ranges::for_each(wanted_, to_place);
}

PoolVector<uint32_t> RowPicker::SelectByCodes(Step& step, const Column& column) {
  auto& [dictionary, passes, null_passes] = step.verdicts;
  if (dictionary != column.dictionary) {
    dictionary = column.dictionary;
    passes.assign(dictionary->size, 0);
    for (const uint32_t code : step.test->select({dictionary->size, {*dictionary}})) {
      passes[code] = 1;
    }
    Column null = dictionary->Slice(0, 1);
    null.validity = Buffer::Filled(1, 0);
    null_passes = !step.test->select({1, {null}}).empty();
  }
  PoolVector<uint32_t> rows(column.size);
  size_t count = 0;
  if (column.validity) {
    for (uint32_t row = 0; row < column.size; ++row) {
      rows[count] = row;
      count += column.valid()[row] != 0 ? passes[column.codes()[row]] : null_passes;
    }
  } else {
    count = RowsWithPassingCodes(column.codes(), column.size, passes.data(), rows.data());
  }
  rows.resize(count);
  return rows;
}

Batch RowPicker::Pick(const LazyBatch& lazy) {
  int64_t rows = lazy.rows;
  PoolVector<uint32_t> left;  // Empty while all are.
  std::vector<Column> held(columns_.size());
  const auto column_at = [&](int place) -> Column& {
    if (held[place].size == 0) held[place] = lazy.take(place, left.empty() ? Selection() : left);
    return held[place];
  };
  const auto batch_of = [&](const std::vector<int>& places) {
    Batch batch{rows, {}};
    for (const int place : places) {
      Column& column = column_at(place);
      column = Expanded(column);
      batch.columns.push_back(column);
    }
    return batch;
  };
  const auto goes_by_codes = [&](const Step& step) {
    if (step.places.size() != 1 || step.test->can_fail) return false;
    const auto& dictionary = column_at(step.places[0]).dictionary;
    return dictionary && (dictionary == step.verdicts.dictionary || dictionary->size <= 2 * rows);
  };

  for (size_t i = 0; i < steps_.size(); ++i) {
    Step& step = steps_[i];
    PoolVector<uint32_t> passed = goes_by_codes(step) ? SelectByCodes(step, held[step.places[0]])
                                                      : step.test->select(batch_of(step.places));
    if (passed.empty()) return {};
    if (std::ssize(passed) == rows) continue;
    rows = std::ssize(passed);
    for (size_t place = 0; place < held.size(); ++place) {
      if (held[place].size > 0 && last_steps_[place] > i) held[place] = Take(held[place], passed);
    }
    if (!left.empty()) {
      for (uint32_t& row : passed) row = left[row];
    }
    left = std::move(passed);
  }
  return batch_of(wanted_);
}

}  // namespace riffle
