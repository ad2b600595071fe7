#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

namespace riffle {

using TypePtr = std::shared_ptr<arrow::DataType>;
using SchemaPtr = std::shared_ptr<arrow::Schema>;

/// All that kernels need to know of a type: how its values are held and how they compare.
struct ColumnType {
  enum Kind {
    kSigned,    ///< Integers, decimals, dates and times.
    kUnsigned,  ///< Also booleans, a byte each.
    kFloat,
    kFixedBytes,  ///< Compared as a string of bytes.
    kText,        ///< Strings and binary.
    kNested,      ///< Lists, structs and maps, packed into bytes (nested_codec.h).
  };

  Kind kind;
  int width;  ///< Bytes per value; for text and nested values, of the view that refers to them.

  bool is_variable() const { return kind == kText || kind == kNested; }
};

/// A decimal128 of up to 18 digits is held in 8 bytes, though Arrow gives it 16.
ColumnType TypeOf(const arrow::DataType& type);
std::vector<ColumnType> TypesOf(const arrow::Schema& schema);

/// The type that holds an extension type's values; any other type itself.
const arrow::DataType& StorageOf(const arrow::DataType& type);

/// The schema without encodings that pose as types (dictionaries, views, runs), and with every
/// column nullable. Fails on a type that riffle cannot hold.
SchemaPtr LogicalSchema(const arrow::Schema& schema);

/// `type` with other children, if it has any.
TypePtr WithChildren(const TypePtr& type, const arrow::FieldVector& children);

/// Maps and mixed intervals have no order, as in Spark; nor has anything that holds one.
bool IsOrderable(const arrow::DataType& type);

bool HoldsFloats(const arrow::DataType& type);

/// The name in SQL, such as BIGINT or ARRAY<STRING>; Arrow's name for a type that Spark lacks.
std::string SqlName(const arrow::DataType& type);

/// Finds a column by its exact name, or else ignoring case as Spark does.
/// `table` is what the error calls the schema.
int FindColumn(const arrow::Schema& schema, const std::string& name, const std::string& table);

}  // namespace riffle
