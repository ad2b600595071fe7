#pragma once

#include <optional>
#include <vector>

#include <parquet/type_fwd.h>

#include "columns/batch.h"

namespace riffle {

/// How the values of a flat column, or of a leaf, lie in Parquet's pages, where that differs from
/// memory by no more than their width and byte order.
class StoredForm {
 public:
  /// One for each leaf of a column of `type`; none if it has one that only Arrow can convert.
  static std::vector<StoredForm> OfLeaves(const parquet::SchemaDescriptor& schema, int first_leaf,
                                          const arrow::DataType& type);

  /// Decimals that are stored as big-endian bytes have the kind kFixedBytes, and are only read.
  ColumnType type() const { return stored_; }

  bool is_boolean() const { return stored_.kind == ColumnType::kUnsigned && stored_.width == 1; }

  Column ToHeld(const Column& stored) const;
  Column FromHeld(const Column& held) const;

 private:
  StoredForm(ColumnType held, ColumnType stored) : held_(held), stored_(stored) {}

  static std::optional<StoredForm> Of(const parquet::ColumnDescriptor& column,
                                      const arrow::DataType& type);

  ColumnType held_;
  ColumnType stored_;
};

/// A column of the first values in `encoded`, which is not copied if they are aligned.
Column PlainNumbers(const Buffer& encoded, int width, int64_t count);

}  // namespace riffle
