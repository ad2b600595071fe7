#pragma once

#include <memory>
#include <mutex>

#include "columns/source.h"
#include "comm/rank_context.h"

namespace riffle {

/// Reads a source ahead and keeps its splits in memory, up to `most_bytes` of the budget. That
/// tells their true size, and improves the estimates for the rest, which are read as before.
/// It gives up early on a source that is plainly too large.
class HeldSource final : public Source {
 public:
  HeldSource(RankContext& context, std::unique_ptr<Source> input, int64_t most_bytes);

  /// Whether all of this rank's splits are held.
  bool is_whole() const { return has_exact_rows_; }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override;
  void Release(int split) override;

 private:
  struct Held {
    std::vector<Batch> batches;
    int64_t reserved_bytes = 0;
    bool is_complete = false;
  };

  void Hold(int split);
  bool Reserve(Held& held, int64_t bytes);
  void Drop(Held& held);
  void CorrectEstimates();

  RankContext& context_;
  std::unique_ptr<Source> input_;
  int64_t most_bytes_;
  std::vector<Held> held_;

  std::mutex mutex_;  // Guards what follows.
  Reservation memory_;
  int64_t reserved_bytes_ = 0;
  Extent expected_;  // Of the complete splits, as the input estimated them.
  Extent found_;     // Of the same, as they turned out.
  std::atomic<bool> is_full_ = false;
};

}  // namespace riffle
