#pragma once

#include <string>
#include <vector>

#include "columns/source.h"
#include "store/spill_file.h"

namespace riffle {

/// What it takes to read the durable file of a store in another run.
struct RowIndex {
  static RowIndex Decode(std::string_view bytes);
  std::string Encode() const;

  bool Has(uint32_t partition) const {
    return partition >= first_partition && partition - first_partition < links.size();
  }
  SpillFile::Link LinkOf(uint32_t partition) const {
    return Has(partition) ? links[partition - first_partition] : SpillFile::Link();
  }

  uint32_t first_partition = 0;
  std::vector<SpillFile::Link> links;
  std::vector<Extent> extents;
  Dictionaries dictionaries;
  int64_t decoding_bytes_per_row = 0;
};

/// The rows that one rank saved in one run.
struct SavedRows {
  /// Fails if the index is damaged; the rows are not yet checked.
  SavedRows(const fs::path& path, SpillFile::Link index_link)
      : file(File::OpenToRead(path)), index(RowIndex::Decode(file.ReadIndex(index_link).view())) {}

  SpillFile file;
  RowIndex index;
};

}  // namespace riffle
