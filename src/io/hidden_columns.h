#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <arrow/type_fwd.h>

#include "columns/batch.h"

namespace riffle {

/// What a scan can tell of each row besides its columns.
enum HiddenColumn {
  kFilePath,
  kFileName,
  kFileSize,
  kFileTime,
  kRowInFile,
  kRowIndex,  ///< In the whole table.
  kHiddenColumns,
};

/// All but kRowIndex are members of a struct of this name.
constexpr std::string_view kMetadata = "_metadata";

/// Named as users write them, such as _metadata.file_path.
const arrow::FieldVector& HiddenFields();

std::optional<HiddenColumn> HiddenColumnNamed(std::string_view name);

inline bool IsRowNumber(std::optional<HiddenColumn> column) {
  return column == kRowInFile || column == kRowIndex;
}

/// The one row of a column that is the same for a whole file.
Column HiddenValueOf(const std::string& path, HiddenColumn column);

}  // namespace riffle
