#pragma once

#include "io/dataset_reader.h"

namespace riffle {

/// A piece with the size of all its columns.
struct SizedPiece {
  /// The size of some of its rows.
  int64_t BytesOf(int64_t rows) const;

  FilePiece piece;
  int64_t bytes;
};

/// Cuts the pieces into equal shares by their weight, and returns that of one rank.
std::vector<SizedPiece> ShareOf(const DatasetReader& reader, const std::vector<SizedPiece>& pieces,
                                int rank, int ranks);

struct Splits {
  std::vector<Extent> extents;
  std::vector<std::vector<FilePiece>> pieces;
  bool has_exact_rows = true;
};

/// Cuts a rank's share at the ends of sections, and joins small pieces.
Splits PlanSplits(const RankContext& context, const DatasetReader& reader,
                  const std::vector<SizedPiece>& share);

}  // namespace riffle
