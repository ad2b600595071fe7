#include "io/orc/orc_vectors.h"

#include <array>

#include <arrow/type.h>
#include <arrow/util/float16.h>

#include "base/bytes.h"
#include "base/error.h"
#include "columns/civil_time.h"
#include "columns/nested_values.h"
#include "columns/ordered_bits.h"
#include "columns/take.h"

namespace riffle {
namespace {

using arrow::util::Float16;
using Vector = orc::ColumnVectorBatch;

constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr int64_t kSecondsPerDay = kMicrosPerDay / kMicrosPerSecond;

int64_t TicksPerSecond(const arrow::DataType& timestamp) {
  constexpr std::array<int64_t, 4> kTicks = {1, 1000, kMicrosPerSecond, kNanosPerSecond};
  return kTicks[static_cast<const arrow::TimestampType&>(timestamp).unit()];
}

bool HasLongDecimals(const orc::Type& decimal) {
  return decimal.getPrecision() == 0 || decimal.getPrecision() > 18;
}

/// Calls `action` with a zero of the integer type that holds the values.
template <class Action>
void WithInteger(ColumnType type, Action action) {
  if (type.width > 8) return action(__int128{});
  WithUnsigned(type.width, [&]<class Bits>(Bits) {
    type.kind == ColumnType::kUnsigned ? action(Bits{}) : action(std::make_signed_t<Bits>{});
  });
}

void FillIntegers(const Column& column, ColumnType type, int64_t* out) {
  WithInteger(type, [&]<class T>(T) {
    for (int64_t row = 0; row < column.size; ++row) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): TINYINT is a number.
      out[row] = static_cast<int64_t>(Load<T>(column.as<T>() + row));
    }
  });
}

void FillLongDecimals(const Column& column, ColumnType type, orc::Int128* out) {
  WithInteger(type, [&]<class T>(T) {
    for (int64_t row = 0; row < column.size; ++row) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): no decimal is so narrow.
      const __int128 value = Load<T>(column.as<T>() + row);
      out[row] = {static_cast<int64_t>(value >> 64), static_cast<uint64_t>(value)};
    }
  });
}

void FillFloats(const Column& column, double* out) {
  if (column.width == 8) std::copy_n(column.as<double>(), column.size, out);
  if (column.width == 4) std::copy_n(column.as<float>(), column.size, out);
  if (column.width != 2) return;
  std::transform(column.as<uint16_t>(), column.as<uint16_t>() + column.size, out,
                 [](uint16_t bits) { return Float16::FromBits(bits).ToDouble(); });
}

void FillTimestamps(const Column& column, int64_t ticks, orc::TimestampVectorBatch& vector) {
  for (int64_t row = 0; row < column.size; ++row) {
    const int64_t value = column.as<int64_t>()[row];
    int64_t seconds = FloorDiv(value, ticks);
    int64_t nanos = FloorMod(value, ticks) * (kNanosPerSecond / ticks);
    // The format would put these a second later. Negative nanoseconds at least read back right.
    if (seconds == -1 && nanos >= kNanosPerSecond / 1000) {
      seconds = 0;
      nanos -= kNanosPerSecond;
    }
    vector.data[row] = seconds;
    vector.nanoseconds[row] = nanos;
  }
}

Owner FillMembers(const Column& structs, const arrow::DataType& type, const orc::Type& stored,
                  std::span<Vector* const> vectors) {
  const Batch members = Members(structs, type);
  const auto owners = std::make_shared<std::vector<Owner>>();
  for (int i = 0; i < type.num_fields(); ++i) {
    owners->push_back(
        FillVector(members.columns[i], *type.field(i)->type(), *stored.getSubtype(i), *vectors[i]));
  }
  return owners;
}

bool IsPresent(const Vector& vector, int64_t row) {
  return !vector.hasNulls || vector.notNull[row] != 0;
}

/// `value` gives each row that is not NULL.
template <class T, class Value>
Column ColumnOf(const Vector& vector, int64_t rows, Value value) {
  Column column = Column::Fixed(sizeof(T), rows);
  for (int64_t row = 0; row < rows; ++row) {
    Store(column.values.data() + row * sizeof(T),
          IsPresent(vector, row) ? static_cast<T>(value(row)) : T{});
  }
  return column;
}

template <class Value>
Column IntegersOf(const Vector& vector, int64_t rows, ColumnType type, Value value) {
  Column column;
  WithInteger(type, [&]<class T>(T) { column = ColumnOf<T>(vector, rows, value); });
  return column;
}

Column FloatsOf(const orc::DoubleVectorBatch& vector, int64_t rows, int width) {
  const auto value = [&](int64_t row) { return vector.data[row]; };
  if (width == 8) return ColumnOf<double>(vector, rows, value);
  if (width == 4) return ColumnOf<float>(vector, rows, value);
  return ColumnOf<uint16_t>(vector, rows,
                            [&](int64_t row) { return Float16::FromDouble(value(row)).bits(); });
}

Column TextsOf(const orc::StringVectorBatch& vector, int64_t rows) {
  ByteWriter bytes;
  PoolVector<size_t> ends(rows);
  for (int64_t row = 0; row < rows; ++row) {
    if (IsPresent(vector, row)) {
      if (vector.length[row] < 0) Fail("it is damaged: a string has a negative length");
      bytes.Append({vector.data[row], static_cast<size_t>(vector.length[row])});
    }
    ends[row] = bytes.size();
  }
  return Column::TextFromEnds(bytes.Finish(), ends);
}

Column FixedBytesOf(const Column& texts, const Vector& vector, int width) {
  const Column column{
      .width = width, .size = texts.size, .values = Buffer::Filled(texts.size * width, 0)};
  for (int64_t row = 0; row < texts.size; ++row) {
    if (!IsPresent(vector, row)) continue;
    if (texts.BytesAt(row).size() != width) Fail("a value is not {} bytes long", width);
    std::ranges::copy(texts.BytesAt(row), column.values.data() + row * width);
  }
  return column;
}

PoolVector<uint32_t> OffsetsOf(const orc::DataBuffer<int64_t>& offsets, int64_t rows) {
  const std::span all(offsets.data(), rows + 1);
  if (!std::ranges::is_sorted(all) || all.back() > INT32_MAX) {
    Fail("it is damaged: a list has an impossible length");
  }
  return {all.begin(), all.end()};
}

}  // namespace

Owner FillVector(const Column& column, const arrow::DataType& logical, const orc::Type& stored,
                 Vector& vector) {
  const arrow::DataType& type = StorageOf(logical);
  const int64_t rows = column.size;
  vector.resize(rows);
  vector.numElements = rows;
  vector.hasNulls = column.validity || type.id() == arrow::Type::NA;
  std::fill_n(vector.notNull.data(), rows, vector.hasNulls ? 0 : 1);
  if (column.validity) std::copy_n(column.valid(), rows, vector.notNull.data());
  switch (stored.getKind()) {
    case orc::FLOAT:
    case orc::DOUBLE:
      FillFloats(column, static_cast<orc::DoubleVectorBatch&>(vector).data.data());
      return nullptr;
    case orc::STRING:
    case orc::BINARY: {
      auto& texts = static_cast<orc::StringVectorBatch&>(vector);
      for (int64_t row = 0; row < rows; ++row) {
        const std::string_view text = column.BytesAt(row);
        texts.data[row] = const_cast<char*>(text.data());
        texts.length[row] = std::ssize(text);
      }
      return std::make_shared<Column>(column);
    }
    case orc::TIMESTAMP:
      FillTimestamps(column, TicksPerSecond(type), static_cast<orc::TimestampVectorBatch&>(vector));
      return nullptr;
    case orc::DECIMAL:
      if (HasLongDecimals(stored)) {
        FillLongDecimals(column, TypeOf(type),
                         static_cast<orc::Decimal128VectorBatch&>(vector).values.data());
      } else {
        FillIntegers(column, TypeOf(type),
                     static_cast<orc::Decimal64VectorBatch&>(vector).values.data());
      }
      return nullptr;
    case orc::STRUCT:
      return FillMembers(column, type, stored, static_cast<orc::StructVectorBatch&>(vector).fields);
    case orc::LIST: {
      auto& out = static_cast<orc::ListVectorBatch&>(vector);
      const Lists lists = SplitLists(column, *type.field(0)->type());
      std::ranges::copy(lists.offsets, out.offsets.data());
      return FillVector(lists.elements, *type.field(0)->type(), *stored.getSubtype(0),
                        *out.elements);
    }
    case orc::MAP: {
      auto& out = static_cast<orc::MapVectorBatch&>(vector);
      const Lists maps = SplitLists(column, *type.field(0)->type());
      std::ranges::copy(maps.offsets, out.offsets.data());
      return FillMembers(maps.elements, *type.field(0)->type(), stored,
                         std::array{out.keys.get(), out.elements.get()});
    }
    default:
      FillIntegers(column, TypeOf(type), static_cast<orc::LongVectorBatch&>(vector).data.data());
      return nullptr;
  }
}

Column VectorReader::Read(const Vector& vector, int64_t rows, const arrow::DataType& type,
                          const orc::Type& stored) {
  const std::string_view present(vector.notNull.data(), rows);
  if (rows == 0 || (vector.hasNulls && present.find_first_not_of('\0') == std::string_view::npos)) {
    return Column::AllNull(TypeOf(type), rows);
  }
  Column column = ReadValues(vector, rows, StorageOf(type), stored);
  if (vector.hasNulls) column.validity = Buffer::CopyOf(present);
  return column;
}

Column VectorReader::ReadValues(const Vector& vector, int64_t rows, const arrow::DataType& type,
                                const orc::Type& stored) {
  const ColumnType held = TypeOf(type);
  const auto structs_of = [&](std::span<Vector* const> vectors, int64_t count,
                              const arrow::DataType& struct_type) {
    Batch members{count, {}};
    for (int i = 0; i < struct_type.num_fields(); ++i) {
      members.columns.push_back(
          Read(*vectors[i], count, *struct_type.field(i)->type(), *stored.getSubtype(i)));
    }
    return MakeStructs(members, struct_type);
  };
  switch (stored.getKind()) {
    case orc::FLOAT:
    case orc::DOUBLE:
      return FloatsOf(static_cast<const orc::DoubleVectorBatch&>(vector), rows, held.width);
    case orc::STRING:
    case orc::VARCHAR:
    case orc::CHAR:
    case orc::BINARY: {
      Column texts =
          vector.isEncoded
              ? ReadCoded(static_cast<const orc::EncodedStringVectorBatch&>(vector), rows)
              : TextsOf(static_cast<const orc::StringVectorBatch&>(vector), rows);
      return held.is_variable() ? texts : FixedBytesOf(texts, vector, held.width);
    }
    case orc::TIMESTAMP:
    case orc::TIMESTAMP_INSTANT: {
      const auto& times = static_cast<const orc::TimestampVectorBatch&>(vector);
      const int64_t ticks = TicksPerSecond(type);
      return ColumnOf<int64_t>(vector, rows, [&](int64_t row) {
        const int64_t day = FloorDiv(times.data[row], kSecondsPerDay);
        const __int128 seconds =
            times.data[row] + __int128{GregorianDay(day) - day} * kSecondsPerDay;
        const auto [fraction, rest] = std::div(times.nanoseconds[row], kNanosPerSecond / ticks);
        const __int128 value = seconds * ticks + fraction;
        if (rest != 0 || value != static_cast<int64_t>(value)) {
          Fail("the time {} s + {} ns after 1970 does not fit {}, the type of the first rows",
               times.data[row], times.nanoseconds[row], SqlName(type));
        }
        return value;
      });
    }
    case orc::DATE: {
      const int64_t* days = static_cast<const orc::LongVectorBatch&>(vector).data.data();
      return ColumnOf<int32_t>(
          vector, rows, [&](int64_t row) { return GregorianDay(static_cast<int32_t>(days[row])); });
    }
    case orc::DECIMAL: {
      if (!HasLongDecimals(stored)) {
        const int64_t* values = static_cast<const orc::Decimal64VectorBatch&>(vector).values.data();
        return IntegersOf(vector, rows, held, [&](int64_t row) { return values[row]; });
      }
      const auto* values = static_cast<const orc::Decimal128VectorBatch&>(vector).values.data();
      return IntegersOf(vector, rows, held, [&](int64_t row) {
        return __int128{values[row].getHighBits()} << 64 | values[row].getLowBits();
      });
    }
    case orc::STRUCT:
      return structs_of(static_cast<const orc::StructVectorBatch&>(vector).fields, rows, type);
    case orc::LIST: {
      const auto& lists = static_cast<const orc::ListVectorBatch&>(vector);
      const PoolVector<uint32_t> offsets = OffsetsOf(lists.offsets, rows);
      const arrow::DataType& element = *type.field(0)->type();
      return MakeLists(
          offsets, Read(*lists.elements, offsets.back(), element, *stored.getSubtype(0)), element);
    }
    case orc::MAP: {
      const auto& maps = static_cast<const orc::MapVectorBatch&>(vector);
      const PoolVector<uint32_t> offsets = OffsetsOf(maps.offsets, rows);
      const arrow::DataType& entry = *type.field(0)->type();
      const std::array vectors = {maps.keys.get(), maps.elements.get()};
      return MakeLists(offsets, structs_of(vectors, offsets.back(), entry), entry);
    }
    default:
      const int64_t* values = static_cast<const orc::LongVectorBatch&>(vector).data.data();
      return IntegersOf(vector, rows, held, [&](int64_t row) { return values[row]; });
  }
}

Column VectorReader::ReadCoded(const orc::EncodedStringVectorBatch& vector, int64_t rows) {
  std::shared_ptr<const Column>& dictionary = dictionaries_[vector.dictionary];
  if (!dictionary) {
    const auto& offsets = vector.dictionary->dictionaryOffset;
    const std::vector<size_t> ends(offsets.data() + 1, offsets.data() + offsets.size());
    const auto& bytes = vector.dictionary->dictionaryBlob;
    dictionary = std::make_shared<Column>(
        Column::TextFromEnds(Buffer::CopyOf({bytes.data(), bytes.size()}), ends));
  }
  Column column = ColumnOf<uint32_t>(vector, rows, [&](int64_t row) {
    const int64_t code = vector.index[row];
    if (code < 0 || code >= dictionary->size) Fail("it is damaged: a code is in no dictionary");
    return code;
  });
  column.layout = Column::kCoded;
  column.dictionary = dictionary;
  return dictionary->size > rows ? Decoded(column) : column;
}

/// The day that has the same year, month and day of the month.
int64_t VectorReader::GregorianDay(int64_t day) const {
  if (!is_julian_ || day >= DaysFromCivil({1582, 10, 15})) return day;
  // In years from March, each century but every fourth has a day that the Gregorian lacks.
  const int64_t year = FloorDiv(4 * (day + kDaysFromMarchOfYearZero + 2) + 3, 1461);
  return day + 2 - FloorDiv(year, 100) + FloorDiv(year, 400);
}

}  // namespace riffle
