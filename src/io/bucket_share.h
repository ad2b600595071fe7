#pragma once

#include "io/scan_splits.h"

namespace riffle {

/// A rank's share of a table whose files all name their buckets: a run of `count` buckets, which
/// is the table's number of them or divides it.
class BucketShare {
 public:
  BucketShare(const Communicator& comm, const Dataset& dataset, int count);

  std::vector<SizedPiece> Own(std::vector<SizedPiece> pieces) const;

  /// Splits of one bucket each, bucket by bucket. `starts` gets the first of each, and the end.
  Splits PlanSplits(const RankContext& context, const DatasetReader& reader,
                    const std::vector<SizedPiece>& own, std::vector<int>& starts) const;

 private:
  int BucketOf(const SizedPiece& sized) const;

  const Dataset& dataset_;
  int count_;
  int first_;
  int end_;
};

}  // namespace riffle
