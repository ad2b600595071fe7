#pragma once

#include <vector>

#include "io/hdf5/object.h"
#include "io/table_file.h"

namespace riffle::hdf5 {

/// Opens the datasets that some rows of a virtual dataset come from. Fails if one is missing or
/// needs a missing filter, since libhdf5 would put fill values in its place without a word.
std::vector<Object> VirtualSources(const Object& dataset, RowRange rows);

}  // namespace riffle::hdf5
