#include "exec/aggregate/group_keys.h"

#include <bit>

#include "base/hash.h"
#include "base/simd.h"
#include "columns/one_word.h"
#include "columns/ordered_bits.h"
#include "columns/take.h"
#include "kernels/key_hash.h"

namespace riffle {
namespace {

constexpr uint64_t kRoutingSeed = 0x61676772;

bool HoldsWords(const Column& column) {
  return column.layout == Column::kFixed && column.width <= 8 &&
         std::has_single_bit<unsigned>(column.width);
}

template <class T>
RIFFLE_SIMD void MixIn(const T* values, const uint8_t* valid, uint64_t null_word, size_t count,
                       uint64_t* __restrict hashes) {
  if (valid == nullptr) {
    for (size_t i = 0; i < count; ++i) hashes[i] = Mix(hashes[i] ^ values[i]);
    return;
  }
  for (size_t i = 0; i < count; ++i) {
    const uint64_t mask = -uint64_t{valid[i]};
    hashes[i] = Mix(hashes[i] ^ ((values[i] & mask) | (null_word & ~mask)));
  }
}

PoolVector<uint64_t> HashBytes(const Column& column, uint64_t seed) {
  PoolVector<uint64_t> hashes(column.size);
  if (column.layout == Column::kCoded && column.dictionary->size <= column.size) {
    Gather(reinterpret_cast<const char*>(HashBytes(*column.dictionary, seed).data()),
           sizeof(uint64_t), Rows(column.codes(), column.size),
           reinterpret_cast<char*>(hashes.data()));
  } else {
    for (int64_t i = 0; i < column.size; ++i) hashes[i] = HashText(column.BytesAt(i), seed);
  }
  return hashes;
}

template <class Equal>
void ClearIfDifferent(const Column& column, const Column& other, Rows other_rows,
                      uint8_t* __restrict same, Equal equal) {
  if (!column.validity && !other.validity) {
    for (size_t i = 0; i < other_rows.size(); ++i) same[i] &= equal(i, other_rows[i]);
    return;
  }
  for (size_t i = 0; i < other_rows.size(); ++i) {
    const bool is_null = column.IsNull(i);
    same[i] &= is_null == other.IsNull(other_rows[i]) && (is_null || equal(i, other_rows[i]));
  }
}

/// The high bits of a key choose a place on a circle of partitions, and its low bits step on from
/// there by at least a partition each.
template <class T>
RIFFLE_SIMD void Spread(const T* keys, size_t count, int low_bits, uint32_t partitions,
                        uint32_t* __restrict out) {
  for (size_t i = 0; i < count; ++i) {
    const int64_t key = keys[i];
    const auto start = static_cast<uint32_t>(Mix((key >> low_bits) ^ kRoutingSeed) >> 32);
    const uint32_t place = start + (static_cast<uint32_t>(key) << (32 - low_bits));
    out[i] = uint64_t{place} * partitions >> 32;
  }
}

}  // namespace

Column CanonicalKey(const Column& column, const TypePtr& type) {
  const ColumnType held = TypeOf(*type);
  if (held.kind == ColumnType::kNested) return KeyColumn(column, type).values;
  if (held.kind != ColumnType::kFloat) return column;
  Column canonical = Column::Fixed(column.width, column.size);
  canonical.validity = column.validity;
  WithUnsigned(column.width, [&]<class Bits>(Bits) {
    std::transform(column.as<Bits>(), column.as<Bits>() + column.size, canonical.as<Bits>(),
                   [](Bits bits) { return CanonicalFloat(bits); });
  });
  return canonical;
}

PoolVector<uint64_t> HashKeys(const Batch& keys, uint64_t seed) {
  PoolVector<uint64_t> hashes(keys.rows, RandomWord(seed, 0));
  for (const Column& key : keys.columns) {
    const auto mix_in = [&](const auto* words) {
      MixIn(words, key.valid(), RandomWord(seed, 1), keys.rows, hashes.data());
    };
    if (HoldsWords(key)) {
      WithIntegers(key, mix_in);
    } else {
      mix_in(HashBytes(key, seed).data());
    }
  }
  return hashes;
}

PoolVector<uint8_t> SameKeys(const Batch& keys, const Batch& other, Rows other_rows) {
  PoolVector<uint8_t> same(keys.rows, 1);
  for (size_t index = 0; index < keys.columns.size(); ++index) {
    const Column& a = keys.columns[index];
    const Column& b = other.columns[index];
    if (!HoldsWords(a)) {
      PoolVector<uint8_t> same_bytes(keys.rows, 1);
      ClearIfOtherBytes(a, Decoded(Take(b, other_rows)), same_bytes.data());
      ClearIfDifferent(a, b, other_rows, same.data(),
                       [&](size_t i, size_t /*j*/) { return same_bytes[i]; });
      continue;
    }
    WithIntegers(a, [&]<class T>(const T* values) {
      ClearIfDifferent(
          a, b, other_rows, same.data(),
          [values, others = b.as<T>()](size_t i, size_t j) { return values[i] == others[j]; });
    });
  }
  return same;
}

int RedundantLowBits(const std::vector<ColumnType>& key_types, uint32_t partitions) {
  return key_types.size() == 1 && IsOneWord(key_types[0]) ? std::bit_width(partitions) - 1 : 0;
}

Router KeyRouter(const std::vector<ColumnType>& key_types, uint32_t partitions, int depth) {
  const int low_bits = depth == 0 ? RedundantLowBits(key_types, partitions) : 0;
  return [=, columns = FirstIndices(key_types.size())](const Batch& batch, uint64_t /*position*/) {
    PoolVector<uint32_t> places(batch.rows);
    if (low_bits == 0) {
      const PoolVector<uint64_t> hashes = HashKeys(batch.Select(columns), kRoutingSeed + depth);
      for (int64_t i = 0; i < batch.rows; ++i) places[i] = ScaleTo(hashes[i], partitions);
      return Grouping::Of(places, partitions);
    }
    const Column& key = batch.columns[0];
    WithIntegers(key, [&](const auto* values) {
      Spread(values, batch.rows, low_bits, partitions, places.data());
    });
    if (const uint8_t* valid = key.valid()) {
      for (int64_t i = 0; i < batch.rows; ++i) places[i] *= valid[i];
    }
    return Grouping::Of(places, partitions);
  };
}

}  // namespace riffle
