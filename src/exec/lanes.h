#pragma once

#include <functional>
#include <vector>

#include "columns/rebatcher.h"
#include "columns/source.h"
#include "comm/rank_context.h"
#include "exec/write_progress.h"
#include "io/output_format.h"

namespace riffle {

/// Cuts a rank's splits into runs of equal size. One thread writes each run, in order, to a file
/// or segment of its own, so threads and ranks never wait for one another.
class Lanes {
 public:
  /// Collective. Makes about `wanted` lanes on this rank, beside those that `progress`, which may
  /// be null, has from earlier runs.
  Lanes(RankContext& context, Source& source, int64_t wanted, const WriteProgress* progress);

  int64_t size() const { return std::ssize(lanes_); }

  /// The lane's place among those of all ranks, which is the order of their rows.
  int64_t number(int64_t lane) const { return numbering_.before + lane; }
  int64_t total() const { return numbering_.total; }

  /// Null unless an earlier run wrote the lane.
  const WrittenLane* earlier(int64_t lane) const { return lanes_[lane].earlier; }

  /// Streams a lane's rows, and releases its splits. Returns which splits it read: with a
  /// WriteProgress, an early stop ends it after the current one.
  WrittenLane Read(int64_t lane, const BatchSink& sink) const;

 private:
  struct Lane {
    int first_split;
    int end_split;
    const WrittenLane* earlier = nullptr;
  };

  RankContext& context_;
  Source& source_;
  bool may_stop_;
  std::vector<Lane> lanes_;
  Communicator::Sum numbering_;
};

/// Writes one segment, in batches of even size.
class SegmentWriter {
 public:
  SegmentWriter(RankContext& context, const OutputFormat& format, ByteSink sink, bool with_header);

  void Add(Batch batch) { rebatcher_.Add(std::move(batch)); }

  /// The offset counts from the first byte that this writer wrote.
  Segment Finish();
  int64_t size() const { return out_.size(); }

 private:
  OutputStream out_;
  int64_t header_bytes_;
  std::unique_ptr<SegmentEncoder> encoder_;
  Rebatcher rebatcher_;
};

}  // namespace riffle
