#include "exec/lanes.h"

#include <arrow/type.h>

#include "base/fault_point.h"
#include "comm/early_stop.h"

namespace riffle {

Lanes::Lanes(RankContext& context, Source& source, int64_t wanted, const WriteProgress* progress)
    : context_(context), source_(source), may_stop_(progress != nullptr) {
  const std::vector<Extent>& splits = source.splits();
  std::span<const WrittenLane> earlier;
  if (progress != nullptr) earlier = progress->earlier();
  int64_t bytes = source.extent().bytes;
  for (const WrittenLane& lane : earlier) {
    for (int split = lane.first_split; split < lane.end_split; ++split) {
      bytes -= splits[split].bytes;
    }
  }
  const double per_lane = static_cast<double>(bytes) / wanted;
  int64_t before = 0;
  int64_t made = 0;
  for (int split = 0; split < splits.size(); split = lanes_.back().end_split) {
    if (!earlier.empty() && earlier.front().first_split == split) {
      lanes_.push_back({split, earlier.front().end_split, &earlier.front()});
      earlier = earlier.subspan(1);
      continue;
    }
    const double middle = before + splits[split].bytes / 2.0;
    if (wanted >= std::ssize(splits) || lanes_.empty() || lanes_.back().earlier != nullptr ||
        (made < wanted && middle >= per_lane * made)) {
      lanes_.push_back({split, split});
      ++made;
    }
    ++lanes_.back().end_split;
    before += splits[split].bytes;
  }
  numbering_ = context.comm.PrefixSum(size());
}

WrittenLane Lanes::Read(int64_t lane, const BatchSink& sink) const {
  const std::vector<int> columns = FirstIndices(source_.schema()->num_fields());
  const int first = lanes_[lane].first_split;
  const int first_unwritten = std::ranges::find(lanes_, nullptr, &Lane::earlier)->first_split;
  int split = first;
  for (; split < lanes_[lane].end_split; ++split) {
    // Each run writes something, so that even the shortest ones add up.
    if (may_stop_ && split != first_unwritten && early_stop::IsRequested()) break;
    source_.Read(split, columns, [&](Batch batch) {
      context_.comm.ThrowIfStopped();
      context_.counters[kRowsIn] += batch.rows;
      sink(std::move(batch));
    });
    source_.Release(split);
    FaultPoint("split-written");
  }
  return {first, split};
}

SegmentWriter::SegmentWriter(RankContext& context, const OutputFormat& format, ByteSink sink,
                             bool with_header)
    : out_(std::move(sink)),
      encoder_(format.NewSegment(out_)),
      rebatcher_(context.tuning, [this, &context](const Batch& batch) {
        encoder_->Add(batch);
        context.counters[kRowsOut] += batch.rows;
        context.counters[kRowsWritten] += batch.rows;
      }) {
  if (with_header) out_.Write(format.Header());
  header_bytes_ = out_.size();
}

Segment SegmentWriter::Finish() {
  rebatcher_.Flush();
  Segment segment{header_bytes_, encoder_->Finish()};
  out_.Flush();
  return segment;
}

}  // namespace riffle
