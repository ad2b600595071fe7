#pragma once

#include "columns/source.h"

namespace riffle {

/// Joins a source's splits into a few long runs for each thread, for work that gains from seeing
/// many rows. Later runs are shorter, so that threads finish together.
class SplitRuns {
 public:
  SplitRuns(std::unique_ptr<Source> source, int threads);

  const std::vector<Extent>& extents() const { return extents_; }

  /// Streams a run as ReadInPlace does, and releases its splits: each run is read once.
  void Consume(int run, const std::vector<int>& columns, const BatchSink& sink) const;

 private:
  std::unique_ptr<Source> source_;
  std::vector<int> first_splits_;
  std::vector<Extent> extents_;
};

}  // namespace riffle
