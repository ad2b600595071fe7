#pragma once

#include <span>
#include <vector>

#include "columns/batch.h"

namespace riffle {

struct SortKey {
  int column = 0;
  bool descending = false;
  bool nulls_first = true;
};

/// A column that serves as a key. Its values are seen as a series of 64-bit words, which compare
/// as unsigned numbers the way the values do; so sorting, routing and hashing need no other types.
struct KeyColumn {
  /// Text takes seven bytes a word; the eighth tells a short value from one that ends in zeros.
  static constexpr size_t kTextBytesPerWord = 7;

  KeyColumn(const Column& column, const TypePtr& logical_type, const SortKey& order = {});

  /// Refers to `words`, without keeping them.
  static KeyColumn OfWords(std::span<const uint64_t> words);

  bool is_one_word() const { return !compares_as_text() && type.width <= 8; }
  bool is_integer() const { return is_one_word() && type.kind != ColumnType::kFloat; }

  /// The least and the greatest word of an integer's values; the wrong way round if it has none.
  std::pair<uint64_t, uint64_t> WordRange() const;

  bool compares_as_text() const {
    return type.is_variable() || type.kind == ColumnType::kFixedBytes;
  }

  /// Where the word after the one at `offset` begins.
  size_t NextOffset(size_t offset) const {
    return offset + (compares_as_text() ? kTextBytesPerWord : sizeof(uint64_t));
  }

  /// Writes the word that begins `offset` bytes into each of `count` values: those at `rows`, or
  /// the first ones if that is null. NULLs get `null_word`. Returns whether any has further words.
  bool LoadWords(size_t offset, const uint32_t* rows, size_t count, uint64_t* out,
                 uint64_t null_word = 0) const;

  /// Writes the word that orders NULLs against values.
  void LoadNullWords(const uint32_t* rows, size_t count, uint64_t* out) const;

  Column values;
  ColumnType type;
  bool descending;
  bool nulls_first;
};

using Keys = std::vector<KeyColumn>;

Keys KeysOf(const Batch& batch, const arrow::Schema& schema, std::span<const SortKey> keys);

/// The columns that `keys` refer to.
std::vector<int> ColumnsOf(std::span<const SortKey> keys);

}  // namespace riffle
