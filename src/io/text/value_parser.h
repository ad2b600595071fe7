#pragma once

#include <functional>
#include <span>
#include <vector>

#include "columns/batch.h"
#include "io/text/shape.h"

namespace riffle {

/// Reads padded texts into the rows of a fixed-width column from `first_row` on, and adds the rows
/// whose text does not fit to `misfits`. Those and blank ones become NULL; the column gets a
/// validity at the first.
using ValueParser = std::function<void(std::span<const std::string_view> texts, Column& column,
                                       int64_t first_row, std::vector<uint32_t>& misfits)>;

/// Takes only what inference would: 007 is no number. The options must outlive the parser.
ValueParser InferredParser(Reading reading, const ValueOptions& options);

/// Takes about what Spark's casts do. Fails on a type that has no fixed width or no spelling.
ValueParser DeclaredParser(const TypePtr& type, const ValueOptions& options, bool decimal_comma);

bool AllRead(std::span<const std::string_view> texts, Reading reading, const ValueOptions& options);

/// Makes a row NULL in a column that is being built.
void SetNull(Column& column, int64_t row);

}  // namespace riffle
