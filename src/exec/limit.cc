#include "exec/limit.h"

#include <fmt/format.h>

namespace riffle {
namespace {

constexpr int64_t kAll = INT64_MAX;

/// Some rows of a split, from `begin` to `end`, which is excluded.
struct Part {
  int split;
  int64_t begin;
  int64_t end;
};

/// Returns the number of the row at which it stopped.
int64_t ReadPart(const Source& source, const Part& part, std::span<const int> columns,
                 const BatchSink& sink) {
  int64_t row = 0;
  try {
    source.Read(part.split, columns, [&](const Batch& batch) {
      const int64_t begin = std::max<int64_t>(part.begin - row, 0);
      const int64_t end = std::min(part.end - row, batch.rows);
      if (begin < end) sink(batch.Slice(begin, end - begin));
      row += end;
      if (row == part.end) throw Stopped();
    });
  } catch (const Stopped&) {
    if (row < part.end) throw;
  }
  return row;
}

class LimitSource final : public Source {
 public:
  LimitSource(std::unique_ptr<Source> input, std::vector<Part> parts, bool is_counted)
      : Source(input->schema(), {}), input_(std::move(input)), parts_(std::move(parts)) {
    has_exact_rows_ = is_counted || input_->has_exact_rows();
    for (const Part& part : parts_) {
      const Extent& whole = input_->splits()[part.split];
      const int64_t end = part.end == kAll ? whole.rows : part.end;
      const int64_t rows = std::max<int64_t>(end - part.begin, 0);
      splits_.push_back({rows, whole.bytes / std::max<int64_t>(whole.rows, 1) * rows});
    }
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    ReadPart(*input_, parts_[split], columns, sink);
  }

  void Release(int split) override { input_->Release(parts_[split].split); }

 private:
  std::unique_ptr<Source> input_;
  std::vector<Part> parts_;
};

/// The sizes of the first splits, until they come to `wanted` rows; it counts no further than that.
std::vector<int64_t> CountFirstRows(RankContext& context, const Source& source, int64_t wanted) {
  const auto count = [&](int split, int64_t most) {
    if (source.has_exact_rows()) return std::min(source.splits()[split].rows, most);
    return ReadPart(source, {split, 0, most}, {},
                    [&](const Batch&) { context.comm.ThrowIfStopped(); });
  };
  std::vector<int64_t> counts;
  while (wanted > 0 && counts.size() < source.splits().size()) {
    // The first split is often enough. After that, more and more are counted at once.
    const size_t first = counts.size();
    const size_t more = source.has_exact_rows() ? 1 : std::min<size_t>(first + 1, context.threads);
    counts.resize(std::min(first + more, source.splits().size()));
    context.ForEachTask(counts.size() - first,
                        [&](int64_t i) { counts[first + i] = count(first + i, wanted); });
    for (size_t split = first; split < counts.size(); wanted -= counts[split++]) {
      if (wanted == 0) {
        counts.resize(split);
        break;
      }
      counts[split] = std::min(counts[split], wanted);
    }
  }
  return counts;
}

}  // namespace

std::unique_ptr<Source> Limit(RankContext& context, std::unique_ptr<Source> input, int64_t rows,
                              int64_t offset) {
  const bool has_end = rows < kAll - offset;
  const std::vector<int64_t> counts =
      CountFirstRows(context, *input, has_end ? offset + rows : offset);
  int64_t counted = 0;
  for (const int64_t count : counts) counted += count;

  std::vector<Part> parts;
  int64_t before = context.comm.PrefixSum(counted).before;
  for (int split = 0; split < counts.size(); before += counts[split++]) {
    const int64_t begin = std::max<int64_t>(offset - before, 0);
    if (has_end) {
      const int64_t end = std::min(offset + rows - before, counts[split]);
      if (begin < end) parts.push_back({split, begin, end});
    } else if (begin <= counts[split]) {
      parts.push_back({split, begin, kAll});
    }
  }
  for (int split = counts.size(); !has_end && split < input->splits().size(); ++split) {
    parts.push_back({split, 0, kAll});
  }
  return std::make_unique<LimitSource>(std::move(input), std::move(parts), has_end);
}

Pipeline Lower(Stages& stages, const LimitNode& node, const Plan& /*plan*/) {
  Pipeline pipeline = Lower(stages, *node.input);
  if (!stages.only_explains()) {
    pipeline.source = Limit(stages.context(), std::move(pipeline.source), node.rows, node.offset);
  }
  if (node.offset > 0) pipeline.name += fmt::format(" > offset {}", node.offset);
  if (node.rows < kAll) pipeline.name += fmt::format(" > limit {}", node.rows);
  return pipeline;
}

}  // namespace riffle
