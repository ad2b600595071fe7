#include "io/orc/orc_types.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/string.h>

#include "base/error.h"
#include "columns/interval_type.h"
#include "columns/type_parser.h"
#include "io/field_text.h"

namespace riffle {
namespace {

using arrow::Type;

/// Where Spark notes the types that it stores as integers.
const std::string kSparkTypeAttribute = "spark.sql.catalyst.type";
constexpr int kMostDigits = 38;
constexpr int kDeepestNesting = 100;

std::unique_ptr<orc::Type> OrcIntegerOf(const arrow::DataType& type) {
  const ColumnType held = TypeOf(type);
  const int width = held.width * (held.kind == ColumnType::kUnsigned ? 2 : 1);
  if (width > 8) return orc::createDecimalType(20, 0);
  auto integer = orc::createPrimitiveType(width == 1   ? orc::BYTE
                                          : width == 2 ? orc::SHORT
                                          : width == 4 ? orc::INT
                                                       : orc::LONG);
  if (type.id() == Type::INTERVAL_MONTHS || type.Equals(arrow::duration(arrow::TimeUnit::MICRO))) {
    integer->setAttribute(kSparkTypeAttribute,
                          "interval " + arrow::internal::AsciiToLower(NameOf(UnitsOf(type))));
  }
  return integer;
}

/// Null if there is none.
std::unique_ptr<orc::Type> OrcTypeOf(const arrow::DataType& logical) {
  const arrow::DataType& type = StorageOf(logical);
  const Type::type id = type.id();
  const arrow::FieldVector& fields =
      id == Type::MAP ? type.field(0)->type()->fields() : type.fields();
  std::vector<std::unique_ptr<orc::Type>> children;
  for (const auto& field : fields) {
    if (!children.emplace_back(OrcTypeOf(*field->type()))) return nullptr;
  }
  if (id == Type::MAP) return orc::createMapType(std::move(children[0]), std::move(children[1]));
  if (id == Type::STRUCT) {
    auto members = orc::createStructType();
    for (size_t i = 0; i < fields.size(); ++i) {
      members->addStructField(fields[i]->name(), std::move(children[i]));
    }
    return members;
  }
  if (arrow::is_nested(id)) return orc::createListType(std::move(children[0]));
  if (arrow::is_decimal(id)) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(type);
    const bool fits =
        id != Type::DECIMAL256 && decimal.scale() >= 0 && decimal.scale() <= decimal.precision();
    return fits ? orc::createDecimalType(decimal.precision(), decimal.scale()) : nullptr;
  }
  if (id == Type::INTERVAL_DAY_TIME || id == Type::INTERVAL_MONTH_DAY_NANO) return nullptr;
  if (id == Type::BOOL || id == Type::NA) return orc::createPrimitiveType(orc::BOOLEAN);
  if (id == Type::DATE32) return orc::createPrimitiveType(orc::DATE);
  // Spark cannot read TIMESTAMP_INSTANT.
  if (id == Type::TIMESTAMP) return orc::createPrimitiveType(orc::TIMESTAMP);
  if (arrow::is_string(id)) return orc::createPrimitiveType(orc::STRING);
  if (arrow::is_binary(id) || id == Type::FIXED_SIZE_BINARY) {
    return orc::createPrimitiveType(orc::BINARY);
  }
  if (arrow::is_floating(id)) {
    return orc::createPrimitiveType(id == Type::DOUBLE ? orc::DOUBLE : orc::FLOAT);
  }
  return OrcIntegerOf(type);
}

TypePtr IntegerOf(const orc::Type& type, TypePtr plain) {
  if (!type.hasAttributeKey(kSparkTypeAttribute)) return plain;
  const std::string name = type.getAttributeValue(kSparkTypeAttribute);
  if (name != "timestamp_ntz" && !name.starts_with("interval ")) return plain;
  const TypePtr noted = ParseType(name);
  return noted->byte_width() == plain->byte_width() ? noted : plain;
}

TypePtr DecimalOf(const orc::Type& type) {
  if (type.getPrecision() == 0) return arrow::decimal128(kMostDigits, 6);  // Of Hive 0.11.
  if (type.getPrecision() > kMostDigits || type.getScale() > type.getPrecision()) {
    Fail("it is damaged: a column has the type {}", type.toString());
  }
  return arrow::decimal128(type.getPrecision(), type.getScale());
}

TypePtr ArrowTypeOf(const orc::Type& type, const std::string& column,
                    const std::set<uint64_t>& fine_timestamps, int depth = 0) {
  if (depth > kDeepestNesting) {
    Fail("column \"{}\" is nested more than {} levels deep", column, kDeepestNesting);
  }
  const auto child = [&](uint64_t i) {
    return ArrowTypeOf(*type.getSubtype(i), column, fine_timestamps, depth + 1);
  };
  switch (type.getKind()) {
    case orc::BOOLEAN:
      return arrow::boolean();
    case orc::BYTE:
      return arrow::int8();
    case orc::SHORT:
      return arrow::int16();
    case orc::INT:
      return IntegerOf(type, arrow::int32());
    case orc::LONG:
      return IntegerOf(type, arrow::int64());
    case orc::FLOAT:
      return arrow::float32();
    case orc::DOUBLE:
      return arrow::float64();
    case orc::STRING:
    case orc::VARCHAR:
    case orc::CHAR:
      return arrow::utf8();
    case orc::BINARY:
      return arrow::binary();
    case orc::DATE:
      return arrow::date32();
    case orc::TIMESTAMP:
    case orc::TIMESTAMP_INSTANT: {
      const bool is_fine = fine_timestamps.contains(type.getColumnId());
      return arrow::timestamp(is_fine ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO, "UTC");
    }
    case orc::DECIMAL:
      return DecimalOf(type);
    case orc::LIST:
      return arrow::list(child(0));
    case orc::MAP:
      return arrow::map(child(0), child(1));
    case orc::STRUCT: {
      arrow::FieldVector members(type.getSubtypeCount());
      for (size_t i = 0; i < members.size(); ++i) {
        members[i] = arrow::field(type.getFieldName(i), child(i));
      }
      return arrow::struct_(members);
    }
    default:
      Fail("column \"{}\" has the type {}, which riffle does not support", column, type.toString());
  }
}

}  // namespace

std::unique_ptr<orc::Type> OrcTypeOf(const arrow::Schema& schema) {
  auto root = orc::createStructType();
  for (const auto& field : schema.fields()) {
    std::unique_ptr<orc::Type> type = OrcTypeOf(*field->type());
    if (!type) {
      Fail<UsageError>("column \"{}\" has the type {}, which ORC cannot hold", field->name(),
                       SqlName(*field->type()));
    }
    // Asking for a column's id would number it before it has its place.
    if (!ArrowTypeOf(*OrcTypeOf(*field->type()), field->name(), {})->Equals(field->type())) {
      type->setAttribute(kFieldAttribute, EncodeField(field));
    }
    root->addStructField(field->name(), std::move(type));
  }
  return root;
}

SchemaPtr SchemaOf(const orc::Type& root, const std::set<uint64_t>& fine_timestamps) {
  if (root.getKind() != orc::STRUCT) Fail("it holds values of type {}, not rows", root.toString());
  arrow::FieldVector fields;
  for (uint64_t i = 0; i < root.getSubtypeCount(); ++i) {
    const orc::Type& stored = *root.getSubtype(i);
    TypePtr type = ArrowTypeOf(stored, root.getFieldName(i), fine_timestamps);
    if (stored.hasAttributeKey(kFieldAttribute)) {
      // Another program may have changed the column and kept its attributes.
      const TypePtr noted = DecodeField(stored.getAttributeValue(kFieldAttribute))->type();
      const auto would_be = OrcTypeOf(*noted);
      if (would_be && would_be->toString() == stored.toString()) type = noted;
    }
    fields.push_back(arrow::field(root.getFieldName(i), type));
  }
  return arrow::schema(fields);
}

bool IsTimestamp(const orc::Type& type) {
  return type.getKind() == orc::TIMESTAMP || type.getKind() == orc::TIMESTAMP_INSTANT;
}

}  // namespace riffle
