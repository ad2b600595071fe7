#include "exec/limit.h"

#include <fmt/format.h>

namespace riffle {
namespace {

/// Reads up to `rows` rows of a split, and returns how many there were.
int64_t ReadFirst(const Source& source, int split, std::span<const int> columns, int64_t rows,
                  const BatchSink& sink) {
  int64_t left = rows;
  try {
    source.Read(split, columns, [&](const Batch& batch) {
      const int64_t count = std::min(left, batch.rows);
      sink(batch.Slice(0, count));
      left -= count;
      if (left == 0) throw Stopped();
    });
  } catch (const Stopped&) {
    if (left > 0) throw;
  }
  return rows - left;
}

class LimitSource final : public Source {
 public:
  LimitSource(std::unique_ptr<Source> input, std::vector<Extent> splits)
      : Source(input->schema(), std::move(splits)), input_(std::move(input)) {}

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    if (splits()[split].rows > 0) ReadFirst(*input_, split, columns, splits()[split].rows, sink);
  }

 private:
  std::unique_ptr<Source> input_;
};

}  // namespace

std::unique_ptr<Source> Limit(RankContext& context, std::unique_ptr<Source> input, int64_t rows) {
  std::vector<Extent> splits;
  int64_t counted = 0;
  while (counted < rows && splits.size() < input->splits().size()) {
    context.comm.ThrowIfStopped();
    const Extent& whole = input->splits()[splits.size()];
    const int64_t count = ReadFirst(*input, splits.size(), {}, rows - counted, [](const Batch&) {});
    splits.push_back({count, whole.bytes / std::max<int64_t>(whole.rows, 1) * count});
    counted += count;
  }
  int64_t left = rows - context.comm.PrefixSum(counted).before;
  for (size_t split = 0; split < splits.size(); left -= splits[split++].rows) {
    if (left <= 0) {
      splits.resize(split);
      break;
    }
    splits[split].rows = std::min(splits[split].rows, left);
  }
  return std::make_unique<LimitSource>(std::move(input), std::move(splits));
}

Pipeline Lower(Stages& stages, const LimitNode& node, const Plan& /*plan*/) {
  RankContext& context = stages.context();
  Pipeline pipeline = Lower(stages, *node.input);
  pipeline.source = Limit(context, std::move(pipeline.source), node.rows);
  pipeline.name += fmt::format(" > limit {}", node.rows);
  return pipeline;
}

}  // namespace riffle
