#pragma once

#include <memory>

#include "io/output_format.h"
#include "io/table_file.h"

// Arrow's Parquet library handles footers, schemas and every type. Numbers, booleans and
// text, flat or nested, have riffle's own page decoders and encoders, because the library's costs
// for each value would dominate a job.

namespace riffle {

/// The file's StructMembers, numbered after its columns, can be read as those are.
std::unique_ptr<TableFile> OpenParquet(const fs::path& path);
std::unique_ptr<OutputFormat> ParquetWriter(const FormatOptions& options);

}  // namespace riffle
