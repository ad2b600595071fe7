#include "columns/column_type.h"

#include <algorithm>
#include <string_view>

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/string.h>
#include <fmt/ranges.h>

#include "base/error.h"

namespace riffle {
namespace {

using arrow::Type;

constexpr int kDeepestNesting = 100;

TypePtr LogicalType(const TypePtr& type, const std::string& column, int depth) {
  if (depth > kDeepestNesting) {
    Fail("column \"{}\" is nested more than {} levels deep", column, kDeepestNesting);
  }
  switch (type->id()) {
    case Type::DICTIONARY:
      return LogicalType(static_cast<const arrow::DictionaryType&>(*type).value_type(), column,
                         depth);
    case Type::STRING_VIEW:
      return arrow::utf8();
    case Type::BINARY_VIEW:
      return arrow::binary();
    case Type::RUN_END_ENCODED:
    case Type::LIST_VIEW:
    case Type::LARGE_LIST_VIEW:
    case Type::SPARSE_UNION:
    case Type::DENSE_UNION:
      Fail("column \"{}\" has the type {}, which riffle does not support", column,
           type->ToString());
    case Type::EXTENSION: {
      const TypePtr& storage = static_cast<const arrow::ExtensionType&>(*type).storage_type();
      const TypePtr logical = LogicalType(storage, column, depth);
      return logical->Equals(storage) ? type : logical;
    }
    default:
      arrow::FieldVector children;
      for (const auto& child : type->fields()) {
        children.push_back(child->WithType(LogicalType(child->type(), column, depth + 1)));
      }
      return WithChildren(type, children);
  }
}

template <class Predicate>
bool AnyPart(const arrow::DataType& type, const Predicate& matches) {
  const arrow::DataType& storage = StorageOf(type);
  return matches(storage.id()) || std::ranges::any_of(storage.fields(), [&](const auto& child) {
           return AnyPart(*child->type(), matches);
         });
}

}  // namespace

const arrow::DataType& StorageOf(const arrow::DataType& type) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): types are never temporaries.
  if (type.id() != Type::EXTENSION) return type;
  return *static_cast<const arrow::ExtensionType&>(type).storage_type();
}

ColumnType TypeOf(const arrow::DataType& type) {
  const arrow::DataType& storage = StorageOf(type);
  const Type::type id = storage.id();
  if (arrow::is_nested(id)) return {ColumnType::kNested, sizeof(std::string_view)};
  if (arrow::is_base_binary_like(id)) return {ColumnType::kText, sizeof(std::string_view)};
  if (id == Type::BOOL || id == Type::NA) return {ColumnType::kUnsigned, 1};
  if (id == Type::DECIMAL128 && static_cast<const arrow::DecimalType&>(storage).precision() <=
                                    arrow::Decimal64Type::kMaxPrecision) {
    return {ColumnType::kSigned, sizeof(int64_t)};
  }
  const int width = storage.byte_width();
  if (arrow::is_floating(id)) return {ColumnType::kFloat, width};
  if (arrow::is_unsigned_integer(id)) return {ColumnType::kUnsigned, width};
  if (id == Type::FIXED_SIZE_BINARY) return {ColumnType::kFixedBytes, width};
  return {ColumnType::kSigned, width};
}

std::vector<ColumnType> TypesOf(const arrow::Schema& schema) {
  std::vector<ColumnType> types;
  for (const auto& field : schema.fields()) types.push_back(TypeOf(*field->type()));
  return types;
}

SchemaPtr LogicalSchema(const arrow::Schema& schema) {
  arrow::FieldVector fields;
  for (const auto& field : schema.fields()) {
    fields.push_back(
        field->WithType(LogicalType(field->type(), field->name(), 0))->WithNullable(true));
  }
  return arrow::schema(fields);
}

TypePtr WithChildren(const TypePtr& type, const arrow::FieldVector& children) {
  switch (type->id()) {
    case Type::STRUCT:
      return arrow::struct_(children);
    case Type::LIST:
      return arrow::list(children[0]);
    case Type::LARGE_LIST:
      return arrow::large_list(children[0]);
    case Type::FIXED_SIZE_LIST:
      return arrow::fixed_size_list(
          children[0], static_cast<const arrow::FixedSizeListType&>(*type).list_size());
    case Type::MAP:
      return std::make_shared<arrow::MapType>(
          children[0], static_cast<const arrow::MapType&>(*type).keys_sorted());
    default:
      return type;
  }
}

bool IsOrderable(const arrow::DataType& type) {
  return !AnyPart(type, [](Type::type id) {
    return id == Type::MAP || id == Type::INTERVAL_DAY_TIME || id == Type::INTERVAL_MONTH_DAY_NANO;
  });
}

bool HoldsFloats(const arrow::DataType& type) {
  return AnyPart(type, [](Type::type id) { return arrow::is_floating(id); });
}

std::string SqlName(const arrow::DataType& type) {
  switch (type.id()) {
    case Type::NA:
      return "VOID";
    case Type::BOOL:
      return "BOOLEAN";
    case Type::INT8:
      return "TINYINT";
    case Type::INT16:
      return "SMALLINT";
    case Type::INT32:
      return "INT";
    case Type::INT64:
      return "BIGINT";
    case Type::FLOAT:
      return "FLOAT";
    case Type::DOUBLE:
      return "DOUBLE";
    case Type::STRING:
    case Type::LARGE_STRING:
      return "STRING";
    case Type::BINARY:
    case Type::LARGE_BINARY:
      return "BINARY";
    case Type::DATE32:
      return "DATE";
    case Type::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      if (timestamp.unit() == arrow::TimeUnit::NANO) return type.ToString();
      return timestamp.timezone().empty() ? "TIMESTAMP_NTZ" : "TIMESTAMP";
    }
    case Type::LIST:
    case Type::LARGE_LIST:
      return fmt::format("ARRAY<{}>", SqlName(*type.field(0)->type()));
    case Type::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(type);
      return fmt::format("MAP<{}, {}>", SqlName(*map.key_type()), SqlName(*map.item_type()));
    }
    case Type::STRUCT: {
      std::vector<std::string> members;
      for (const auto& field : type.fields()) {
        members.push_back(field->name() + ": " + SqlName(*field->type()));
      }
      return fmt::format("STRUCT<{}>", fmt::join(members, ", "));
    }
    default:
      if (!arrow::is_decimal(type.id())) return type.ToString();
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return fmt::format("DECIMAL({},{})", decimal.precision(), decimal.scale());
  }
}

int FindColumn(const arrow::Schema& schema, const std::string& name, const std::string& table) {
  std::vector<int> matches = schema.GetAllFieldIndices(name);
  if (matches.empty()) {
    for (int i = 0; i < schema.num_fields(); ++i) {
      if (arrow::internal::AsciiEqualsCaseInsensitive(schema.field(i)->name(), name)) {
        matches.push_back(i);
      }
    }
  }
  if (matches.empty()) {
    Fail("{} has no column \"{}\"{}", table, name, Suggest(name, schema.field_names()));
  }
  if (matches.size() > 1) Fail("{} has {} columns named \"{}\"", table, matches.size(), name);
  return matches[0];
}

}  // namespace riffle
