#pragma once

#include "io/hdf5/table_column.h"

// The ways in which programs keep a table in a group. Each function takes such a group.

namespace riffle::hdf5 {

/// A DataFrame or Series, in the `table` or the `fixed` format.
Table PandasTable(const Object& group);

/// An AnnData dataframe, such as `obs`.
Table AnnDataTable(const Object& group);

/// One categorical or nullable column of AnnData.
Table AnnDataColumn(const Object& group);

/// The root of a file that riffle wrote.
Table RiffleTable(const Object& group);

/// As ColumnOf, but with the name, type and NULLs that riffle has noted if it wrote the dataset.
TableColumn NotedColumnOf(const Object& dataset);

}  // namespace riffle::hdf5
