#include "io/scan_splits.h"

#include <cmath>

namespace riffle {
namespace {

/// Moves a cut to the nearest end of a chunk, so that no chunk is decoded on both sides of it;
/// but not if chunks are so long that parts of `part_rows` would become uneven.
int64_t AtChunk(const TableFile& file, int64_t row, RowRange within, int64_t part_rows) {
  constexpr int64_t kLeastChunksPerPart = 2;
  const int64_t chunk = file.rows_per_chunk();
  if (row == within.begin || row == within.end || chunk > part_rows / kLeastChunksPerPart) {
    return row;
  }
  return std::clamp((row + chunk / 2) / chunk * chunk, within.begin, within.end);
}

}  // namespace

int64_t SizedPiece::BytesOf(int64_t rows) const {
  return std::llround(static_cast<double>(bytes) * rows / piece.rows.size());
}

std::vector<SizedPiece> ShareOf(const DatasetReader& reader, const std::vector<SizedPiece>& pieces,
                                int rank, int ranks) {
  const auto weight = [](const SizedPiece& whole) { return whole.bytes + whole.piece.rows.size(); };
  int64_t total = 0;
  for (const SizedPiece& whole : pieces) total += weight(whole);
  std::vector<SizedPiece> share;
  int64_t before = 0;
  for (const SizedPiece& whole : pieces) {
    const RowRange all = whole.piece.rows;
    const auto first_row_of = [&](int owner) -> int64_t {
      const __int128 into =
          std::clamp<int64_t>(ShareBegin(total, ranks, owner) - before, 0, weight(whole));
      const int64_t row = all.begin + into * all.size() / weight(whole);
      if (row == all.begin || row == all.end || reader.dataset().text) return row;
      const int64_t share_rows = __int128{total / ranks} * all.size() / weight(whole);
      return AtChunk(*reader.Open(whole.piece.file)->file, row, all, share_rows);
    };
    const RowRange rows{first_row_of(rank), first_row_of(rank + 1)};
    if (rows.size() > 0) share.push_back({{whole.piece.file, rows}, whole.BytesOf(rows.size())});
    before += weight(whole);
  }
  return share;
}

Splits PlanSplits(const RankContext& context, const DatasetReader& reader,
                  const std::vector<SizedPiece>& share) {
  int64_t share_bytes = 0;
  for (const SizedPiece& sized : share) share_bytes += sized.bytes;
  // Reading part of a section repeats some work, so it is cut only to keep all threads busy.
  const int64_t least_bytes = context.tuning.split_bytes;
  const int64_t most_bytes = std::max(least_bytes, share_bytes / (2 * context.threads - 1));

  Splits splits;
  const auto add = [&](const FilePiece& piece, int64_t bytes) {
    if (splits.extents.empty() || splits.extents.back().bytes + bytes > least_bytes) {
      splits.extents.emplace_back();
      splits.pieces.emplace_back();
    }
    splits.extents.back() += {piece.rows.size(), bytes};
    splits.pieces.back().push_back(piece);
  };
  for (const auto& [piece, bytes] : share) {
    if (const OpenFile* adopted = reader.Adopted(piece.file)) {
      adopted->ForEachSection({0, INT64_MAX}, [&](int section, RowRange rows, int64_t before) {
        add({piece.file, {before, before + rows.end}}, adopted->file->sections()[section].bytes);
      });
      continue;
    }
    if (bytes <= least_bytes) {
      add(piece, bytes);
      splits.has_exact_rows = false;  // It is not worth opening the file to find out.
      continue;
    }
    const auto open = reader.Open(piece.file);
    splits.has_exact_rows &= open->file->has_exact_rows();
    open->ForEachSection(piece.rows, [&](int section, RowRange rows, int64_t before) {
      const Extent& extent = open->file->sections()[section];
      const SizedPiece whole{{piece.file, {0, extent.rows}}, extent.bytes};
      const int64_t cuts = std::clamp<int64_t>(CeilDiv(whole.BytesOf(rows.size()), most_bytes), 1,
                                               std::min<int64_t>(rows.size(), context.threads));
      const auto first_row_of = [&](int64_t cut) {
        const int64_t row = rows.begin + ShareBegin(rows.size(), cuts, cut);
        return before + AtChunk(*open->file, row, rows, rows.size() / cuts);
      };
      for (int64_t cut = 0; cut < cuts; ++cut) {
        const RowRange part{first_row_of(cut), first_row_of(cut + 1)};
        add({piece.file, part}, whole.BytesOf(part.size()));
      }
    });
  }
  return splits;
}

}  // namespace riffle
