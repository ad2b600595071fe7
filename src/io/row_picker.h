#pragma once

#include "io/scan.h"
#include "io/table_file.h"

namespace riffle {

/// Applies tests to the batches of one read. Each column is decoded as late as possible, and only
/// for the rows that are left by then.
class RowPicker {
 public:
  RowPicker(const std::vector<RowTest>& tests, std::vector<int> wanted);

  /// The dataset's columns that a lazy batch must have, each once.
  const std::vector<int>& columns() const { return columns_; }

  /// The wanted columns of the rows that pass; without columns if none does.
  Batch Pick(const LazyBatch& lazy);

 private:
  /// A test of one coded column looks at each entry of the dictionary once.
  struct Verdicts {
    std::shared_ptr<const Column> dictionary;
    PoolVector<uint8_t> passes;
    bool null_passes = false;
  };

  struct Step {
    const RowTest* test;
    std::vector<int> places;  // In the lazy batch.
    Verdicts verdicts;
  };

  static PoolVector<uint32_t> SelectByCodes(Step& step, const Column& column);

  std::vector<int> columns_;
  std::vector<size_t> last_steps_;  // That need each column; the output counts as one.
  std::vector<Step> steps_;
  std::vector<int> wanted_;  // Places.
};

}  // namespace riffle
