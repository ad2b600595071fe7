#pragma once

#include <functional>
#include <ranges>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "riffle/column_traits.h"

namespace riffle::api {

/// A vector, span or array that outlives the call that it is given to.
template <class R>
concept LastingArray = std::ranges::contiguous_range<R> && std::ranges::borrowed_range<R> &&
                       detail::ColumnValue<std::ranges::range_value_t<R>>;

/// A column that stays in the program's own memory.
struct NamedArray {
  template <LastingArray R>
  NamedArray(std::string column_name, R&& values)
      : NamedArray(std::move(column_name), std::span(std::as_const(values)), std::identity()) {
    if (detail::PlainNumber<std::ranges::range_value_t<R>>) numbers = std::ranges::data(values);
  }

  /// The column of what `part` gives of each value.
  template <class T, size_t kExtent, class Part>
  NamedArray(std::string column_name, std::span<T, kExtent> values, Part part)
      : name(std::move(column_name)), size(values.size()) {
    using Traits = detail::ColumnTraits<std::remove_cvref_t<std::invoke_result_t<Part, const T&>>>;
    type = Traits::kType;
    append = [values, part](const detail::ColumnSink& sink, size_t first, size_t count) {
      for (const T& value : values.subspan(first, count)) Traits::Append(sink, part(value));
    };
  }

  /// A column for each member of a struct; for any other type one, "value".
  template <class T>
  static std::vector<NamedArray> OfRows(std::span<const T> rows) {
    if constexpr (requires { typename detail::ColumnTraits<T>::Members; }) {
      const auto columns = [&]<class... Members>(Members...) -> std::vector<NamedArray> {
        return {{std::string(Members::kName), rows,
                 [](const T& row) -> const auto& { return Members::Of(row); }}...};
      };
      return std::apply(columns, typename detail::ColumnTraits<T>::Members());
    } else {
      return {{"value", rows}};
    }
  }

  std::string name;
  size_t size;
  detail::TypeInfo type{};
  std::function<void(const detail::ColumnSink&, size_t first, size_t count)> append;
  const void* numbers = nullptr;  ///< Set if the values lie as they do in a column.
};

}  // namespace riffle::api
