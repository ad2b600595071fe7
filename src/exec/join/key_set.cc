#include "exec/join/key_set.h"

#include <mutex>

#include <arrow/type.h>

#include "base/hash.h"
#include "base/simd.h"
#include "columns/ordered_bits.h"
#include "expr/types.h"
#include "kernels/dense_index.h"
#include "kernels/key_hash.h"

namespace riffle {
namespace {

/// A bitmap is exact, needs no hash and is read in key order, so it may take far more than a Bloom
/// filter, as long as clearing it costs little beside filling or searching it.
uint64_t MostBits(int64_t keys, int64_t searches) {
  return std::max({8 * kMiB, 512 * keys, std::min(4 * searches, 128 * kMiB)});
}

bool IsSignedWord(const TypePtr& type) {
  const ColumnType held = TypeOf(*type);
  return held.kind == ColumnType::kSigned && held.width <= 8;
}

template <class Action>
void WithSigned(const Column& column, Action action) {
  WithUnsigned(column.width, [&]<class Bits>(Bits) {
    action(std::span<const std::make_signed_t<Bits>>(column.as<std::make_signed_t<Bits>>(),
                                                     column.size));
  });
}

/// Integers hash alike in any width.
PoolVector<uint64_t> HashesOf(const Column& column, const TypePtr& type) {
  if (!IsSignedWord(type)) return EqualityKeys{column.size, {KeyColumn(column, type)}}.Hashes();
  PoolVector<uint64_t> hashes(column.size);
  WithSigned(column, [&](auto values) {
    std::ranges::transform(values, hashes.begin(), [](int64_t value) { return Mix(value); });
  });
  return hashes;
}

/// Bit `span` must be there, and clear.
template <class T>
RIFFLE_SIMD size_t SelectByBits(std::span<const T> values, uint64_t least, uint64_t span,
                                const uint64_t* bits, uint32_t* __restrict rows) {
  size_t count = 0;
#pragma GCC unroll 4
  for (size_t row = 0; row < values.size(); ++row) {
    const uint64_t bit = std::min(static_cast<uint64_t>(int64_t{values[row]}) - least, span);
    rows[count] = row;
    count += bits[bit / 64] >> bit % 64 & 1;
  }
  return count;
}

void ForEachColumn(RankContext& context, const Source& source, int column,
                   const std::function<void(const Column&)>& action) {
  context.ForEachTask(source.splits().size(), [&](int64_t split) {
    source.Read(split, std::array{column}, [&](const Batch& batch) { action(batch.columns[0]); });
  });
}

/// Collective. The wrong way round if there are no values.
Range<int64_t> RangeOfAll(RankContext& context, const Source& source, int column) {
  const TypePtr& type = source.schema()->field(column)->type();
  const uint64_t sign = uint64_t{1} << (8 * TypeOf(*type).width - 1);
  Range<int64_t> range{INT64_MAX, INT64_MIN};
  const auto widen = [&](const Range<int64_t>& other) {
    range = {std::min(range.min, other.min), std::max(range.max, other.max)};
  };
  std::mutex mutex;
  ForEachColumn(context, source, column, [&](const Column& values) {
    const auto [least, greatest] = KeyColumn(values, type).WordRange();
    if (least > greatest) return;
    const std::lock_guard lock(mutex);
    widen({static_cast<int64_t>(least - sign), static_cast<int64_t>(greatest - sign)});
  });
  std::ranges::for_each(context.comm.AllGatherValues(range), widen);
  return range;
}

}  // namespace

class KeySet::Filter final : public KeyFilter {
 public:
  Filter(std::shared_ptr<const KeySet> set, TypePtr type)
      : set_(std::move(set)), type_(std::move(type)) {
    least = set_->least_;
    greatest = set_->greatest_;
  }

  PoolVector<uint32_t> Select(const Batch& keys) const override {
    return set_->Select(keys.columns[0], type_);
  }

 private:
  std::shared_ptr<const KeySet> set_;
  TypePtr type_;
};

std::shared_ptr<const KeySet> KeySet::Of(RankContext& context, const Source& source, int column,
                                         int64_t rows, int64_t sought) {
  const TypePtr& type = source.schema()->field(column)->type();
  const Tuning& tuning = context.common_tuning;
  const int64_t most_words = std::min(tuning.store_bytes / 16, tuning.message_bytes) / 8;
  auto set = std::make_shared<KeySet>(context.budget);
  bool is_exact = false;
  if (IsSignedWord(type)) {
    const Range<int64_t> range = RangeOfAll(context, source, column);
    set->least_ = range.min;
    set->greatest_ = range.max;
    is_exact = range.min > range.max ||
               set->span() - 1 < std::min<uint64_t>(MostBits(rows, sought / context.comm.size()),
                                                    64 * most_words);
  }
  const int64_t words = (is_exact ? set->span() : rows * BloomFilter::kBitsPerKey) / 64 + 1;
  if (context.comm.Any(words > most_words + 1 || !set->memory_.TryResize(8 * words))) {
    return nullptr;
  }
  if (is_exact) {
    set->bits_.assign(words, 0);
  } else {
    set->bloom_.emplace(words);
  }
  ForEachColumn(context, source, column, [&](const Column& values) { set->Add(values, type); });
  context.comm.BitwiseOr(is_exact ? set->bits_ : set->bloom_->words());
  return set;
}

bool KeySet::AreDense(RankContext& context, const Source& source, int column, int64_t rows) {
  if (!IsSignedWord(source.schema()->field(column)->type())) return false;
  const auto [least, greatest] = RangeOfAll(context, source, column);
  return least > greatest || IsDense(static_cast<uint64_t>(greatest) - least, rows);
}

bool KeySet::AreAlike(const TypePtr& a, const TypePtr& b) {
  return a->Equals(b) || (IsInteger(a) && IsInteger(b) && IsSignedWord(a) && IsSignedWord(b));
}

std::shared_ptr<KeyFilter> KeySet::FilterFor(std::shared_ptr<const KeySet> set, TypePtr type) {
  return std::make_shared<Filter>(std::move(set), std::move(type));
}

void KeySet::Add(const Column& column, const TypePtr& type) {
  if (bloom_) {
    for (int64_t row = 0; const uint64_t hash : HashesOf(column, type)) {
      if (!column.IsNull(row++)) bloom_->Add(hash);
    }
    return;
  }
  uint64_t place = 0;
  uint64_t bits = 0;
  const auto flush = [&] {
    const std::atomic_ref word(bits_[place]);
    if ((bits & ~word.load(std::memory_order_relaxed)) != 0) {
      word.fetch_or(bits, std::memory_order_relaxed);
    }
    bits = 0;
  };
  WithSigned(column, [&](auto values) {
    for (int64_t row = 0; const int64_t value : values) {
      if (column.IsNull(row++)) continue;
      const uint64_t bit = static_cast<uint64_t>(value) - least_;
      if (bit / 64 != place) flush();
      place = bit / 64;
      bits |= uint64_t{1} << bit % 64;
    }
  });
  flush();
}

PoolVector<uint32_t> KeySet::Select(const Column& column, const TypePtr& type) const {
  PoolVector<uint32_t> rows(column.size);
  size_t count = 0;
  if (bloom_) {
    for (uint32_t row = 0; const uint64_t hash : HashesOf(column, type)) {
      rows[count] = row++;
      count += bloom_->MayHold(hash);
    }
  } else {
    WithSigned(column, [&](auto values) {
      count = SelectByBits(values, least_, span(), bits_.data(), rows.data());
    });
  }
  rows.resize(count);
  if (column.validity) std::erase_if(rows, [&](uint32_t row) { return column.IsNull(row); });
  return rows;
}

}  // namespace riffle
