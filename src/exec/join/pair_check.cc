#include <atomic>

#include <arrow/type.h>

#include "columns/take.h"
#include "exec/join/built_side.h"
#include "expr/evaluate.h"

namespace riffle {
namespace {

/// The columns of this many pairs stay in cache while the condition is evaluated.
constexpr size_t kCheckedPairs = 8 * kKiB;

/// However wide the rows are, fewer would spend their time on calling the condition.
constexpr size_t kLeastCheckedPairs = 256;

template <class T>
T Peek(T& shared) {
  return std::atomic_ref(shared).load(std::memory_order_relaxed);
}

template <class T>
void Poke(T& shared, std::type_identity_t<T> value) {
  std::atomic_ref(shared).store(value, std::memory_order_relaxed);
}

}  // namespace

/// One probing batch's way through its candidates.
///   candidates -> a buffer of pairs -> the condition -> marks, and pairs that wait for a batch
class BuiltSide::PairCheck {
 public:
  PairCheck(const BuiltSide& built, const Batch& probe, JoinIndex::Candidates candidates,
            const ProbeGoals& goals)
      : built_(built),
        probe_(probe),
        candidates_(std::move(candidates)),
        goals_(goals),
        entries_(built.index_.entries()),
        intervals_(built.index_.intervals()),
        stops_early_(goals.pairs == nullptr && goals.built_marks == nullptr),
        skips_marked_(goals.pairs == nullptr && !goals.probe_flags && !stops_early_ &&
                      !goals.built_marks->skips.empty()),
        batch_pairs_(built.PairsPerBatch(probe, built.context_.tuning.batch_rows)),
        capacity_(std::clamp(batch_pairs_, kLeastCheckedPairs, kCheckedPairs)),
        probe_rows_(batch_pairs_ + capacity_),
        built_rows_(batch_pairs_ + capacity_),
        flags_(Buffer::Filled(probe.rows, 0)) {
    if (const ExprPtr& condition = built.index_.unchecked()) columns_ = ColumnsOf(Exprs{condition});
  }

  /// To stop early, rows take turns with twice as many candidates each round.
  Buffer Run() && {
    PoolVector<uint32_t> open(probe_.rows);
    size_t count = 0;
    for (uint32_t row = 0; row < probe_.rows; ++row) {
      open[count] = row;
      count += candidates_.matches[row].count != 0;
    }
    for (uint64_t quota = stops_early_ ? 1 : UINT32_MAX; count > 0; quota *= 2) {
      for (const uint32_t row : Rows(open).first(std::exchange(count, 0))) {
        if (flags_.data()[row] == 0 && Offer(row, quota)) open[count++] = row;
      }
      Check();
    }
    Emit();
    return flags_;
  }

 private:
  /// Buffers up to `quota` candidates of a row, and returns whether it has more.
  bool Offer(uint32_t row, uint64_t quota) {
    Match& match = candidates_.matches[row];
    const uint32_t end = match.begin + match.count;
    const bool sifts = intervals_ != nullptr || skips_marked_;
    uint32_t entry = match.begin;
    while (quota > 0) {
      if (sifts) entry = Sift(row, entry, end);
      if (entry >= end) return false;
      const size_t room = checked_ + capacity_ - buffered_;
      const size_t count = sifts ? 1 : std::min<size_t>({end - entry, quota, room});
      for (size_t i = 0; i < count; ++i) {
        probe_rows_[buffered_ + i] = row;
        built_rows_[buffered_ + i] = entries_[entry + i];
      }
      buffered_ += count;
      entry += count;
      quota -= count;
      if (count == room) Check();
    }
    match = {entry, end - entry};
    return entry < end;
  }

  /// The first entry from `entry` on that is worth checking.
  uint32_t Sift(uint32_t row, uint32_t entry, uint32_t end) const {
    while (true) {
      if (intervals_ != nullptr) {
        entry = intervals_->NextReaching(candidates_.highs[row], entry, end);
      }
      const uint32_t unmarked = skips_marked_ ? SkipMarked(entry, end) : entry;
      if (unmarked == entry || intervals_ == nullptr) return unmarked;
      entry = unmarked;
    }
  }

  /// Leaves shortcuts behind, so that no one walks over the same marked entries again.
  uint32_t SkipMarked(uint32_t entry, uint32_t end) const {
    auto& [flags, skips] = *goals_.built_marks;
    const auto after = [&](uint32_t marked) { return std::max(marked + 1, Peek(skips[marked])); };
    uint32_t unmarked = entry;
    while (unmarked < end && Peek(flags.data()[entries_[unmarked]]) != 0) {
      unmarked = after(unmarked);
    }
    while (entry < unmarked) {
      const uint32_t next = after(entry);
      if (next < unmarked) Poke(skips[entry], unmarked);
      entry = next;
    }
    return unmarked;
  }

  /// Drops the buffered pairs that fail the condition, and notes the others.
  void Check() {
    if (buffered_ == checked_) return;
    built_.context_.comm.ThrowIfStopped();
    if (const ExprPtr& condition = built_.index_.unchecked()) {
      const PoolVector<uint32_t> passed = RowsWhereTrue(*condition, UncheckedPairs());
      for (buffered_ = checked_; const uint32_t pair : passed) {
        probe_rows_[buffered_] = probe_rows_[checked_ + pair];
        built_rows_[buffered_++] = built_rows_[checked_ + pair];
      }
    }
    for (size_t i = checked_; i < buffered_ && goals_.probe_flags; ++i) {
      flags_.data()[probe_rows_[i]] = 1;
    }
    for (size_t i = checked_; i < buffered_ && goals_.built_marks != nullptr; ++i) {
      char& flag = goals_.built_marks->flags.data()[built_rows_[i]];
      if (Peek(flag) == 0) Poke(flag, 1);
    }
    checked_ = buffered_;
    if (goals_.pairs == nullptr || checked_ + capacity_ > batch_pairs_) Emit();
  }

  /// The columns that the condition reads, in their places among both sides'.
  Batch UncheckedPairs() const {
    const int left_width = built_.join_.inputs[kLeft]->num_fields();
    const size_t count = buffered_ - checked_;
    Batch pairs{static_cast<int64_t>(count),
                std::vector<Column>(left_width + built_.join_.inputs[kRight]->num_fields())};
    for (const int column : columns_) {
      const Side side = column < left_width ? kLeft : kRight;
      const bool is_built = side == built_.side_;
      pairs.columns[column] =
          Take((is_built ? built_.rows_ : probe_).columns[column - side * left_width],
               Rows(is_built ? built_rows_ : probe_rows_).subspan(checked_, count));
    }
    return pairs;
  }

  void Emit() {
    for (size_t begin = 0; begin < checked_ && goals_.pairs != nullptr; begin += batch_pairs_) {
      const size_t count = std::min(batch_pairs_, checked_ - begin);
      built_.EmitPairs(probe_, Rows(probe_rows_).subspan(begin, count),
                       Rows(built_rows_).subspan(begin, count), built_.index_.table().is_unique(),
                       *goals_.pairs);
    }
    checked_ = buffered_ = 0;
  }

  const BuiltSide& built_;
  const Batch& probe_;
  JoinIndex::Candidates candidates_;
  const ProbeGoals& goals_;
  Rows entries_;
  const IntervalIndex* intervals_;
  bool stops_early_;
  bool skips_marked_;
  size_t batch_pairs_;
  size_t capacity_;
  std::vector<int> columns_;

  // Pairs that have passed, up to `checked_`; then candidates, up to `buffered_`.
  PoolVector<uint32_t> probe_rows_;
  PoolVector<uint32_t> built_rows_;
  size_t checked_ = 0;
  size_t buffered_ = 0;
  Buffer flags_;
};

Buffer BuiltSide::CheckCandidates(const Batch& probe, JoinIndex::Candidates candidates,
                                  const ProbeGoals& goals) const {
  return PairCheck(*this, probe, std::move(candidates), goals).Run();
}

}  // namespace riffle
