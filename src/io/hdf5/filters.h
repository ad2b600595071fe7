#pragma once

#include <string>
#include <vector>

#include "base/buffer.h"
#include "io/hdf5/library.h"

namespace riffle::hdf5 {

/// One of the steps, such as compression, that a dataset's chunks went through.
struct Filter {
  /// Whether riffle undoes it without libhdf5.
  bool is_built_in() const;

  /// Whether it gathered the bytes of values of this size into a plane for each place.
  bool ShufflesValuesOf(int64_t size) const;

  /// For a built-in one. The result of the first filter of a chunk has `chunk_bytes`.
  Buffer Undo(const Buffer& stored, size_t chunk_bytes) const;

  H5Z_filter_t id;
  std::vector<unsigned> parameters;
};

/// In the order in which they were applied. Fails if neither riffle nor libhdf5 can undo one.
/// The caller holds the Lock.
std::vector<Filter> FiltersOf(hid_t creation_properties);

/// Lets libhdf5 undo riffle's built-in filters in what it reads itself. The caller holds the Lock.
void LendFiltersToLibrary();

/// Puts `count` values of `size` bytes together from planes that begin `step` bytes apart.
void Unshuffle(const char* planes, int64_t step, int64_t size, int64_t count, char* out);

[[noreturn]] void FailAsDamagedChunk(std::string_view detail);

}  // namespace riffle::hdf5
