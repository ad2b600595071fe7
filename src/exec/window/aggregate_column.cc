// Aggregates over frames. The frames of a piece are merged from a strip of states: one for each of
// its own rows, and outside it one for each stretch within which no frame begins or ends.

#include <numeric>

#include "base/byte_size.h"
#include "columns/take.h"
#include "exec/window/frame_bound.h"
#include "expr/evaluate.h"
#include "expr/window/frame_merger.h"
#include "expr/window/frame_percentiles.h"

namespace riffle {
namespace {

/// Frames as places in the strip.
struct Frames {
  /// Keeps one of each run of equal frames, and returns which of those each was.
  PoolVector<uint32_t> RemoveRepeats() {
    PoolVector<uint32_t> kept(begins.size());
    uint32_t last = kept[0] = 0;
    for (size_t i = 1; i < kept.size(); ++i) {
      last += begins[i] != begins[last] || ends[i] != ends[last] ? 1 : 0;
      begins[last] = begins[i];
      ends[last] = ends[i];
      kept[i] = last;
    }
    begins.resize(last + 1);
    ends.resize(last + 1);
    return kept;
  }

  PoolVector<uint32_t> begins;
  PoolVector<uint32_t> ends;
};

struct Strip {
  void Append(Batch states) {
    size += states.rows;
    parts.push_back(std::move(states));
  }

  std::vector<Batch> parts;
  uint32_t size = 0;
  uint32_t own_place = 0;       ///< Of the piece's first row.
  Positions cuts;               ///< Frames' bounds that are not inside the piece, in order.
  PoolVector<uint32_t> places;  ///< Of the cuts that the strip has reached.
};

class FrameAggregator final : public WindowColumn {
 public:
  FrameAggregator(const WindowNode& node, const WindowCall& call)
      : aggregates_(call.call),
        columns_(ColumnsOf(aggregates_.inputs())),
        frame_(call.frame),
        start_(node, frame_, false),
        end_(node, frame_, true) {
    if (FramePercentiles::Suits(call.call)) percentiles_.emplace(call.call);
  }

  std::vector<int> inputs() const override { return start_.WithInputs(end_.WithInputs(columns_)); }
  bool uses_peers() const override { return !frame_.by_rows; }
  bool has_large_results() const override {
    return aggregates_.has_large_states() && !percentiles_;
  }

  std::vector<ColumnType> summary_types() const override {
    std::vector<ColumnType> types(aggregates_.state_types().size());
    std::ranges::transform(aggregates_.state_types(), types.begin(),
                           [](const TypePtr& type) { return TypeOf(*type); });
    return types;
  }

  std::optional<Batch> Summarize(const Batch& rows) const override {
    constexpr int64_t kLargestSummaryBytes = 4 * kKiB;
    if (start_.shift() && end_.shift() && *end_.shift() - *start_.shift() < rows.rows) {
      return std::nullopt;  // No frame is that long.
    }
    Accumulators all(aggregates_, 1);
    all.Update(Evaluate(aggregates_.inputs(), rows));
    Batch state = aggregates_.StatesOf(all);
    if (aggregates_.keeps_rows() && state.ByteSize() > kLargestSummaryBytes) return std::nullopt;
    return state;
  }

  void Prepare(const Directory& directory, const Summaries& summaries) override {
    start_.Prepare(directory);
    end_.Prepare(directory);
    summaries_ = &summaries;
    summaries_before_.assign(summaries.is_given.size() + 1, 0);
    std::inclusive_scan(summaries.is_given.begin(), summaries.is_given.end(),
                        summaries_before_.begin() + 1, std::plus(), 0);
  }

  void ListNeeds(const Directory& directory, int piece, const Need& need) const override {
    const FrameBound::Reach starts = start_.ReachOf(directory, piece);
    const FrameBound::Reach ends = end_.ReachOf(directory, piece);
    start_.ListCutPieces(directory, starts, need);
    end_.ListCutPieces(directory, ends, need);
    if (starts.least >= ends.greatest) return;
    const int first = directory.PieceAt(starts.least);
    const int end = directory.PieceAt(ends.greatest - 1) + 1;
    if (summaries_before_[end] - summaries_before_[first] == end - first) return;
    for (int i = first; i < end; ++i) {
      if (summaries_->is_given[i] == 0) need(i);
    }
  }

  ResultSlices Compute(const OpenPiece& open) const override {
    Frames frames;
    const Batch states = StatesAndFrames(open, frames);
    FrameMerger merger(aggregates_, states);
    if (has_large_results()) return LazySlices(std::move(merger), std::move(frames));
    PoolVector<uint32_t> kept;
    if (!frame_.by_rows || IsWholePartition(frame_)) kept = frames.RemoveRepeats();
    const Column results = percentiles_ ? percentiles_->Results(states, frames.begins, frames.ends)
                                        : ResultsOf(merger.Merge(frames.begins, frames.ends));
    return SlicesOf(results.size == open.rows.rows ? results : Take(results, kept));
  }

 private:
  Batch StatesOf(const Batch& rows) const {
    return aggregates_.StatesOfRows(Evaluate(aggregates_.inputs(), rows));
  }
  Column ResultsOf(const Batch& states) const { return aggregates_.Results(states).columns[0]; }

  ResultSlices LazySlices(FrameMerger merger, Frames frames) const {
    PoolVector<uint32_t> kept = frames.RemoveRepeats();
    return [this, merger = std::move(merger), frames = std::move(frames), kept = std::move(kept),
            latest = Column(),
            done = uint32_t{0}](int64_t begin, int64_t count, int64_t& bytes) mutable {
      // A frame that the slice before ended with is not merged again.
      const uint32_t first = kept[begin];
      const uint32_t end = kept[begin + count - 1] + 1;
      std::vector<Column> parts;
      if (first < done) parts.push_back(latest);
      if (done < end) {
        const Batch states = merger.Merge(Rows(frames.begins).subspan(done, end - done),
                                          Rows(frames.ends).subspan(done, end - done));
        constexpr int64_t kWorkPerStateByte = 8;
        bytes += kWorkPerStateByte * states.ByteSize();
        parts.push_back(ResultsOf(states));
        latest = parts.back().Slice(states.rows - 1, 1);
        done = end;
      }
      PoolVector<uint32_t> rows(count);
      for (int64_t i = 0; i < count; ++i) rows[i] = kept[begin + i] - first;
      Column results = Take(Concatenate(parts), rows);
      bytes += results.ByteSize();
      return results;
    };
  }

  Batch StatesAndFrames(const OpenPiece& open, Frames& frames) const {
    const Piece& piece = open.piece();
    const Positions begins = start_.Find(open);
    const Positions ends = end_.Find(open);
    frames = {PoolVector<uint32_t>(piece.rows), PoolVector<uint32_t>(piece.rows)};
    if (piece.group.size() == 1) {
      for (size_t i = 0; i < begins.size(); ++i) {
        frames.begins[i] = begins[i] - piece.begin;
        frames.ends[i] = std::max(begins[i], ends[i]) - piece.begin;
      }
      return StatesOf(open.rows);
    }

    const auto is_inside = [first = piece.begin, end = piece.end](int64_t position) {
      return position > first && position < end;
    };
    Strip strip;
    int64_t low = INT64_MAX;
    int64_t high = 0;
    for (const Positions* bounds : {&begins, &ends}) {
      for (size_t i = 0; i < begins.size(); ++i) {
        if (begins[i] >= ends[i]) continue;
        const int64_t position = (*bounds)[i];
        low = std::min(low, position);
        high = std::max(high, position);
        if (is_inside(position) || (!strip.cuts.empty() && strip.cuts.back() == position)) continue;
        strip.cuts.push_back(position);
      }
    }
    std::ranges::sort(strip.cuts);
    strip.cuts.erase(std::ranges::unique(strip.cuts).begin(), strip.cuts.end());
    if (low > high) {
      strip.Append(Accumulators(aggregates_, 1).States());
    } else {
      Fill(strip, open, low, high);
    }

    const auto place = [&](const Positions& bounds, PoolVector<uint32_t>& out) {
      const int64_t own_shift = strip.own_place - piece.begin;
      size_t cut = 0;
      for (size_t i = 0; i < begins.size(); ++i) {
        if (begins[i] >= ends[i]) {
          out[i] = 0;
        } else if (is_inside(bounds[i])) {
          out[i] = bounds[i] + own_shift;
        } else {
          while (strip.cuts[cut] < bounds[i]) ++cut;
          while (strip.cuts[cut] > bounds[i]) --cut;
          out[i] = strip.places[cut];
        }
      }
    };
    place(begins, frames.begins);
    place(ends, frames.ends);
    return Concatenate(strip.parts);
  }

  /// Adds states for the rows from `low` to `high`.
  void Fill(Strip& strip, const OpenPiece& open, int64_t low, int64_t high) const {
    const std::vector<Piece>& pieces = open.directory.pieces;
    const auto next_cut = [&] {
      return strip.places.size() < strip.cuts.size() ? strip.cuts[strip.places.size()] : high;
    };
    for (int i = open.directory.PieceAt(low); i < std::ssize(pieces) && pieces[i].begin < high;) {
      if (next_cut() == pieces[i].begin) strip.places.push_back(strip.size);
      int end = i;
      while (end < std::ssize(pieces) && end != open.index && summaries_->is_given[end] != 0 &&
             pieces[end].end <= next_cut()) {
        ++end;
      }
      if (end > i) {
        strip.Append(summaries_->values.Slice(summaries_before_[i], end - i));
      } else if (i == open.index) {
        strip.own_place = strip.size;
        strip.Append(StatesOf(open.rows));
      } else {
        const int64_t from = std::max(low, pieces[i].begin);
        const int64_t to = std::min(high, pieces[i].end);
        PoolVector<uint32_t> stretches(1, 0);
        while (next_cut() < to) {
          if (next_cut() > from) stretches.push_back(next_cut() - from);
          strip.places.push_back(strip.size + stretches.size() - 1);
        }
        stretches.push_back(to - from);
        const Batch rows = open.Read(i, columns_).Slice(from - pieces[i].begin, to - from);
        strip.Append(Compacted(
            FrameMerger(aggregates_, StatesOf(rows))
                .Merge(Rows(stretches).first(stretches.size() - 1), Rows(stretches).subspan(1))));
      }
      i = std::max(end, i + 1);
    }
    strip.places.resize(strip.cuts.size(), strip.size);
  }

  FrameAggregate aggregates_;
  std::optional<FramePercentiles> percentiles_;
  std::vector<int> columns_;
  WindowFrame frame_;
  FrameBound start_;
  FrameBound end_;
  const Summaries* summaries_ = nullptr;
  std::vector<int> summaries_before_;  // For each piece, and the end.
};

}  // namespace

std::unique_ptr<WindowColumn> AggregateColumn(const WindowNode& node, const WindowCall& call) {
  return std::make_unique<FrameAggregator>(node, call);
}

}  // namespace riffle
