#pragma once

#include <memory>

#include "io/output_format.h"
#include "io/table_file.h"

// ORC through liborc, which Arrow brings. Arrow's own adapter holds every timestamp in nanoseconds,
// so it cannot read the year 9999.

namespace riffle {

std::unique_ptr<TableFile> OpenOrc(const fs::path& path);
std::unique_ptr<OutputFormat> OrcWriter(const FormatOptions& options);

}  // namespace riffle
