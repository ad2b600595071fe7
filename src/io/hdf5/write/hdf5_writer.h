#pragma once

#include <memory>

#include "io/output_format.h"

namespace riffle {

/// A DraftedFormat: chunks begin at multiples of their size in the whole table, and text is as
/// wide as its longest value.
std::unique_ptr<OutputFormat> Hdf5Writer(const FormatOptions& options);

}  // namespace riffle
