#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "io/hdf5/element_type.h"
#include "io/hdf5/filters.h"
#include "io/hdf5/object.h"

namespace riffle::hdf5 {

struct ChunkPlace {
  uint64_t address = 0;
  uint32_t size = 0;             ///< 0 if the chunk was never written.
  uint32_t skipped_filters = 0;  ///< A bit for each.
};

/// A dataset as rows, along its first dimension. It keeps nothing of libhdf5 open, whose caches
/// would add up over many files. Thread-safe.
class StoredArray {
 public:
  enum Access {
    kContiguous,
    kChunked,
    kByLibrary  ///< Virtual and compact datasets, and filters and numbers that riffle lacks.
  };

  /// Fails, naming the dataset, if its type or one of its filters cannot be read.
  static std::shared_ptr<const StoredArray> Of(const Object& dataset);

  int64_t rows() const { return shape[0]; }

  /// How many rows are stored together.
  int64_t chunk_rows() const { return chunk_shape.empty() ? 1 : chunk_shape[0]; }

  /// The chunks that hold the same rows make a band.
  int64_t chunks_per_band() const;
  int64_t band_bytes() const { return chunks_per_band() * chunk_bytes; }

  Object Reopen() const;

  /// The type to ask libhdf5 for. The caller holds the Lock.
  Handle TypeInMemory(const Object& dataset) const;

  /// Where the chunks are, band by band. Null if each has to be asked of libhdf5.
  const std::vector<ChunkPlace>* ChunkPlaces() const;

  fs::path file;
  std::string path;
  std::vector<int64_t> shape;
  ElementType row_type;  ///< An array for each dimension but the first.
  int64_t element_bytes = 0;
  Access access = kByLibrary;

  std::shared_ptr<const File> holder;
  int64_t base = 0;     ///< The size of the user block, which precedes address 0.
  int64_t address = 0;  ///< Of contiguous data, from the start of the file.

  std::vector<int64_t> chunk_shape;  ///< Of a virtual dataset, that of its first source.
  int64_t chunk_bytes = 0;
  std::vector<Filter> filters;
  std::string fill;  ///< An element of a chunk that was never written.
  bool is_virtual = false;

  /// Where a row has places in the global heap, and the size of the elements that they count.
  std::vector<std::pair<int64_t, int64_t>> heap_places;
  bool has_variable_values = false;

 private:
  void Describe(const Object& dataset);
  void DescribeChunks(hid_t creation);
  bool CanReadDirectly(const Object& dataset, hid_t creation);
  void FindChunks() const;

  bool has_odd_numbers_ = false;
  bool can_list_chunks_ = false;
  mutable std::mutex mutex_;
  mutable std::vector<ChunkPlace> chunk_places_;
};

using ArrayPtr = std::shared_ptr<const StoredArray>;

}  // namespace riffle::hdf5
