#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "columns/batch.h"
#include "kernels/grouping.h"

// The one encoding of rows in flight, in memory and on disk. Nothing in it is aligned.
//
//   block    = position, a dictionary per column, a Heading per fragment, the fragments
//   fragment = the rows of one batch for one partition; for each column:
//              a form byte, a validity byte per row if the form says so, and the values
//
// Numbers that lie close together are stored as narrow offsets from their least.
// Coded text refers to the block's dictionaries until a store rewrites the codes to its own.

namespace riffle {

/// A dictionary for each column; null for those without codes.
using Dictionaries = std::vector<std::shared_ptr<const Column>>;

/// Codes are stored in 16 bits.
constexpr int64_t kMostStoredCodes = 1 << 16;

struct Fragment {
  uint64_t position;  ///< Of the batch in its table; fragments are read back in this order.
  char* data;
  uint64_t bytes;
  uint32_t rows;
  uint32_t partition;
};

struct Block {
  /// Encodes a fragment for each group.
  static Buffer Encode(const Batch& batch, const Grouping& grouping, uint64_t position);

  /// Encodes a whole batch as one fragment.
  static Buffer Encode(const Batch& batch, uint32_t partition = 0, uint64_t position = 0);

  /// The result points into `encoded`.
  static Block Parse(const Buffer& encoded, size_t columns);

  /// All rows of an encoded block, which they keep alive.
  static Batch Decode(const Buffer& encoded, std::span<const ColumnType> types);

  Dictionaries dictionaries;
  std::vector<Fragment> fragments;
};

/// Encodes several blocks from one batch.
class BlockEncoder {
 public:
  BlockEncoder(Batch batch, const Grouping& grouping, uint64_t position);

  /// `groups` are some of the grouping's.
  Buffer Encode(std::span<const Grouping::Group> groups) const;

 private:
  Batch batch_;
  std::vector<std::optional<uint64_t>> bases_;  // Of the columns that have been narrowed.
  const Grouping& grouping_;
  uint64_t position_;
};

/// The given columns of some fragments, one after another. Text points into the fragments, which
/// `owner` must keep alive.
Batch DecodeFragments(std::span<const Fragment> fragments, std::span<const ColumnType> types,
                      std::span<const int> columns, const Dictionaries& dictionaries,
                      const Owner& owner);

/// Replaces each code c in column i by new_codes[i][c], unless new_codes[i] is empty.
void Recode(const Fragment& fragment, std::span<const ColumnType> types,
            std::span<const PoolVector<uint32_t>> new_codes);

}  // namespace riffle
