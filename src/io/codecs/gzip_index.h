#pragma once

#include <map>
#include <vector>

#include "comm/rank_context.h"
#include "io/codecs/gzip.h"

namespace riffle {

/// A rank's bytes of a gzip file. In rank order, the shares of a file tile it.
struct GzipShare {
  fs::path path;
  int64_t begin;
  int64_t end;
  int64_t spacing;      ///< The compressed bytes to aim for in a stretch.
  int64_t least_first;  ///< The least text in the file's first stretch.
};

struct GzipStretch {
  GzipPoint start;
  int64_t text_begin;
  int64_t text_end;
};

/// Cuts gzip files that have no index into stretches that inflate on their own.
///
///   find a block in each thread's bytes -> trace up to the next thread's block -> resolve windows
///
/// Collective. Takes and gives this rank's part of each file, by the file's number. A file is left
/// out, on all its ranks, if the traces do not join: it is damaged, or a block was guessed wrongly.
/// Memory: a window for each stretch of the rank, and one for each rank.
std::map<int, std::vector<GzipStretch>> IndexGzipFiles(RankContext& context,
                                                       const std::map<int, GzipShare>& shares);

}  // namespace riffle
