#pragma once

#include <optional>

#include "kernels/range_classifier.h"

namespace riffle {

/// Passes on some rows of a stream, among which are the first `wanted` in the order of `keys`. Rows
/// that tie stay in order.
class Candidates {
 public:
  Candidates(std::vector<SortKey> keys, int64_t wanted, const arrow::Schema& schema,
             int64_t most_bytes, BatchSink sink)
      : keys_(std::move(keys)),
        wanted_(wanted),
        schema_(schema),
        most_bytes_(most_bytes),
        sink_(std::move(sink)) {}

  void Add(const Batch& batch);
  void Flush();

 private:
  Keys KeysIn(const Batch& batch) const { return KeysOf(batch, schema_, keys_); }
  uint64_t NullWord() const { return keys_[0].nulls_first ? 0 : UINT64_MAX; }
  Batch Best(const Batch& batch) const;
  void Prune();
  PoolVector<uint32_t> RowsBeforeBar(const Batch& batch) const;

  std::vector<SortKey> keys_;
  int64_t wanted_;
  const arrow::Schema& schema_;
  int64_t most_bytes_;
  BatchSink sink_;

  std::vector<Batch> held_;
  int64_t held_rows_ = 0;
  int64_t held_bytes_ = 0;
  std::optional<RangeClassifier> bar_;  // The worst of the best rows, once there are enough.
  uint64_t bar_word_ = 0;
};

}  // namespace riffle
