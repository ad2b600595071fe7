#include "exec/lanes.h"

#include <arrow/type.h>

namespace riffle {

Lanes::Lanes(RankContext& context, Source& source, int64_t wanted)
    : context_(context), source_(source) {
  const std::vector<Extent>& splits = source.splits();
  const double per_lane = static_cast<double>(source.extent().bytes) / wanted;
  int64_t before = 0;
  for (int split = 0; split < splits.size(); before += splits[split++].bytes) {
    const double middle = before + splits[split].bytes / 2.0;
    const int64_t lanes = std::ssize(first_splits_);
    if (wanted >= std::ssize(splits) || (lanes < wanted && middle >= per_lane * lanes)) {
      first_splits_.push_back(split);
    }
  }
  first_splits_.push_back(static_cast<int>(splits.size()));
  numbering_ = context.comm.PrefixSum(size());
}

void Lanes::Read(int64_t lane, const BatchSink& sink) const {
  const std::vector<int> columns = FirstIndices(source_.schema()->num_fields());
  for (int split = first_splits_[lane]; split < first_splits_[lane + 1]; ++split) {
    source_.Read(split, columns, [&](Batch batch) {
      context_.comm.ThrowIfStopped();
      context_.counters[kRowsIn] += batch.rows;
      sink(std::move(batch));
    });
    source_.Release(split);
  }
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
