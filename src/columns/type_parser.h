#pragma once

#include <string_view>

#include "columns/column_type.h"

// Types as Spark's SQL spells them. An unknown or misspelt one is an Error that names it.

namespace riffle {

/// Parses the type that `text` begins with, such as ARRAY<DECIMAL(9,2)>, and removes it.
TypePtr ConsumeType(std::string_view& text);

TypePtr ParseType(std::string_view text);

/// "a INT, `b c` STRING", or a STRUCT<...>.
SchemaPtr ParseSchema(std::string_view text);

}  // namespace riffle
