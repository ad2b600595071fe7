#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/hdf5/row_reader.h"

namespace riffle::hdf5 {

/// A column, and how its values are made of those of arrays that have as many rows.
struct TableColumn {
  std::string name;
  TypePtr type;
  std::vector<ArrayPtr> arrays;
  std::function<Column(RowReader&)> read;
  int64_t row_bytes = 0;  ///< About what a value takes in memory.
};

using Table = std::vector<TableColumn>;

/// Fails unless all its arrays agree.
int64_t RowsOf(const Table& table);

/// A dataset's rows as they are, under its name.
TableColumn ColumnOf(const Object& dataset);

/// The value of `type` that each row has at `offset`.
TableColumn PartOfRows(std::string name, ArrayPtr array, int64_t offset, ElementType type);

/// NULL where the boolean `mask` is true.
TableColumn Masked(TableColumn values, TableColumn mask);

/// The labels at the places that the integers `codes` give; NULL for -1.
TableColumn Categorical(TableColumn codes, TableColumn labels);

/// All rows at once.
Column ReadWhole(const TableColumn& column, const std::string& encoding = "");

}  // namespace riffle::hdf5
