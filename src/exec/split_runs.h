#pragma once

#include "exec/stages.h"

namespace riffle {

/// Joins a source's splits into a few long runs for each thread, for work that gains from seeing
/// many rows. Later runs are shorter, so that threads finish together.
class SplitRuns {
 public:
  /// A stage that stops early finishes the runs that it has begun. So with a checkpoint, they have
  /// at most `splits_if_saved` splits.
  SplitRuns(const Stages& stages, std::unique_ptr<Source> source, int64_t splits_if_saved = 16);

  /// Makes a run of each split.
  explicit SplitRuns(std::unique_ptr<Source> source);

  const SchemaPtr& schema() const { return source_->schema(); }
  const std::vector<Extent>& extents() const { return extents_; }

  /// Streams a run as ReadInPlace does, and releases its splits: each run is read once.
  void Consume(int run, const std::vector<int>& columns, const BatchSink& sink) const;

 private:
  std::unique_ptr<Source> source_;
  std::vector<int> first_splits_;
  std::vector<Extent> extents_;
};

}  // namespace riffle
