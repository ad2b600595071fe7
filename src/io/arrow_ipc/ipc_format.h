#pragma once

#include <memory>

#include "io/output_format.h"
#include "io/table_file.h"

namespace riffle {

/// Reads Arrow IPC in its file (Feather 2) or its stream form.
std::unique_ptr<TableFile> OpenIpc(const fs::path& path);

/// Writes the file form.
std::unique_ptr<OutputFormat> IpcWriter(const FormatOptions& options);

}  // namespace riffle
