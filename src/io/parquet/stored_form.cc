#include "io/parquet/stored_form.h"

#include <bit>

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <parquet/schema.h>

#include "base/bytes.h"
#include "columns/ordered_bits.h"

namespace riffle {
namespace {

constexpr int kWidest = sizeof(__int128);

template <class Action>
void WithInteger(ColumnType type, Action action) {
  if (type.width == kWidest) return action(__int128{});
  WithUnsigned(type.width, [&]<class Bits>(Bits) {
    type.kind == ColumnType::kSigned ? action(std::make_signed_t<Bits>{}) : action(Bits{});
  });
}

/// A column like `column` whose value i is `value_at(its bytes)`, as an integer of type `to`.
template <class ValueAt>
Column Converted(const Column& column, int from_width, ColumnType to, ValueAt value_at) {
  Column result = Column::Fixed(to.width, column.size);
  result.validity = column.validity;
  WithInteger(to, [&]<class To>(To) {
    const char* __restrict in = column.values.data();
    To* __restrict out = result.as<To>();
    for (int64_t i = 0, count = column.size; i < count; ++i) {
      out[i] = static_cast<To>(value_at(in + i * from_width));
    }
  });
  return result;
}

Column Resized(const Column& column, ColumnType from, ColumnType to) {
  if (from.width == to.width) return column;
  Column result;
  WithInteger(from, [&]<class From>(From) {
    result =
        Converted(column, sizeof(From), to, [](const char* bytes) { return Load<From>(bytes); });
  });
  return result;
}

}  // namespace

std::vector<StoredForm> StoredForm::OfLeaves(const parquet::SchemaDescriptor& schema,
                                             int first_leaf, const arrow::DataType& type) {
  if (TypeOf(type).kind != ColumnType::kNested) {
    const std::optional<StoredForm> form = Of(*schema.Column(first_leaf), type);
    return form ? std::vector{*form} : std::vector<StoredForm>();
  }
  std::vector<StoredForm> forms;
  for (const auto& child : StorageOf(type).fields()) {
    const auto below =
        OfLeaves(schema, first_leaf + static_cast<int>(forms.size()), *child->type());
    if (below.empty()) return {};
    forms.append_range(below);
  }
  return forms;
}

std::optional<StoredForm> StoredForm::Of(const parquet::ColumnDescriptor& column,
                                         const arrow::DataType& type) {
  const ColumnType held = TypeOf(type);
  const arrow::DataType& storage = StorageOf(type);
  // Parquet has no seconds, so Arrow multiplies those.
  if (storage.Equals(arrow::time32(arrow::TimeUnit::SECOND)) ||
      (storage.id() == arrow::Type::TIMESTAMP &&
       static_cast<const arrow::TimestampType&>(storage).unit() == arrow::TimeUnit::SECOND)) {
    return std::nullopt;
  }
  const bool is_decimal = arrow::is_decimal(storage.id()) && held.width <= kWidest;
  switch (column.physical_type()) {
    case parquet::Type::BOOLEAN:
      if (storage.id() == arrow::Type::BOOL) return StoredForm(held, held);
      break;
    case parquet::Type::INT32:
    case parquet::Type::INT64:
    case parquet::Type::FLOAT:
    case parquet::Type::DOUBLE: {
      const int width = parquet::GetTypeByteSize(column.physical_type());
      if (width == held.width || is_decimal || arrow::is_integer(storage.id())) {
        return StoredForm(held, {held.kind, width});
      }
      break;
    }
    case parquet::Type::BYTE_ARRAY:
      if (held.kind == ColumnType::kText && column.sort_order() == parquet::SortOrder::UNSIGNED) {
        return StoredForm(held, held);
      }
      break;
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      if (is_decimal && column.type_length() <= kWidest) {
        return StoredForm(held, {ColumnType::kFixedBytes, column.type_length()});
      }
      break;
    default:
      break;
  }
  return std::nullopt;
}

Column StoredForm::ToHeld(const Column& stored) const {
  if (stored_.kind != ColumnType::kFixedBytes) return Resized(stored, stored_, held_);
  return Converted(
      stored, stored_.width, held_,
      [spare_bits = 8 * (kWidest - stored_.width)](const char* bytes) {
        const __uint128_t high = std::byteswap(Load<uint64_t>(bytes));
        return static_cast<__int128>(high << 64 | std::byteswap(Load<uint64_t>(bytes + 8))) >>
               spare_bits;
      });
}

Column StoredForm::FromHeld(const Column& held) const { return Resized(held, held_, stored_); }

Column PlainNumbers(const Buffer& encoded, int width, int64_t count) {
  const std::string_view values = ByteReader(encoded.view()).Take(count * width);
  const bool is_aligned = reinterpret_cast<uintptr_t>(values.data()) % width == 0;
  return {.width = width,
          .size = count,
          .values = is_aligned ? encoded.Slice(0, values.size()) : Buffer::CopyOf(values)};
}

}  // namespace riffle
