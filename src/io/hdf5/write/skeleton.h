#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/hdf5/write/chunk_filter.h"
#include "io/hdf5/write/dataset_forms.h"

namespace riffle::hdf5 {

/// A whole file, as libhdf5 makes it in memory, whose datasets have no cells yet.
struct Skeleton {
  std::string image;
  std::vector<int64_t> headers;  ///< For each form, the address of its dataset.
};

Skeleton MakeSkeleton(const arrow::Schema& schema, std::span<const ColumnArray> arrays,
                      std::span<const DatasetForm> forms, int64_t rows, ChunkCodec compression);

}  // namespace riffle::hdf5
