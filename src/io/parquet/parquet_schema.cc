#include "io/parquet/parquet_schema.h"

#include <span>

#include <arrow/buffer.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/base64.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/properties.h>

#include "base/error.h"
#include "base/memory_pool.h"

namespace riffle {
namespace {

using parquet::LogicalType;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using parquet::schema::PrimitiveNode;

constexpr const char* kAnnotationKey = "riffle.parquet_type";

const std::vector<std::shared_ptr<const LogicalType>>& KeptAnnotations() {
  static const std::vector kKept = {LogicalType::Enum(),
                                    LogicalType::Interval(),
                                    LogicalType::BSON(),
                                    LogicalType::Time(true, LogicalType::TimeUnit::MILLIS),
                                    LogicalType::Time(true, LogicalType::TimeUnit::MICROS),
                                    LogicalType::Time(true, LogicalType::TimeUnit::NANOS)};
  return kKept;
}

/// Rebuilds a field with `change` applied to its leaves, in the order of Parquet's columns.
template <class Change>
std::shared_ptr<arrow::Field> MapLeaves(const std::shared_ptr<arrow::Field>& field,
                                        Change& change) {
  const arrow::DataType& storage = StorageOf(*field->type());
  if (!arrow::is_nested(storage.id())) return change(field);
  arrow::FieldVector children;
  for (const auto& child : storage.fields()) children.push_back(MapLeaves(child, change));
  return field->WithType(WithChildren(field->type(), children));
}

/// Takes one of `annotations` for each leaf; null leaves it as it is.
NodePtr Annotate(const NodePtr& node,
                 std::span<const std::shared_ptr<const LogicalType>>& annotations) {
  if (node->is_group()) {
    const auto& group = static_cast<const GroupNode&>(*node);
    parquet::schema::NodeVector children;
    for (int i = 0; i < group.field_count(); ++i) {
      children.push_back(Annotate(group.field(i), annotations));
    }
    const auto logical_type = node->logical_type()->is_none() ? nullptr : node->logical_type();
    return GroupNode::Make(node->name(), node->repetition(), children, logical_type,
                           node->field_id());
  }
  const auto& leaf = static_cast<const PrimitiveNode&>(*node);
  const auto& annotation = std::exchange(annotations, annotations.subspan(1)).front();
  if (!annotation || !annotation->is_applicable(leaf.physical_type(), leaf.type_length())) {
    return node;
  }
  return PrimitiveNode::Make(leaf.name(), leaf.repetition(), annotation, leaf.physical_type(),
                             leaf.type_length(), leaf.field_id());
}

}  // namespace

SchemaPtr SchemaOf(const parquet::arrow::SchemaManifest& manifest) {
  int next_column = 0;
  const auto refine = [&](std::shared_ptr<arrow::Field> leaf) {
    const parquet::ColumnDescriptor& column = *manifest.descr->Column(next_column++);
    if (column.physical_type() == parquet::Type::INT96) {
      return leaf->WithType(arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"));
    }
    if (column.logical_type()->is_enum()) leaf = leaf->WithType(arrow::utf8());
    for (const auto& kept : KeptAnnotations()) {
      if (!column.logical_type()->Equals(*kept)) continue;
      return leaf->WithMergedMetadata(
          arrow::key_value_metadata({kAnnotationKey}, {kept->ToString()}));
    }
    return leaf;
  };
  arrow::FieldVector fields;
  for (const auto& field : manifest.schema_fields) fields.push_back(MapLeaves(field.field, refine));
  return LogicalSchema(arrow::Schema(fields));
}

std::shared_ptr<parquet::SchemaDescriptor> ParquetSchemaOf(const arrow::Schema& schema) {
  std::shared_ptr<parquet::SchemaDescriptor> descriptor;
  const arrow::Status converted = parquet::arrow::ToParquetSchema(
      &schema, *parquet::WriterProperties::Builder().enable_store_decimal_as_integer()->build(),
      &descriptor);
  if (!converted.ok()) Fail("Parquet cannot hold these columns: {}", converted.message());

  std::vector<std::shared_ptr<const LogicalType>> annotations;
  const auto collect = [&](const std::shared_ptr<arrow::Field>& leaf) {
    const std::string name =
        leaf->metadata() ? leaf->metadata()->Get(kAnnotationKey).ValueOr("") : "";
    const auto kept = std::ranges::find(KeptAnnotations(), name, &LogicalType::ToString);
    annotations.push_back(kept == KeptAnnotations().end() ? nullptr : *kept);
    return leaf;
  };
  for (const auto& field : schema.fields()) MapLeaves(field, collect);
  std::span<const std::shared_ptr<const LogicalType>> remaining(annotations);
  auto annotated = std::make_shared<parquet::SchemaDescriptor>();
  annotated->Init(Annotate(descriptor->schema_root(), remaining));
  return annotated;
}

std::string EncodeArrowSchema(const arrow::Schema& schema) {
  return arrow::util::base64_encode(
      std::string_view(*Check(arrow::ipc::SerializeSchema(schema, pool::ForArrow()))));
}

std::shared_ptr<arrow::Field> WithPlainLists(const std::shared_ptr<arrow::Field>& field) {
  const arrow::DataType& storage = StorageOf(*field->type());
  arrow::FieldVector children;
  for (const auto& child : storage.fields()) children.push_back(WithPlainLists(child));
  return field->WithType(storage.id() == arrow::Type::FIXED_SIZE_LIST
                             ? arrow::list(children[0])
                             : WithChildren(field->type(), children));
}

}  // namespace riffle
