#pragma once

#include <memory>

#include <parquet/type_fwd.h>

#include "columns/column_type.h"

namespace parquet::arrow {
struct SchemaManifest;
}

namespace riffle {

/// The logical schema of a file. INT96 becomes Spark's TIMESTAMP, and annotations that Arrow has
/// no type for (ENUM, INTERVAL, BSON, times in UTC) are kept in the fields' metadata.
SchemaPtr SchemaOf(const parquet::arrow::SchemaManifest& manifest);

/// The inverse, for writing. Decimals of up to 18 digits are integers.
std::shared_ptr<parquet::SchemaDescriptor> ParquetSchemaOf(const arrow::Schema& schema);

/// The key under which Arrow's readers find the types that Parquet lacks, and its value.
constexpr const char* kArrowSchemaKey = "ARROW:schema";
std::string EncodeArrowSchema(const arrow::Schema& schema);

/// With plain lists for fixed-size ones, which Arrow cannot read or write when they are NULL.
/// riffle holds both alike.
std::shared_ptr<arrow::Field> WithPlainLists(const std::shared_ptr<arrow::Field>& field);

}  // namespace riffle
