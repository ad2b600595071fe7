#pragma once

#include "columns/batch.h"
#include "riffle/row.h"

namespace riffle::api {

/// How the columns of a result become the C++ values of a RowReader.
class RowConversion {
 public:
  /// Fails if a column is missing or of another kind. A struct takes the columns that its members
  /// name, unless it `is_one_value`; any other type takes the only column.
  RowConversion(const arrow::Schema& schema, const detail::RowReader& reader, bool is_one_value);

  /// The columns that Read takes.
  const std::vector<int>& columns() const { return columns_; }

  void Read(const arrow::RecordBatch& batch) const;

 private:
  const detail::RowReader& reader_;
  bool has_members_;
  std::vector<int> columns_;
  std::vector<TypePtr> types_;
};

}  // namespace riffle::api
