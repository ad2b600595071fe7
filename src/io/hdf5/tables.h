#pragma once

#include <string>
#include <vector>

#include "io/hdf5/table_column.h"

// Which groups and datasets of a file are tables.

namespace riffle::hdf5 {

/// The paths of the tables at and below a group.
std::vector<std::string> FindTables(const Object& group);

/// The table at a path, or else the only one below it. An empty path stands for the file's only
/// table. It has no columns if there is none; several are an error that lists them.
Table OpenTable(const Object& root, const std::string& path);

/// A list for a message, which is cut short if it is long.
std::string SomeOf(std::span<const std::string> items);

}  // namespace riffle::hdf5
