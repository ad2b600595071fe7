#pragma once

#include <optional>

#include <parquet/type_fwd.h>

#include "columns/batch.h"

namespace riffle {

/// How the values of a flat column lie in Parquet's pages, where that differs from memory by no
/// more than their width and byte order.
class StoredForm {
 public:
  /// Nothing for a column that only Arrow can convert.
  static std::optional<StoredForm> Of(const parquet::ColumnDescriptor& column,
                                      const arrow::DataType& type);

  /// The same for the values alone of a leaf, which may be nested. `type` is theirs.
  static std::optional<StoredForm> OfValues(const parquet::ColumnDescriptor& column,
                                            const arrow::DataType& type);

  /// Decimals that are stored as big-endian bytes have the kind kFixedBytes, and are only read.
  ColumnType type() const { return stored_; }

  Column ToHeld(const Column& stored) const;
  Column FromHeld(const Column& held) const;

 private:
  StoredForm(ColumnType held, ColumnType stored) : held_(held), stored_(stored) {}

  ColumnType held_;
  ColumnType stored_;
};

}  // namespace riffle
