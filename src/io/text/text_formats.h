#pragma once

#include <memory>

#include "io/output_format.h"

namespace riffle {

/// RFC 4180 with a header. NULL is an empty field, and the empty string is "".
std::unique_ptr<OutputFormat> CsvWriter(const FormatOptions& options);
std::unique_ptr<OutputFormat> TsvWriter(const FormatOptions& options);

/// JSON Lines, with every key in every object.
std::unique_ptr<OutputFormat> JsonWriter(const FormatOptions& options);

/// Lines of tab-separated cells that are safe for a terminal, for TableLayout to align.
std::unique_ptr<OutputFormat> TableWriter(const FormatOptions& options);

}  // namespace riffle
