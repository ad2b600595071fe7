#pragma once

#include <optional>
#include <unordered_set>

#include "columns/packed_value.h"
#include "expr/kernel.h"

// Kernels that read packed values and write one, a row at a time, whatever the types are.

namespace riffle {

/// The arguments of a call at one row.
class PackedRow {
 public:
  explicit PackedRow(const Inputs& in) : in_(in), values_(size()), keys_(size()) {}

  void MoveTo(int64_t row) { row_ = row; }
  size_t size() const { return in_.columns.size(); }

  std::string_view operator[](size_t i) const;

  /// Of the same length, and comparing as Spark does: NaNs are alike and -0.0 is 0.0.
  std::string_view Key(size_t i) const;

  int64_t Integer(size_t i) const;

 private:
  int64_t RowIn(const Column& column) const { return column.size == 1 ? 0 : row_; }

  const Inputs& in_;
  int64_t row_ = 0;
  mutable std::vector<std::optional<Column>> values_;
  mutable std::vector<std::optional<Column>> keys_;
};

/// Appends one packed value of the call's type. Each batch has its own copy of the function.
using WritePacked = std::function<void(const PackedRow& row, ByteWriter& out)>;

Compute PackedKernel(WritePacked write);

void PutBoolean(bool value, ByteWriter& out);
void PutInteger(int64_t value, int width, ByteWriter& out);

/// The elements of a packed list, or the characters of packed text, as they lie there.
inline std::string_view ContentOfList(std::string_view list) {
  return list.substr(1, list.size() - 2);
}
inline std::string_view ContentOfText(std::string_view text) {
  return text.substr(1, text.size() - 3);
}

/// Fails unless an array may have so many elements of that packed size.
void CheckArrayLength(__int128_t length, size_t element_bytes);

struct Element {
  bool is_null() const { return packed::IsNull(value); }

  std::string_view value;
  std::string_view key;  ///< As PackedRow::Key, if the reader compares.
};

/// Lists the elements of one argument, an array or a map, which is not NULL.
class ListReader {
 public:
  /// `compared` is the type, if any, of what the caller compares: the element or a part of it.
  ListReader(const TypePtr& element_type, size_t argument, const TypePtr& compared = nullptr);

  /// Valid until the next call.
  const std::vector<Element>& Read(const PackedRow& row);

 private:
  packed::Skipper skipper_;
  size_t argument_;
  bool has_other_keys_;
  const char* last_list_ = nullptr;  // A constant is read once.
  std::vector<Element> elements_;
};

/// Quick for the few elements that most arrays have.
class ElementSet {
 public:
  void Clear();
  bool Contains(std::string_view key) const;

  /// Whether it is new.
  bool Add(std::string_view key);

 private:
  std::vector<std::string_view> few_;
  std::unordered_set<std::string_view> many_;
};

/// Fails if one of the maps has a key that is NULL or repeated.
void CheckMapKeys(const Column& maps, const TypePtr& type);

}  // namespace riffle
