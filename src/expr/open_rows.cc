#include "expr/open_rows.h"

#include "base/simd.h"
#include "columns/take.h"

namespace riffle {
namespace {

/// Closes the rows whose value is `decisive`, and counts those that stay open.
RIFFLE_SIMD uint32_t Close(const uint8_t* __restrict values, uint8_t decisive,
                           uint8_t* __restrict open, size_t count) {
  uint32_t left = 0;
  constexpr size_t kCountedInBytes = 192;
  for (size_t begin = 0; begin < count; begin += kCountedInBytes) {
    uint8_t part = 0;
    for (size_t i = begin, end = std::min(count, begin + kCountedInBytes); i < end; ++i) {
      open[i] &= values[i] ^ decisive;
      part += open[i];
    }
    left += part;
  }
  return left;
}

/// The values, with `instead` for NULL.
RIFFLE_SIMD void FillNulls(const uint8_t* __restrict values, const uint8_t* __restrict valid,
                           uint8_t instead, uint8_t* __restrict out, size_t count) {
  for (size_t i = 0; i < count; ++i) out[i] = (values[i] & valid[i]) | (instead & ~valid[i]);
}

/// `values` and `known` come in as the open rows and those without a NULL term.
RIFFLE_SIMD void Conclude(uint8_t decisive, uint8_t* __restrict values, uint8_t* __restrict known,
                          size_t count) {
  for (size_t i = 0; known != nullptr && i < count; ++i) known[i] |= values[i] ^ 1;
  for (size_t i = 0; i < count; ++i) values[i] ^= decisive;
}

}  // namespace

void OpenRows::Apply(const Expr& term) {
  if (count_ == 0) return;
  if (!list_ && scope_.ShouldNarrow(term, count_)) MakeList();
  Column truth = list_ ? Broadcast(scope_.Get(term, *list_), count_)
                       : Broadcast(scope_.Get(term), scope_.rows());
  if (truth.validity) {
    const Buffer values = std::exchange(truth.values, Buffer::Allocate(truth.size));
    FillNulls(values.as<uint8_t>(), truth.valid(), null_decides_ ? decisive_ : decisive_ ^ 1,
              truth.as<uint8_t>(), truth.size);
    if (null_decides_) truth.validity = {};
  }
  if (truth.validity && !known_) known_ = Buffer::Filled(scope_.rows(), 1);
  list_ ? ApplyToList(truth) : ApplyToFlags(truth);
}

void OpenRows::ApplyToFlags(const Column& truth) {
  if (!flags_) flags_ = Buffer::Filled(scope_.rows(), 1);
  count_ = Close(truth.as<uint8_t>(), decisive_, flags_.as<uint8_t>(), truth.size);
  if (truth.validity) known_ = BothValid(known_, truth.validity);
}

void OpenRows::ApplyToList(const Column& truth) {
  uint32_t* rows = list_->data();
  for (int64_t i = 0; truth.validity && i < truth.size; ++i) {
    known_.as<uint8_t>()[rows[i]] &= truth.valid()[i];
  }
  const uint8_t* values = truth.as<uint8_t>();
  const uint8_t decisive = decisive_;
  int64_t left = 0;
  for (int64_t i = 0; i < truth.size; left += values[i++] ^ decisive) rows[left] = rows[i];
  count_ = left;
  list_->resize(left);
}

void OpenRows::MakeList() {
  if (!list_) list_ = flags_ ? RowsWhere(flags_.view(), 1) : FirstRows(count_);
  flags_ = {};
}

PoolVector<uint32_t> OpenRows::TakeList() {
  MakeList();
  return *std::move(list_);
}

Column OpenRows::TakeTruth() {
  if (!flags_) flags_ = Buffer::Filled(scope_.rows(), list_ ? 0 : 1);
  if (list_) {
    for (const uint32_t row : *list_) flags_.data()[row] = 1;
  }
  Conclude(decisive_, flags_.as<uint8_t>(), known_.as<uint8_t>(), scope_.rows());
  return {.width = 1, .size = scope_.rows(), .values = flags_, .validity = known_};
}

}  // namespace riffle
