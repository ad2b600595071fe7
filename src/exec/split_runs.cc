#include "exec/split_runs.h"

#include "exec/project.h"

namespace riffle {

SplitRuns::SplitRuns(const Stages& stages, std::unique_ptr<Source> source, int64_t splits_if_saved)
    : source_(std::move(source)) {
  const int threads = stages.context().threads;
  const int64_t most_splits = stages.saved() != nullptr ? splits_if_saved : INT64_MAX;
  const std::vector<double> shares =
      threads == 1 ? std::vector{1.0} : std::vector{12 / 16.0, 3 / 16.0, 1 / 16.0};
  const std::vector<Extent>& splits = source_->splits();
  const double total = source_->extent().rows + std::ssize(splits);
  double before = 0;
  double run_end = 0;
  for (int split = 0; split < splits.size(); ++split) {
    const double weight = splits[split].rows + 1;
    if (before + weight / 2 > run_end || split - first_splits_.back() == most_splits) {
      const size_t round = std::min(extents_.size() / threads, shares.size() - 1);
      run_end = before + total * shares[round] / threads;
      first_splits_.push_back(split);
      extents_.emplace_back();
    }
    extents_.back() += splits[split];
    before += weight;
  }
  first_splits_.push_back(static_cast<int>(splits.size()));
}

SplitRuns::SplitRuns(std::unique_ptr<Source> source)
    : source_(std::move(source)),
      first_splits_(FirstIndices(source_->splits().size() + 1)),
      extents_(source_->splits()) {}

void SplitRuns::Consume(int run, const std::vector<int>& columns, const BatchSink& sink) const {
  for (int split = first_splits_[run]; split < first_splits_[run + 1]; ++split) {
    ReadInPlace(*source_, split, columns, sink);
    source_->Release(split);
  }
}

}  // namespace riffle
