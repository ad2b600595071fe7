#include "exec/operators.h"

#include <algorithm>

#include <arrow/type.h>

namespace riffle {
namespace {

class MeteredSource final : public Source {
 public:
  MeteredSource(std::unique_ptr<Source> input, std::shared_ptr<Meter> meter)
      : Source(input->schema(), input->splits()),
        input_(std::move(input)),
        meter_(std::move(meter)),
        counts_(splits_.size()) {
    has_exact_rows_ = input_->has_exact_rows();
    hashed_by_ = input_->hashed_by();
    meter_->total = extent().rows + std::ssize(splits_);  // An empty split is some work too.
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    const activity::Work readers = activity::Current();
    const activity::Scope own({activity::kCompute, &meter_->nanoseconds});
    const bool is_sample = std::ssize(columns) < schema()->num_fields();
    // Any read may be a sample, so the progress that it makes lasts only if Release follows.
    const Owner withdraws(nullptr, [&](void*) { Credit(split, 0, 0); });
    int64_t rows = 0;
    input_->Read(split, columns, [&](Batch batch) {
      rows += batch.rows;
      Count(split, rows);
      if (!is_sample) Credit(split, rows, std::min(rows, splits_[split].rows));
      const activity::Scope passed_on(readers);
      sink(std::move(batch));
    });
  }

  void Release(int split) override {
    Credit(split, counts_[split].rows, splits_[split].rows + 1);
    const activity::Scope own({activity::kCompute, &meter_->nanoseconds});
    input_->Release(split);
  }

 private:
  struct Counts {
    std::atomic<int64_t> rows = 0;  // The most that one read has given.
    std::atomic<int64_t> streamed_rows = 0;
    std::atomic<int64_t> done = 0;
  };

  void Count(int split, int64_t rows) const {
    for (int64_t known = counts_[split].rows; rows > known;) {
      if (!counts_[split].rows.compare_exchange_weak(known, rows)) continue;
      meter_->rows += rows - known;
      return;
    }
  }

  void Credit(int split, int64_t rows, int64_t done) const {
    meter_->streamed_rows += rows - counts_[split].streamed_rows.exchange(rows);
    meter_->done += done - counts_[split].done.exchange(done);
  }

  std::unique_ptr<Source> input_;
  std::shared_ptr<Meter> meter_;
  mutable std::vector<Counts> counts_;
};

}  // namespace

std::unique_ptr<Source> Metered(std::unique_ptr<Source> source, std::shared_ptr<Meter> meter) {
  return std::make_unique<MeteredSource>(std::move(source), std::move(meter));
}

std::vector<const Operator*> StageOutline::Operators() const {
  std::vector<const Operator*> all;
  for (std::vector<const Operator*> left = {&sink}; !left.empty();) {
    const Operator* next = all.emplace_back(left.back());
    left.pop_back();
    for (auto input = next->inputs.rbegin(); input != next->inputs.rend(); ++input) {
      left.push_back(input->get());
    }
  }
  return all;
}

}  // namespace riffle
