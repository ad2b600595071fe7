#pragma once

#include <vector>

#include "base/tuning.h"
#include "columns/batch.h"

namespace riffle {

/// Evens out a stream: joins small batches and cuts large ones, keeping the order of rows.
class Rebatcher {
 public:
  Rebatcher(const Tuning& tuning, BatchSink out)
      : most_rows_(tuning.batch_rows), most_bytes_(tuning.batch_bytes), out_(std::move(out)) {}

  void Add(Batch batch);

  /// Passes on what is held back; call it at the end.
  void Flush();

 private:
  int64_t most_rows_;
  int64_t most_bytes_;
  BatchSink out_;
  std::vector<Batch> held_;
  int64_t held_rows_ = 0;
  int64_t held_bytes_ = 0;
};

}  // namespace riffle
