#include "io/bucket_share.h"

#include "io/bucket_names.h"

namespace riffle {

BucketShare::BucketShare(const Communicator& comm, const Dataset& dataset, int count)
    : dataset_(dataset),
      count_(count),
      first_(ShareBegin(count, comm.size(), comm.rank())),
      end_(ShareBegin(count, comm.size(), comm.rank() + 1)) {}

int BucketShare::BucketOf(const SizedPiece& sized) const {
  return BucketOfFile(dataset_.paths[sized.piece.file]).value_or(0) % count_;
}

std::vector<SizedPiece> BucketShare::Own(std::vector<SizedPiece> pieces) const {
  std::erase_if(pieces, [&](const SizedPiece& sized) {
    const int bucket = BucketOf(sized);
    return bucket < first_ || bucket >= end_ || sized.piece.rows.size() == 0;
  });
  return pieces;
}

Splits BucketShare::PlanSplits(const RankContext& context, const DatasetReader& reader,
                               const std::vector<SizedPiece>& own, std::vector<int>& starts) const {
  std::vector<std::vector<SizedPiece>> by_bucket(end_ - first_);
  for (const SizedPiece& sized : own) by_bucket[BucketOf(sized) - first_].push_back(sized);
  Splits all;
  starts = {0};
  for (const std::vector<SizedPiece>& pieces : by_bucket) {
    Splits splits = riffle::PlanSplits(context, reader, pieces);
    std::ranges::copy(splits.extents, std::back_inserter(all.extents));
    std::ranges::move(splits.pieces, std::back_inserter(all.pieces));
    all.has_exact_rows &= splits.has_exact_rows;
    starts.push_back(static_cast<int>(all.extents.size()));
  }
  return all;
}

}  // namespace riffle
