#include "kernels/spark_hash.h"

#include <array>
#include <bit>
#include <functional>

#include <arrow/array/array_nested.h>
#include <arrow/array/util.h>
#include <arrow/extension_type.h>
#include <arrow/type_traits.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "columns/arrow_bridge.h"
#include "columns/ordered_bits.h"

namespace riffle {
namespace {

using arrow::Type;

/// Folds the value of one row into a hash.
using Hasher = std::function<uint64_t(int64_t row, uint64_t hash)>;

constexpr uint32_t kSeed = 42;

uint32_t Absorb(uint32_t hash, uint32_t word) {
  return std::rotl(hash ^ std::rotl(word * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64;
}

uint32_t Finish(uint32_t hash, uint32_t length) {
  hash ^= length;
  hash = (hash ^ hash >> 16) * 0x85EBCA6B;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35;
  return hash ^ hash >> 16;
}

struct Murmur3 {
  static uint64_t Int(uint32_t value, uint64_t hash) { return Finish(Absorb(hash, value), 4); }
  static uint64_t Long(uint64_t value, uint64_t hash) {
    return Finish(Absorb(Absorb(hash, value), value >> 32), 8);
  }

  /// Unlike standard Murmur3, Spark takes each of the last bytes as a signed word of its own.
  static uint64_t Bytes(std::string_view bytes, uint64_t hash) {
    size_t i = 0;
    for (; i + 4 <= bytes.size(); i += 4) hash = Absorb(hash, Load<uint32_t>(&bytes[i]));
    for (; i < bytes.size(); ++i) hash = Absorb(hash, static_cast<int8_t>(bytes[i]));
    return Finish(hash, bytes.size());
  }
};

struct XxHash64 {
  static uint64_t Int(uint32_t value, uint64_t hash) { return XXH64(&value, sizeof(value), hash); }
  static uint64_t Long(uint64_t value, uint64_t hash) { return XXH64(&value, sizeof(value), hash); }
  static uint64_t Bytes(std::string_view bytes, uint64_t hash) {
    return XXH64(bytes.data(), bytes.size(), hash);
  }
};

/// As the shortest big-endian form, which is what Java's BigInteger gives.
template <class Hash>
uint64_t HashBigInteger(std::string_view little_endian, bool is_signed, uint64_t hash) {
  std::array<char, 33> digits{};
  const char filler = is_signed && static_cast<int8_t>(little_endian.back()) < 0 ? -1 : 0;
  digits[0] = filler;
  std::ranges::reverse_copy(little_endian, &digits[1]);
  std::string_view bytes(digits.data(), little_endian.size() + 1);
  while (bytes.size() > 1 && bytes[0] == filler && ((bytes[1] ^ filler) & 0x80) == 0) {
    bytes.remove_prefix(1);
  }
  return Hash::Bytes(bytes, hash);
}

template <class Hash>
Hasher HasherOf(const Column& column, const TypePtr& type);

template <class Hash>
Hasher ChildHasher(const std::shared_ptr<arrow::Array>& child) {
  return HasherOf<Hash>(FromArrow(child, child->type()), child->type());
}

template <class Hash, class ListArray>
Hasher ListHasher(const std::shared_ptr<arrow::Array>& array) {
  const auto list = std::static_pointer_cast<ListArray>(array);
  return [list, element = ChildHasher<Hash>(list->values())](int64_t row, uint64_t hash) {
    for (int64_t i = 0; i < list->value_length(row); ++i) {
      hash = element(list->value_offset(row) + i, hash);
    }
    return hash;
  };
}

template <class Hash>
Hasher NestedHasher(const std::shared_ptr<arrow::Array>& array) {
  if (array->type_id() == Type::LIST) return ListHasher<Hash, arrow::ListArray>(array);
  if (array->type_id() == Type::LARGE_LIST) return ListHasher<Hash, arrow::LargeListArray>(array);
  if (array->type_id() == Type::FIXED_SIZE_LIST) {
    return ListHasher<Hash, arrow::FixedSizeListArray>(array);
  }
  std::vector<Hasher> members;
  for (const auto& member : static_cast<const arrow::StructArray&>(*array).fields()) {
    members.push_back(ChildHasher<Hash>(member));
  }
  return [members](int64_t row, uint64_t hash) {
    for (const Hasher& member : members) hash = member(row, hash);
    return hash;
  };
}

/// `hash_value` gets the rows that are not NULL; a NULL leaves the hash as it is.
template <class HashValue>
Hasher SkippingNulls(const Column& column, const HashValue& hash_value) {
  return [column, hash_value](int64_t row, uint64_t hash) {
    return column.IsNull(row) ? hash : hash_value(column, row, hash);
  };
}

template <class Hash>
Hasher TimestampHasher(const Column& column, arrow::TimeUnit::type unit) {
  constexpr std::array<uint64_t, 3> kMicrosecondsPerTick = {1'000'000, 1000, 1};
  return SkippingNulls(column, [=](const Column& values, int64_t row, uint64_t hash) {
    const int64_t ticks = values.as<int64_t>()[row];
    return Hash::Long(unit == arrow::TimeUnit::NANO ? ticks / 1000 - (ticks % 1000 < 0)
                                                    : ticks * kMicrosecondsPerTick[unit],
                      hash);
  });
}

template <class Hash>
Hasher NumberHasher(const Column& column, ColumnType::Kind kind) {
  return WithUnsigned(column.width, [&]<class Bits>(Bits) {
    return SkippingNulls(column, [kind](const Column& values, int64_t row, uint64_t hash) {
      const Bits bits = kind == ColumnType::kFloat ? CanonicalFloat(values.as<Bits>()[row])
                                                   : values.as<Bits>()[row];
      if (kind != ColumnType::kUnsigned) {
        return sizeof(Bits) == 8 ? Hash::Long(bits, hash)
                                 : Hash::Int(static_cast<std::make_signed_t<Bits>>(bits), hash);
      }
      // Spark reads an unsigned type as the next wider signed one, and the widest as a decimal.
      if (sizeof(Bits) == 8) {
        return HashBigInteger<Hash>(values.BytesAt(row), /*is_signed=*/false, hash);
      }
      return sizeof(Bits) == 4 ? Hash::Long(bits, hash) : Hash::Int(bits, hash);
    });
  });
}

template <class Hash>
Hasher HasherOf(const Column& column, const TypePtr& type) {
  constexpr int kDigitsInLong = 18;
  const Type::type id = type->id();
  if (id == Type::EXTENSION) {
    return HasherOf<Hash>(column, static_cast<const arrow::ExtensionType&>(*type).storage_type());
  }
  if (id == Type::HALF_FLOAT) {
    return HasherOf<Hash>(Cast(column, type, arrow::float32()), arrow::float32());
  }
  if (id == Type::DATE64) {
    return HasherOf<Hash>(Cast(column, type, arrow::date32()), arrow::date32());
  }
  if (id == Type::TIMESTAMP) {
    return TimestampHasher<Hash>(column, static_cast<const arrow::TimestampType&>(*type).unit());
  }
  if (id == Type::INTERVAL_MONTH_DAY_NANO) {
    return SkippingNulls(column, [](const Column& values, int64_t row, uint64_t hash) {
      const auto interval =
          Load<arrow::MonthDayNanoIntervalType::c_type>(values.BytesAt(row).data());
      hash = Hash::Long(interval.nanoseconds / 1000, hash);
      return Hash::Int(interval.months, Hash::Int(interval.days, hash));
    });
  }
  if (arrow::is_decimal(id)) {
    const bool is_long = static_cast<const arrow::DecimalType&>(*type).precision() <= kDigitsInLong;
    return SkippingNulls(column, [is_long](const Column& values, int64_t row, uint64_t hash) {
      const std::string_view bytes = values.BytesAt(row);
      if (!is_long) return HashBigInteger<Hash>(bytes, /*is_signed=*/true, hash);
      return Hash::Long(
          bytes.size() == 4 ? Load<int32_t>(bytes.data()) : Load<int64_t>(bytes.data()), hash);
    });
  }
  const ColumnType::Kind kind = TypeOf(*type).kind;
  if (kind == ColumnType::kNested) {
    return SkippingNulls(
        column, [nested = NestedHasher<Hash>(ToArrow(column, type))](
                    const Column&, int64_t row, uint64_t hash) { return nested(row, hash); });
  }
  if (kind != ColumnType::kText && kind != ColumnType::kFixedBytes) {
    return NumberHasher<Hash>(column, kind);
  }
  return SkippingNulls(column, [](const Column& values, int64_t row, uint64_t hash) {
    return Hash::Bytes(values.BytesAt(row), hash);
  });
}

template <class Hash, class Word>
PoolVector<Word> Hashes(const Batch& batch, const arrow::Schema& schema,
                        std::span<const int> columns) {
  PoolVector<Word> hashes(batch.rows, kSeed);
  for (const int column : columns) {
    const Hasher hasher = HasherOf<Hash>(batch.columns[column], schema.field(column)->type());
    for (int64_t row = 0; row < batch.rows; ++row) hashes[row] = hasher(row, hashes[row]);
  }
  return hashes;
}

}  // namespace

PoolVector<uint32_t> SparkHashes(const Batch& batch, const arrow::Schema& schema,
                                 std::span<const int> columns) {
  return Hashes<Murmur3, uint32_t>(batch, schema, columns);
}

PoolVector<uint32_t> SparkPartitions(const Batch& batch, const arrow::Schema& schema,
                                     std::span<const int> columns, int32_t count) {
  PoolVector<uint32_t> partitions = SparkHashes(batch, schema, columns);
  for (uint32_t& partition : partitions) {
    const int32_t remainder = static_cast<int32_t>(partition) % count;
    partition = remainder < 0 ? remainder + count : remainder;
  }
  return partitions;
}

PoolVector<uint64_t> SparkXxHashes(const Batch& batch, const arrow::Schema& schema,
                                   std::span<const int> columns) {
  return Hashes<XxHash64, uint64_t>(batch, schema, columns);
}

}  // namespace riffle
