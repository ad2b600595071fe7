#include "api/typed_rows.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "columns/typed_values.h"

namespace riffle::api {
namespace {

using arrow::Type;
using detail::TypeId;
using detail::TypeInfo;

/// Whether a cast keeps each value or else fails. Numbers may round to floating point, as in SQL.
bool IsOfKind(const arrow::DataType& from, const arrow::DataType& to) {
  const Type::type id = from.id();
  if (arrow::is_integer(to.id()) && arrow::is_decimal(id)) {
    return static_cast<const arrow::DecimalType&>(from).scale() == 0;
  }
  if (arrow::is_integer(to.id())) return arrow::is_integer(id);
  if (arrow::is_floating(to.id()) && id != Type::DOUBLE) {
    return arrow::is_numeric(id) || arrow::is_decimal(id);
  }
  if (arrow::is_base_binary_like(to.id())) {
    return arrow::is_base_binary_like(id) || id == Type::FIXED_SIZE_BINARY;
  }
  return to.id() == Type::LIST ? arrow::is_list_like(id) : id == to.id();
}

/// The field that each member takes: by name, or for a tuple by place.
std::vector<int> FieldsFor(const TypeInfo& type, const arrow::Schema& fields,
                           const std::string& whole) {
  const std::span members(type.children, type.size);
  if (!members.empty() && members[0].name == "_1" && fields.GetFieldIndex("_1") < 0) {
    if (members.size() != fields.num_fields()) {
      Fail("{} has {} column(s), but the tuple has {}", whole, fields.num_fields(), members.size());
    }
    return FirstIndices(members.size());
  }
  std::vector<int> places;
  for (const TypeInfo& member : members) {
    places.push_back(FindColumn(fields, std::string(member.name), whole));
  }
  return places;
}

/// The type that `to` is read from. Its members have the names of those that they are cast from.
TypePtr TypeToRead(const arrow::DataType& written, const TypeInfo& to, const std::string& name) {
  const arrow::DataType& from = StorageOf(written);
  TypePtr type = ArrowTypeOf(to);
  if (from.id() == Type::NA) return type;
  if (!IsOfKind(from, *type)) {
    Fail("cannot convert \"{}\": it is {}, but its C++ type is for {}", name, SqlName(from),
         SqlName(*type));
  }
  if (from.id() == Type::TIMESTAMP) {  // The zone is UTC either way.
    return arrow::timestamp(arrow::TimeUnit::MICRO,
                            static_cast<const arrow::TimestampType&>(from).timezone());
  }
  if (to.id == TypeId::kArray) {
    return arrow::list(TypeToRead(*from.field(0)->type(), *to.children, name + "[]"));
  }
  if (to.id != TypeId::kStruct) return type;
  arrow::FieldVector members;
  for (const int place : FieldsFor(to, arrow::Schema(from.fields()), '"' + name + '"')) {
    const arrow::Field& field = *from.field(place);
    members.push_back(
        arrow::field(field.name(), TypeToRead(*field.type(), to.children[members.size()],
                                              fmt::format("{}.{}", name, field.name()))));
  }
  return arrow::struct_(members);
}

}  // namespace

RowConversion::RowConversion(const arrow::Schema& schema, const detail::RowReader& reader,
                             bool is_one_value)
    : reader_(reader),
      has_members_(reader.type.id == TypeId::kStruct && !reader.type.is_optional && !is_one_value) {
  if (!has_members_ && schema.num_fields() != 1) {
    Fail("the result has {} columns, so it is collected into structs or tuples",
         schema.num_fields());
  }
  columns_ = has_members_ ? FieldsFor(reader.type, schema, "the result") : std::vector{0};
  for (const int column : columns_) {
    const arrow::Field& field = *schema.field(column);
    types_.push_back(TypeToRead(*field.type(),
                                has_members_ ? reader.type.children[types_.size()] : reader.type,
                                field.name()));
  }
}

void RowConversion::Read(const arrow::RecordBatch& batch) const {
  ColumnViews views;
  for (int i = 0; i < batch.num_columns(); ++i) {
    try {
      views.Add(FromArrow(batch.column(i), types_[i]), *types_[i], batch.num_rows());
    } catch (const Error& error) {
      Fail("cannot convert \"{}\": {}", batch.column_name(i), error.what());
    }
  }
  if (has_members_) return reader_.read({nullptr, nullptr, views.data()}, batch.num_rows(), "");
  reader_.read(*views.data(), batch.num_rows(), batch.column_name(0));
}

int Row::size() const { return batch_->num_columns(); }

int Row::fieldIndex(const std::string& name) const {
  return FindColumn(*batch_->schema(), name, "the row");
}

bool Row::isNullAt(int column) const {
  return Check(batch_->SelectColumns({column}))->column(0)->IsNull(row_);
}

void Row::Read(int column, const detail::RowReader& reader) const {
  const auto cell = Check(batch_->SelectColumns({column}))->Slice(row_, 1);
  RowConversion(*cell->schema(), reader, /*is_one_value=*/true).Read(*cell);
}

}  // namespace riffle::api
