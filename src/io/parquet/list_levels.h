#pragma once

#include "columns/nested_values.h"
#include "io/parquet/page_writer.h"

namespace riffle {

/// The repetition and definition levels of an optional list, for `column` as `lists` splits it.
PageLevels LevelsOfLists(const Lists& lists, const Column& column, bool has_optional_elements);

}  // namespace riffle
