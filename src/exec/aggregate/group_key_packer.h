#pragma once

#include <span>
#include <vector>

#include "columns/batch.h"
#include "columns/text_dictionary.h"

namespace riffle {

/// Packs all keys of a row into a small number, while their ranges allow it. Each key gets a field
/// of bits, which holds its distance from a base, or its code if it is text, or 0 if it is NULL.
class GroupKeyPacker {
 public:
  /// The lowest `redundant_bits` of each key are not needed to tell rows apart.
  GroupKeyPacker(const std::vector<ColumnType>& types, int redundant_bits);

  /// Whether packing these would be quicker than hashing them.
  bool Suits(const Batch& keys) const;

  /// False if a value is outside its field.
  bool Pack(const Batch& keys, std::span<uint64_t> words);

  /// Makes room for all values that Pack has seen, which changes all words. False if there is none.
  bool Widen();

  /// Gives codes to those text keys that have few values, so that later steps need not read them.
  void CodeRepeatedText(Batch& keys);

  int bits() const { return bits_; }
  int64_t ByteSize() const;

 private:
  struct Field {
    ColumnType type;
    int64_t least = INT64_MAX;  // Of the values seen.
    int64_t greatest = INT64_MIN;
    int64_t base = 0;
    int bits = 0;

    TextDictionary texts;
    std::shared_ptr<const Column> dictionary;  // The latest, with the codes of its entries.
    PoolVector<uint32_t> codes;

    bool HoldsAll() const;
    bool Translates(const Column& key) const;
    Column CodesOf(const Column& key);
  };

  std::vector<Field> fields_;
  int redundant_bits_;
  int bits_ = 0;
};

}  // namespace riffle
