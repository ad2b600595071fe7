#pragma once

#include <memory>

#include "io/output_format.h"
#include "io/table_file.h"

// Arrow's Parquet library handles footers, schemas and every type. Flat columns of numbers and
// text, where its per-value costs would dominate a job, have riffle's own page decoders and
// encoders.

namespace riffle {

std::unique_ptr<TableFile> OpenParquet(const fs::path& path);
std::unique_ptr<OutputFormat> ParquetWriter(const FormatOptions& options);

}  // namespace riffle
