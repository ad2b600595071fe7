#pragma once

#include "io/parquet/stored_form.h"
#include "io/table_file.h"

namespace riffle {

/// What the statistics of a flat column's chunk say, as far as they can be trusted.
ColumnBounds BoundsOfChunk(const parquet::FileMetaData& file, int row_group, int leaf,
                           const std::optional<StoredForm>& form);

}  // namespace riffle
