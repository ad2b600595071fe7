#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/file.h"
#include "io/table_file.h"
#include "riffle/options.h"

namespace riffle {

/// `table` is a path in the file, or empty for its only table. A file that lacks it has no columns
/// and no rows. The option "encoding" is for text that states none.
std::unique_ptr<TableFile> OpenHdf5(const fs::path& path, const std::string& table,
                                    const FormatSettings& options);

struct Hdf5Table {
  std::string path;
  int64_t rows = 0;
  SchemaPtr schema;     ///< Null if it cannot be read,
  std::string problem;  ///< for this reason.
};

std::vector<Hdf5Table> ListHdf5Tables(const fs::path& path);

/// Fails, listing the tables that the file has instead.
[[noreturn]] void FailForLackOfHdf5Table(const fs::path& path, const std::string& table);

}  // namespace riffle
