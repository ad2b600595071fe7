#include "exec/join/held_source.h"

#include <cmath>

#include <arrow/type.h>

#include "columns/take.h"

namespace riffle {
namespace {

int64_t DictionaryBytes(const Batch& batch, const Batch* before) {
  int64_t bytes = 0;
  for (size_t i = 0; i < batch.columns.size(); ++i) {
    const auto& dictionary = batch.columns[i].dictionary;
    if (dictionary && (before == nullptr || before->columns[i].dictionary != dictionary)) {
      bytes += dictionary->ByteSize();
    }
  }
  return bytes;
}

int64_t Scaled(int64_t value, int64_t found, int64_t expected) {
  constexpr double kMost = 0x1p46;
  return std::llround(std::min(kMost, value * (found + 1.0) / (expected + 1.0)));
}

}  // namespace

HeldSource::HeldSource(RankContext& context, std::unique_ptr<Source> input, int64_t most_bytes)
    : Source(input->schema(), input->splits()),
      context_(context),
      input_(std::move(input)),
      most_bytes_(most_bytes),
      held_(splits_.size()),
      memory_(context.budget) {
  hashed_by_ = input_->hashed_by();
  const int64_t expected_bytes = extent().bytes;
  context.ForEachTask(splits_.size(), [&](int64_t split) {
    if (is_full_) return;
    Hold(split);
    const std::lock_guard lock(mutex_);
    if (found_.bytes > most_bytes_ / 16 &&
        Scaled(expected_bytes, found_.bytes, expected_.bytes) > 3 * most_bytes_) {
      is_full_ = true;
    }
  });
  has_exact_rows_ = std::ranges::all_of(held_, &Held::is_complete);
  CorrectEstimates();
  if (is_whole()) input_.reset();  // With the tables of the joins that made it.
}

void HeldSource::Hold(int split) {
  Held& held = held_[split];
  Extent extent;
  bool is_refused = false;
  try {
    input_->Read(split, FirstIndices(schema()->num_fields()), [&](const Batch& read) {
      context_.comm.ThrowIfStopped();
      Batch batch = Compacted(read);
      const int64_t bytes =
          batch.ByteSize() +
          DictionaryBytes(batch, held.batches.empty() ? nullptr : &held.batches.back());
      extent += {batch.rows, bytes};
      is_refused = !Reserve(held, bytes);
      if (is_refused) throw Stopped();
      held.batches.push_back(std::move(batch));
    });
  } catch (const Stopped&) {
    if (!is_refused) throw;
    Drop(held);
    splits_[split] = {std::max(splits_[split].rows, extent.rows),
                      std::max(splits_[split].bytes, extent.bytes)};
    return;
  }
  held.is_complete = true;
  context_.counters[kRowsIn] += extent.rows;
  input_->Release(split);
  const std::lock_guard lock(mutex_);
  expected_ += std::exchange(splits_[split], extent);
  found_ += extent;
}

bool HeldSource::Reserve(Held& held, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (reserved_bytes_ + bytes > most_bytes_ || !memory_.TryResize(reserved_bytes_ + bytes)) {
    is_full_ = true;
    return false;
  }
  reserved_bytes_ += bytes;
  held.reserved_bytes += bytes;
  return true;
}

void HeldSource::Drop(Held& held) {
  held.batches.clear();
  const std::lock_guard lock(mutex_);
  memory_.TryResize(reserved_bytes_ -= std::exchange(held.reserved_bytes, 0));
}

void HeldSource::CorrectEstimates() {
  for (size_t split = 0; split < splits_.size(); ++split) {
    // A few empty splits say little about the others.
    if (held_[split].is_complete || found_.rows == 0) continue;
    splits_[split] = {Scaled(splits_[split].rows, found_.rows, expected_.rows),
                      Scaled(splits_[split].bytes, found_.bytes, expected_.bytes)};
  }
}

void HeldSource::Read(int split, std::span<const int> columns, const BatchSink& sink) const {
  if (!held_[split].is_complete) return input_->Read(split, columns, sink);
  for (const Batch& batch : held_[split].batches) sink(batch.Select(columns));
}

void HeldSource::Release(int split) {
  if (!held_[split].is_complete) return input_->Release(split);
  Drop(held_[split]);
}

}  // namespace riffle
