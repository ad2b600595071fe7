#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "riffle/column_traits.h"
#include "riffle/error.h"

namespace arrow {
class RecordBatch;
}

namespace riffle::detail {

/// Whether it stays valid once the column that it was read from has gone.
template <class T>
constexpr bool OwnsItsValue() {
  if constexpr (requires { ColumnTraits<T>::kOwns; }) {
    return ColumnTraits<T>::kOwns;
  } else if constexpr (std::ranges::borrowed_range<T>) {
    return false;
  } else if constexpr (requires { typename T::value_type; }) {
    return OwnsItsValue<typename T::value_type>();
  } else {
    return true;
  }
}

template <class T>
T ReadNamed(const ColumnView& column, size_t row, std::string_view name) {
  try {
    if (!ColumnTraits<T>::kType.is_optional && column.IsNull(row)) {
      throw std::invalid_argument("it is NULL, but its C++ type is no std::optional");
    }
    return ColumnTraits<T>::Read(column, row);
  } catch (const std::logic_error& fault) {
    throw Error("cannot convert \"" + std::string(name) + "\": " + fault.what());
  }
}

/// Turns rows, which riffle has cast to `type`, into C++ values.
struct RowReader {
  template <class T>
  explicit RowReader(std::vector<T>& values)
      : type(ColumnTraits<T>::kType),
        reserve([&values](size_t rows) { values.reserve(rows); }),
        read([&values](const ColumnView& column, size_t rows, std::string_view name) {
          for (size_t row = 0; row < rows; ++row) values.push_back(ReadNamed<T>(column, row, name));
        }) {
    static_assert(OwnsItsValue<T>(), "collect into std::string and std::vector, not into views");
  }

  TypeInfo type;
  std::function<void(size_t)> reserve;
  std::function<void(const ColumnView&, size_t, std::string_view)> read;
};

}  // namespace riffle::detail

namespace riffle::api {

/// A collected row whose types the program does not declare. Structs are much faster to fill.
class RIFFLE_API Row {
 public:
  Row(std::shared_ptr<arrow::RecordBatch> batch, int64_t row)
      : batch_(std::move(batch)), row_(row) {}

  int size() const;
  int fieldIndex(const std::string& name) const;
  bool isNullAt(int column) const;

  /// Converts as DataFrame::collect does, but throws on this rank alone.
  template <detail::ColumnValue T>
  T getAs(int column) const {
    std::vector<T> value;
    Read(column, detail::RowReader(value));
    return std::move(value[0]);
  }
  template <detail::ColumnValue T>
  T getAs(const std::string& name) const {
    return getAs<T>(fieldIndex(name));
  }

 private:
  void Read(int column, const detail::RowReader& reader) const;

  std::shared_ptr<arrow::RecordBatch> batch_;
  int64_t row_;
};

}  // namespace riffle::api
